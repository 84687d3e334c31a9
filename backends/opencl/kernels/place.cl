// Copies runs of `span` texels to places that are `stride` apart: one part of a concatenation.
__kernel void place(int2 grid, OUTPUT out, INPUT x, int first, int span, int stride) {
  if (is_outside(grid)) return;
  const int t = get_global_id(0);
  write_texel(out, first + t / span * stride + t % span, load(x, t));
}
