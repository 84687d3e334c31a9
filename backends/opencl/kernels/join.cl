// The channels of x and then those of y, for when they meet inside a texel.
__kernel void join(int2 grid, OUTPUT out, INPUT x, int x_channels, INPUT y, int y_channels) {
  if (is_outside(grid)) return;
  const int channels = x_channels + y_channels;
  const int row = (int)get_global_id(0) / slices_of(channels),
            slice = (int)get_global_id(0) % slices_of(channels);
  const int from_x = clamp(x_channels - 4 * slice, 0, 4), first = max(4 * slice - x_channels, 0);
  float4 v = elements(y, y_channels, row * y_channels + first, 1, min(y_channels - first, 4 - from_x));
  for (int i = 0; i < from_x; ++i) v = v.xxyz;
  const float4 own = load_if(from_x > 0, x, row * slices_of(x_channels) + slice);
  store(out, row, slice, channels, lanes_of(slice, x_channels) ? own : v);
}
