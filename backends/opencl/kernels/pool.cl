// Any pool. For each output column, and then each line, `cells` has the first input, their number, the step
// between them, and a factor of the average's divisor.
__kernel void pool(int2 grid, OUTPUT out, INPUT x, __global const int4* cells, int channels, int2 from,
                   int2 to, int largest) {
  if (is_outside(grid)) return;
  const int slices = slices_of(channels), row = (int)get_global_id(0) / slices;
  const int slice = (int)get_global_id(0) % slices, line = row / to.x;
  const int4 along = cells[row % to.x], down = cells[to.x + line % to.y];
  float4 total = largest ? -FLT_MAX : 0.f;
  for (int i = 0; i < down.y; ++i) {
    const int start = (line / to.y * from.y + down.x + i * down.z) * from.x + along.x;
    for (int j = 0; j < along.y; ++j) {
      const float4 v = load(x, (start + j * along.z) * slices + slice);
      total = largest ? (v > total ? v : total) : total + v;
    }
  }
  store(out, row, slice, channels, largest ? total : total / ((float)down.w * along.w));
}
