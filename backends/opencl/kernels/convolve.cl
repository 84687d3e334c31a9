// A convolution of any window. A tile is four pixels that follow each other in the result, across the ends of
// lines and images, so small maps waste nothing. Pairs are (across, down).
__kernel void convolve(int2 grid, OUTPUT out, INPUT x, INPUT weights, int rows, int slices, int depth,
                       int channels, int2 from, int2 to, int2 taps, int2 stride, int2 dilation, int2 before,
                       __global const Block* blocks, STEPS) {
  if (is_outside(grid)) return;
  const int block = get_global_id(0), row = 4 * get_global_id(1);
  const int4 pixels = rows_from(row, rows), lines = pixels / to.x, images = lines / to.y;
  const int4 left = (pixels - lines * to.x) * stride.x - before.x;
  const int4 top = (lines - images * to.y) * stride.y - before.y;
  Tile sums = tile_of(vload8(0, blocks[block].bias));
  int at = block * taps.y * taps.x * depth;
  for (int i = 0; i < taps.y; ++i) {
    for (int j = 0; j < taps.x; ++j, at += depth) {
      const int4 y = top + i * dilation.y, column = left + j * dilation.x;
      const int4 inside = y >= 0 & y < from.y & column >= 0 & column < from.x;
      const int4 pixel = (images * from.y + (y & inside)) * from.x + (column & inside);
      add_tap(&sums, x, pixel * slices + blocks[block].first_slice, inside, depth, weights, at);
    }
  }
  finish_tile(out, sums, row, 1, rows - row, block, channels, THE_STEPS);
}
