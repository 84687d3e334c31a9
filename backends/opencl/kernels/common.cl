// Every program begins with this file.
//
// A tensor [..., C] is a list of rows, and a row is ceil(C / 4) slices of four channels, one texel each. The
// lanes past C hold zeros. Texel t of a tensor is element t of a buffer, or lies in an image whose lines have
// 2^IMAGE_SHIFT texels, so kernels are the same for both and any storage that is large enough suits any
// shape. With HALVES a texel is stored in 16-bit floats. Arithmetic is always in 32 bits.

#ifdef IMAGE_SHIFT
#define INPUT __read_only image2d_t
#define OUTPUT __write_only image2d_t
__constant sampler_t zero_border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
static int2 place_of(int t) { return (int2)(t & ((1 << IMAGE_SHIFT) - 1), t >> IMAGE_SHIFT); }
static float4 load(INPUT x, int t) { return read_imagef(x, zero_border, place_of(t)); }
static float8 load_pair(INPUT x, int pair) { return (float8)(load(x, 2 * pair), load(x, 2 * pair + 1)); }
static float4 load_if(int inside, INPUT x, int t) { return load(x, inside ? t : -1); }
static void write_texel(OUTPUT out, int t, float4 v) { write_imagef(out, place_of(t), v); }
#else
#ifdef HALVES
#define INPUT __global const half*
#define OUTPUT __global half*
static float4 load(INPUT x, int t) { return vloada_half4(t, x); }
static float8 load_pair(INPUT x, int pair) { return vloada_half8(pair, x); }
static void write_texel(OUTPUT out, int t, float4 v) { vstorea_half4(v, t, out); }
#else
#define INPUT __global const float4*
#define OUTPUT __global float4*
static float4 load(INPUT x, int t) { return x[t]; }
static float8 load_pair(INPUT x, int pair) { return ((__global const float8*)x)[pair]; }
static void write_texel(OUTPUT out, int t, float4 v) { out[t] = v; }
#endif
static float4 load_if(int inside, INPUT x, int t) { return inside ? load(x, t) : (float4)(0); }
#endif

static int slices_of(int channels) { return (channels + 3) >> 2; }

// Which lanes of a slice hold channels.
static int4 lanes_of(int slice, int channels) { return 4 * slice + (int4)(0, 1, 2, 3) < channels; }

static void store(OUTPUT out, int row, int slice, int channels, float4 v) {
#ifdef HALVES
  // A finite number stays finite: a mask of -1e9 must not turn a softmax into NaN.
  v = ((fabs(v) > 65504.f) & (fabs(v) < INFINITY)) ? copysign((float4)(65504.f), v) : v;
#endif
  write_texel(out, row * slices_of(channels) + slice, lanes_of(slice, channels) ? v : (float4)(0));
}

// Element i, in row-major order, of a tensor whose rows have this many channels.
static float element(INPUT x, int channels, int i) {
  const int channel = i % channels, lane = channel & 3;
  const float4 v = load(x, i / channels * slices_of(channels) + (channel >> 2));
  return lane < 2 ? (lane == 0 ? v.x : v.y) : (lane == 2 ? v.z : v.w);
}

// The four elements from `first` on, `step` apart, of which only `count` need exist.
static float4 elements(INPUT x, int channels, int first, int step, int count) {
  float4 v = 0;
  for (int i = min(count, 4) - 1; i >= 0; --i) v = (float4)(element(x, channels, first + i * step), v.xyz);
  return v;
}

// Where item i of a strided view lies. The innermost axis comes first, and a size of 0 ends the list. The
// vectors are shifted because an index that is not constant would move them from registers to memory.
static int offset_of(int i, int8 sizes, int8 strides) {
  int offset = 0;
  while (sizes.s0 != 0) {
    offset += i % sizes.s0 * strides.s0;
    i /= sizes.s0;
    sizes = (int8)(sizes.s1234, sizes.s567, 0);
    strides = strides.s12345677;
  }
  return offset;
}

// Every kernel's first argument is its grid, which the host rounds up to whole work-groups.
static bool is_outside(int2 grid) {
  return (int)get_global_id(0) >= grid.x || (int)get_global_id(1) >= grid.y;
}
