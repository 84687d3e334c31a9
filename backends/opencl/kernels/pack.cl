// A strided view of plain floats or longs, as texels. The arguments are those of `copy`.
__kernel void pack(int2 grid, OUTPUT out, int channels, __global const float* x, int are_longs, int first,
                   int step, int8 sizes, int8 strides) {
  if (is_outside(grid)) return;
  const int row = (int)get_global_id(0) / slices_of(channels),
            slice = (int)get_global_id(0) % slices_of(channels);
  const int start = first + offset_of(row, sizes, strides);
  float4 v = 0;
  for (int c = min(4 * slice + 4, channels) - 1; c >= 4 * slice; --c)
    v = (float4)(are_longs ? (float)((__global const long*)x)[start + c * step] : x[start + c * step], v.xyz);
  store(out, row, slice, channels, v);
}
