static float4 load_column(INPUT x, int start, int column, int width, int slices) {
  const int inside = column >= 0 && column < width;
  return load_if(inside, x, start + (inside ? column : 0) * slices);
}

// A depthwise convolution, for one slice of four neighbours in a line. Weights are packed as [tap][slice].
// Where the stride equals the dilation, the inputs slide along from tap to tap: a line of 3 taps reads 6,
// not 12.
__kernel void depthwise(int2 grid, OUTPUT out, INPUT x, INPUT weights, int line_tiles, int channels,
                        int2 from, int2 to, int2 taps, int2 stride, int2 dilation, int2 before,
                        __global const Block* blocks, STEPS) {
  if (is_outside(grid)) return;
  const int slice = get_global_id(0), slices = grid.x, line = (int)get_global_id(1) / line_tiles;
  const int left = (int)get_global_id(1) % line_tiles * 4;
  float4 sum0 = vload4(slice & 1, blocks[slice >> 1].bias), sum1 = sum0, sum2 = sum0, sum3 = sum0;
  for (int i = 0; i < taps.y; ++i) {
    const int y = line % to.y * stride.y - before.y + i * dilation.y;
    if (y < 0 || y >= from.y) continue;
    const int start = (line / to.y * from.y + y) * from.x * slices + slice;
    float4 a = 0, b = 0, c = 0, d = 0;
    for (int j = 0; j < taps.x; ++j) {
      const int column = left * stride.x - before.x + j * dilation.x;
      a = b, b = c, c = d;
      if (j == 0 || stride.x != dilation.x) {
        a = load_column(x, start, column, from.x, slices);
        b = load_column(x, start, column + stride.x, from.x, slices);
        c = load_column(x, start, column + 2 * stride.x, from.x, slices);
      }
      d = load_column(x, start, column + 3 * stride.x, from.x, slices);
      const float4 weight = load(weights, (i * taps.x + j) * slices + slice);
      sum0 += a * weight, sum1 += b * weight, sum2 += c * weight, sum3 += d * weight;
    }
  }
  for (int column = left; column < min(left + 4, to.x); ++column) {
    finish(out, line * to.x + column, slice, channels, sum0, THE_STEPS);
    sum0 = sum1, sum1 = sum2, sum2 = sum3;
  }
}
