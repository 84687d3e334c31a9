// Running sums along the middle axis of the longs [outer, size, inner].
__kernel void cumulate(int2 grid, __global long* out, __global const long* x, int size, int inner,
                       int exclusive, int bits) {
  if (is_outside(grid)) return;
  const int start = (int)get_global_id(0) / inner * size * inner + (int)get_global_id(0) % inner;
  ulong sum = 0;
  for (int i = start; i < start + size * inner; i += inner) {
    const ulong shown = exclusive ? sum : sum + x[i];
    out[i] = bits == 32 ? (int)shown : (long)shown;
    sum += x[i];
  }
}
