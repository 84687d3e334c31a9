// Its scale and bias are steps.
TEAM_KERNEL void layer_norm(int2 grid, OUTPUT out, INPUT x, int rows, int team, int channels, float epsilon,
                            STEPS) {
  __local float4 board[GROUP];
  const Seat seat = take_seat(rows, team);
  float4 sum = 0, squares = 0;
  for (int s = seat.member; s < slices_of(channels); s += team) sum += load_slice(x, seat, s, channels, 0);
  const float4 mean = across(fold_sum, pooled(fold_sum, sum, seat, board)) / (float)channels;
  for (int s = seat.member; s < slices_of(channels); s += team) {
    const float4 distance = load_slice(x, seat, s, channels, mean) - mean;
    squares += distance * distance;
  }
  const float4 factor =
      rsqrt(across(fold_sum, pooled(fold_sum, squares, seat, board)) / (float)channels + epsilon);
  for (int s = seat.member; s < slices_of(channels) && !seat.is_spare; s += team)
    finish(out, seat.task, s, channels, (load_slice(x, seat, s, channels, 0) - mean) * factor, THE_STEPS);
}
