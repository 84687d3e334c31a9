// One input of a resized column or line.
typedef struct {
  int place;
  float weight;
} Tap;

// A slice of one pixel of a resized map. `taps` has `count` for each output column, and then for each line.
static float4 resampled(INPUT x, __global const Tap* taps, int count, int2 from, int2 to, int row, int slice,
                        int slices) {
  const int line = row / to.x;
  __global const Tap *along = taps + row % to.x * count, *down = taps + (to.x + line % to.y) * count;
  float4 total = 0;
  for (int i = 0; i < count; ++i) {
    const int start = (line / to.y * from.y + down[i].place) * from.x;
    float4 sum = 0;
    for (int j = 0; j < count; ++j)
      sum += load(x, (start + along[j].place) * slices + slice) * along[j].weight;
    total += sum * down[i].weight;
  }
  return total;
}
