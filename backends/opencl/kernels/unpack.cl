// A strided view of texels, as plain floats, or as longs with the range of an integer of `bits`.
__kernel void unpack(int2 grid, __global float* out, int bits, INPUT x, int x_channels, int first, int8 sizes,
                     int8 strides) {
  if (is_outside(grid)) return;
  const int i = get_global_id(0);
  const float v = element(x, x_channels, first + offset_of(i, sizes, strides));
  if (bits == 0) {
    out[i] = v;
  } else {
    const float limit = bits == 32 ? 0x1p31f : 0x1p63f;
    const long highest = bits == 32 ? INT_MAX : LONG_MAX;
    ((__global long*)out)[i] = v != v ? 0 : v >= limit ? highest : v <= -limit ? -highest - 1 : (long)v;
  }
}
