// The elementwise steps that follow a kernel's own work, applied before the texel is stored. They are data,
// so that one binary serves every layer; all work-items take the same branches. The host supplies FUNCTIONS.

typedef struct {
  int function;
  // A step's y is `a` for 0, else the first or second operand. With 4 added, x and y change places.
  int operand;
  float a, b;
} Step;

// A spread says how a tensor broadcasts: row r of the result reads its row r / spread.x % spread.y, which has
// spread.z channels. With none, the operand is not in use.
#define STEPS \
  __constant Step *steps, int step_count, INPUT first, int4 first_spread, INPUT second, int4 second_spread
#define THE_STEPS steps, step_count, first, first_spread, second, second_spread

static float4 load_spread(INPUT x, int4 spread, int row, int slice) {
  if (spread.z == 0) return 0;
  // Most operands have the result's shape, and GPUs divide slowly.
  if (spread.x != 1 || row >= spread.y) row = spread.y == 1 ? 0 : row / spread.x % spread.y;
  return spread.z == 1 ? load(x, row).xxxx : load(x, row * slices_of(spread.z) + slice);
}

// Unlike `clamp`, it lets NaN through.
static float4 between(float4 x, float4 low, float4 high) {
  x = x < low ? low : x;
  return x > high ? high : x;
}

static float4 truth(int4 holds) { return holds ? (float4)(1) : (float4)(0); }

// Whether x / y, rounded down, is less than when truncated.
static int4 borrows(float4 x, float4 y) { return (fmod(x, y) != 0.f) & ((x < 0.f) != (y < 0.f)); }

static void finish(OUTPUT out, int row, int slice, int channels, float4 v, STEPS) {
  const float4 p = load_spread(first, first_spread, row, slice);
  const float4 q = load_spread(second, second_spread, row, slice);
  for (int i = 0; i < step_count; ++i) {
    const int operand = steps[i].operand;
    const float4 a = steps[i].a, b = steps[i].b, other = operand & 1 ? p : operand & 2 ? q : a;
    const float4 x = operand & 4 ? other : v, y = operand & 4 ? v : other;
    switch (steps[i].function) { FUNCTIONS }
  }
  store(out, row, slice, channels, v);
}
