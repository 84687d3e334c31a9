// Steps that follow no other kernel.
__kernel void elementwise(int2 grid, OUTPUT out, INPUT x, int4 spread, int channels, STEPS) {
  if (is_outside(grid)) return;
  const int row = (int)get_global_id(0) / slices_of(channels),
            slice = (int)get_global_id(0) % slices_of(channels);
  finish(out, row, slice, channels, load_spread(x, spread, row, slice), THE_STEPS);
}
