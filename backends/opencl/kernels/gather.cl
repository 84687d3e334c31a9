// What becomes of a negative index.
enum { negative_fails, negative_wraps, negative_fills };

// The first work-item to meet an index out of range leaves it, and the axis's size, for the host.
typedef struct {
  int is_taken, size;
  long index;
} Fault;

// Where item i of the result [outer, count, inner] lies in the source [outer, size, inner], or -1.
static int source_of(int i, __global const long* indices, int count, int size, int inner, int negative,
                     __global Fault* fault) {
  const long given = indices[i / inner % count];
  const long index = given < 0 && negative == negative_wraps ? given + size : given;
  if (index >= 0 && index < size) return (i / inner / count * size + (int)index) * inner + i % inner;
  if (negative != negative_fills && atomic_xchg(&fault->is_taken, 1) == 0)
    fault->size = size, fault->index = given;
  return -1;
}

// numpy.take, and padding. Along the last axis the items are elements, and `inner` is 0; else they are
// texels.
__kernel void gather(int2 grid, OUTPUT out, int channels, INPUT x, __global const long* indices, int count,
                     int size, int inner, int negative, float filler, __global Fault* fault) {
  if (is_outside(grid)) return;
  const int t = get_global_id(0), row = t / slices_of(channels), slice = t % slices_of(channels);
  float4 v = filler;
  if (inner != 0) {
    const int source = source_of(t, indices, count, size, inner, negative, fault);
    if (source >= 0) v = load(x, source);
  } else {
    for (int c = min(4 * slice + 4, channels) - 1; c >= 4 * slice; --c) {
      const int source = source_of(row * channels + c, indices, count, size, 1, negative, fault);
      v = (float4)(source < 0 ? filler : element(x, size, source), v.xyz);
    }
  }
  store(out, row, slice, channels, v);
}
