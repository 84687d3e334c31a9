// Eight columns of row k of a matrix of `depth` rows, or zeros past its edges.
static float8 load_columns(INPUT y, int start, int k, int depth, int slices, int has_two) {
  const int t = start + k * slices;
  return (float8)(load_if(k < depth, y, t), load_if(k < depth && has_two, y, t + 1));
}

// Products of two computed matrices, [rows, depth] by [depth, channels]. Matrix m of the result takes matrix
// m / spread.x % spread.y of each operand.
__kernel void multiply(int2 grid, OUTPUT out, INPUT x, int2 x_spread, INPUT y, int2 y_spread, int rows,
                       int depth, int channels, STEPS) {
  if (is_outside(grid)) return;
  const int block = get_global_id(0), tiles = (rows + 3) >> 2, slices = slices_of(channels);
  const int matrix = (int)get_global_id(1) / tiles, row = (int)get_global_id(1) % tiles * 4;
  const int4 starts = (matrix / x_spread.x % x_spread.y * rows + rows_from(row, rows)) * slices_of(depth);
  const int start = matrix / y_spread.x % y_spread.y * depth * slices + 2 * block,
            has_two = 2 * block + 1 < slices;
  Tile sums = tile_of(0);
  for (int s = 0; s < slices_of(depth); ++s) {
    const float4 a = load(x, starts.x + s), b = load(x, starts.y + s);
    const float4 c = load(x, starts.z + s), d = load(x, starts.w + s);
    add_channel(&sums, a.x, b.x, c.x, d.x, load_columns(y, start, 4 * s, depth, slices, has_two));
    add_channel(&sums, a.y, b.y, c.y, d.y, load_columns(y, start, 4 * s + 1, depth, slices, has_two));
    add_channel(&sums, a.z, b.z, c.z, d.z, load_columns(y, start, 4 * s + 2, depth, slices, has_two));
    add_channel(&sums, a.w, b.w, c.w, d.w, load_columns(y, start, 4 * s + 3, depth, slices, has_two));
  }
  finish_tile(out, sums, matrix * rows + row, 1, rows - row, block, channels, THE_STEPS);
}
