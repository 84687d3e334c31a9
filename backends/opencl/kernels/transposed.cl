// A transposed convolution, in which each output gathers its inputs. A tile is four pixels of a line that lie
// a stride apart: the same taps reach them, from neighbouring inputs, and the other taps are skipped.
__kernel void transposed(int2 grid, OUTPUT out, INPUT x, INPUT weights, int line_tiles, int slices, int depth,
                         int channels, int2 from, int2 to, int2 taps, int2 stride, int2 dilation, int2 before,
                         __global const Block* blocks, STEPS) {
  if (is_outside(grid)) return;
  const int block = get_global_id(0), line = (int)get_global_id(1) / line_tiles;
  const int tile = (int)get_global_id(1) % line_tiles,
            left = tile / stride.x * 4 * stride.x + tile % stride.x;
  if (left >= to.x) return;
  Tile sums = tile_of(vload8(0, blocks[block].bias));
  for (int i = 0; i < taps.y; ++i) {
    const int down = line % to.y + before.y - i * dilation.y, y = down / stride.y;
    if (y * stride.y != down || y < 0 || y >= from.y) continue;
    for (int j = 0; j < taps.x; ++j) {
      const int along = left + before.x - j * dilation.x;
      if (along % stride.x != 0) continue;
      const int4 column = along / stride.x + (int4)(0, 1, 2, 3), inside = column >= 0 & column < from.x;
      const int4 pixel = (line / to.y * from.y + y) * from.x + (column & inside);
      add_tap(&sums, x, pixel * slices + blocks[block].first_slice, inside, depth, weights,
              ((block * taps.y + i) * taps.x + j) * depth);
    }
  }
  finish_tile(out, sums, line * to.x + left, stride.x, (to.x - left - 1) / stride.x + 1, block, channels,
              THE_STEPS);
}
