// Rows times packed weights: a 1x1 convolution, or a product with a constant matrix.
__kernel void pointwise(int2 grid, OUTPUT out, INPUT x, INPUT weights, int rows, int slices, int depth,
                        int channels, __global const Block* blocks, STEPS) {
  if (is_outside(grid)) return;
  const int block = get_global_id(0), row = 4 * get_global_id(1);
  const int4 starts = rows_from(row, rows) * slices + blocks[block].first_slice;
  Tile sums = tile_of(vload8(0, blocks[block].bias));
  add_tap(&sums, x, starts, (int4)(1), depth, weights, block * depth);
  finish_tile(out, sums, row, 1, rows - row, block, channels, THE_STEPS);
}
