// Folds the middle axis of the texels [outer, size, inner], and divides. If `row_length` is not 0, that axis
// is the slices of rows of so many channels, and their lanes are folded too.
TEAM_KERNEL void fold(int2 grid, OUTPUT out, INPUT x, int tasks, int team, int kind, int size, int inner,
                      int row_length, int channels, float divisor) {
  __local float4 board[GROUP];
  const Seat seat = take_seat(tasks, team);
  const int start = seat.task / inner * size * inner + seat.task % inner;
  float4 total = neutral(kind);
  for (int i = seat.member; i < size; i += team) {
    const float4 v = load(x, start + i * inner);
    total = combined(kind, total, row_length == 0 ? v : lanes_of(i, row_length) ? v : neutral(kind));
  }
  total = pooled(kind, total, seat, board);
  if (row_length != 0) total = across(kind, total);
  if (seat.member == 0 && !seat.is_spare)
    store(out, seat.task / slices_of(channels), seat.task % slices_of(channels), channels, total / divisor);
}
