TEAM_KERNEL void softmax(int2 grid, OUTPUT out, INPUT x, int rows, int team, int channels) {
  __local float4 board[GROUP];
  const Seat seat = take_seat(rows, team);
  float4 top = -INFINITY;
  for (int s = seat.member; s < slices_of(channels); s += team)
    top = combined(fold_max, top, load_slice(x, seat, s, channels, -INFINITY));
  top = across(fold_max, pooled(fold_max, top, seat, board));
  const float4 sum = sum_of_powers(x, seat, channels, top, board);
  for (int s = seat.member; s < slices_of(channels) && !seat.is_spare; s += team)
    store(out, seat.task, s, channels, exp(load_slice(x, seat, s, channels, 0) - top) / sum);
}
