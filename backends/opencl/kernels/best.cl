// As in Paddle, any number beats NaN.
static bool beats(float a, float b) { return a > b || (isnan(b) && !isnan(a)); }

// The first place in each row where x * sign is largest, and that element, or its share of the row's softmax.
TEAM_KERNEL void best(int2 grid, __global long* places, OUTPUT values, INPUT x, int rows, int team,
                      int channels, float sign, int as_softmax) {
  __local float4 board[GROUP];
  __local float tops[GROUP];
  __local int found[GROUP];
  const Seat seat = take_seat(rows, team);
  float top = load_slice(x, seat, 0, channels, 0).x * sign;
  int place = 0;
  for (int s = seat.member; s < slices_of(channels); s += team) {
    float4 v = load_slice(x, seat, s, channels, 0) * sign;
    for (int c = 4 * s; c < min(4 * s + 4, channels); ++c, v = v.yzww) {
      if (beats(v.x, top)) top = v.x, place = c;
    }
  }
  tops[get_local_id(0)] = top;
  found[get_local_id(0)] = place;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int member = 0; member < team; ++member) {
    const int i = teammate(seat, member);
    if (beats(tops[i], top) || (tops[i] == top && found[i] < place)) top = tops[i], place = found[i];
  }
  const float4 sum = sum_of_powers(x, seat, as_softmax ? channels : 0, top, board);
  if (seat.member == 0 && !seat.is_spare) {
    places[seat.task] = place;
    store(values, seat.task, 0, 1, as_softmax ? 1.f / sum : (float4)(top * sign));
  }
}
