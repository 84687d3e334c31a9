// The register tile of the products: four rows by eight channels. One step of it reads 12 texels for 128
// multiply-adds. Its 32 sums, 16 inputs and 8 weights fit the 64 registers that a Mali work-item can have.

typedef struct {
  float8 a, b, c, d;
} Tile;

static Tile tile_of(float8 row) {
  const Tile tile = {row, row, row, row};
  return tile;
}

// The four rows of a tile. Past the end they repeat the last, so that the inner loop tests nothing.
static int4 rows_from(int row, int rows) { return min(row + (int4)(0, 1, 2, 3), (int4)(rows - 1)); }

// Adds the product of one channel of four rows and eight weights.
static void add_channel(Tile* sums, float a, float b, float c, float d, float8 weights) {
  sums->a += a * weights;
  sums->b += b * weights;
  sums->c += c * weights;
  sums->d += d * weights;
}

// The same for a slice. Weights are packed as [block of 8 outputs][tap][input slice][4 inputs][8 outputs], so
// a work-item reads them in order; `at` counts these groups of 32.
static void add_slice(Tile* sums, float4 a, float4 b, float4 c, float4 d, INPUT weights, int at) {
  add_channel(sums, a.x, b.x, c.x, d.x, load_pair(weights, 4 * at));
  add_channel(sums, a.y, b.y, c.y, d.y, load_pair(weights, 4 * at + 1));
  add_channel(sums, a.z, b.z, c.z, d.z, load_pair(weights, 4 * at + 2));
  add_channel(sums, a.w, b.w, c.w, d.w, load_pair(weights, 4 * at + 3));
}

// Adds `depth` slices of four pixels, which start at the texels `starts`. Those not `inside` are padding.
static void add_tap(Tile* sums, INPUT x, int4 starts, int4 inside, int depth, INPUT weights, int at) {
  for (int s = 0; s < depth; ++s) {
    add_slice(sums, load_if(inside.x, x, starts.x + s), load_if(inside.y, x, starts.y + s),
              load_if(inside.z, x, starts.z + s), load_if(inside.w, x, starts.w + s), weights, at + s);
  }
}

// What a block of outputs needs besides its weights.
typedef struct {
  // In 32 bits, whatever the storage.
  float bias[8];
  // The first input slice that it reads: with groups, only some matter.
  int first_slice;
} Block;

// Finishes the first `rows` of a tile, which lie `row_step` apart. The sums move up, so that the steps' code
// is there once and no register is indexed.
static void finish_tile(OUTPUT out, Tile sums, int row, int row_step, int rows, int block, int channels,
                        STEPS) {
  const int end = min(2 * block + 2, slices_of(channels));
  for (int i = 0; i < min(rows, 4); ++i) {
    for (int slice = 2 * block; slice < end; ++slice) {
      finish(out, row + i * row_step, slice, channels, sums.a.lo, THE_STEPS);
      sums.a.lo = sums.a.hi;
    }
    sums.a = sums.b, sums.b = sums.c, sums.c = sums.d;
  }
}
