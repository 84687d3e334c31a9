// A strided view of texels, as texels. Its rows lie at `offset_of`, and their elements `step` apart.
__kernel void copy(int2 grid, OUTPUT out, int channels, INPUT x, int x_channels, int first, int step,
                   int8 sizes, int8 strides) {
  if (is_outside(grid)) return;
  const int row = (int)get_global_id(0) / slices_of(channels),
            slice = (int)get_global_id(0) % slices_of(channels);
  const int i = first + offset_of(row, sizes, strides) + 4 * slice * step;
  const int channel = i % x_channels, count = min(channels - 4 * slice, 4);
  const bool is_one_texel = step == 1 && (channel & 3) == 0 && channel + count <= x_channels;
  store(out, row, slice, channels,
        is_one_texel ? load(x, i / x_channels * slices_of(x_channels) + (channel >> 2))
                     : elements(x, x_channels, i, step, count));
}
