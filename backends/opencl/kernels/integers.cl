// z = f(x, y) for strided views of longs, whose first elements are `firsts`. The host supplies
// INTEGER_FUNCTIONS.
__kernel void integers(int2 grid, __global long* out, __global const long* left, __global const long* right,
                       int function, int bits, int4 firsts, int8 sizes, int8 out_strides, int8 left_strides,
                       int8 right_strides) {
  if (is_outside(grid)) return;
  const int i = get_global_id(0);
  const long x = left[firsts.y + offset_of(i, sizes, left_strides)];
  const long y = right[firsts.z + offset_of(i, sizes, right_strides)];
  long v = 0;
  switch (function) { INTEGER_FUNCTIONS }
  out[firsts.x + offset_of(i, sizes, out_strides)] = bits == 32 ? (int)v : v;
}
