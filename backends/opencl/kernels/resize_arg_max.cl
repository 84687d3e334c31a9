// The first largest channel of each pixel of a resized map, which is never stored.
__kernel void resize_arg_max(int2 grid, __global long* out, INPUT x, __global const Tap* taps, int count,
                             int channels, int2 from, int2 to) {
  if (is_outside(grid)) return;
  const int row = get_global_id(0);
  float best = 0;
  int place = 0;
  for (int slice = 0; slice < slices_of(channels); ++slice) {
    float4 v = resampled(x, taps, count, from, to, row, slice, slices_of(channels));
    for (int c = 4 * slice; c < min(4 * slice + 4, channels); ++c, v = v.yzww) {
      if (c == 0 || v.x > best) best = v.x, place = c;
    }
  }
  out[row] = place;
}
