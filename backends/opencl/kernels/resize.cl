__kernel void resize(int2 grid, OUTPUT out, INPUT x, __global const Tap* taps, int count, int channels,
                     int2 from, int2 to, STEPS) {
  if (is_outside(grid)) return;
  const int slices = slices_of(channels), row = (int)get_global_id(0) / slices,
            slice = (int)get_global_id(0) % slices;
  finish(out, row, slice, channels, resampled(x, taps, count, from, to, row, slice, slices), THE_STEPS);
}
