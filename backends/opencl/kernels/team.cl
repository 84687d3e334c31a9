// A team of work-items shares one long fold. A work-group of GROUP items holds GROUP / team teams, whose
// members are interleaved. No member may leave before the barriers, so spare teams repeat the last task.

#define TEAM_KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

typedef struct {
  int task, member, team;
  bool is_spare;
} Seat;

enum { fold_sum, fold_max, fold_min, fold_product };

static Seat take_seat(int tasks, int team) {
  const int teams = GROUP / team, task = get_group_id(0) * teams + get_local_id(0) % teams;
  const Seat seat = {min(task, tasks - 1), get_local_id(0) / teams, team, task >= tasks};
  return seat;
}

// The local id of another member of this item's team.
static int teammate(Seat seat, int member) {
  return get_local_id(0) + (member - seat.member) * (GROUP / seat.team);
}

static float4 neutral(int kind) {
  return kind == fold_sum ? 0.f : kind == fold_max ? -INFINITY : kind == fold_min ? INFINITY : 1.f;
}

static float4 combined(int kind, float4 a, float4 b) {
  if (kind == fold_sum) return a + b;
  if (kind == fold_product) return a * b;
  return ((kind == fold_max ? b > a : b < a) | (b != b)) ? b : a;
}

// The fold of a texel's four lanes, in each of them.
static float4 across(int kind, float4 v) {
  v = combined(kind, v, v.zwxy);
  return combined(kind, v, v.yxwz);
}

// The fold of all members' values. Each member gets the same bits.
static float4 pooled(int kind, float4 mine, Seat seat, __local float4* board) {
  board[get_local_id(0)] = mine;
  barrier(CLK_LOCAL_MEM_FENCE);
  float4 total = neutral(kind);
  for (int member = 0; member < seat.team; ++member)
    total = combined(kind, total, board[teammate(seat, member)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  return total;
}

// A slice of the team's row, with `filler` past its channels.
static float4 load_slice(INPUT x, Seat seat, int slice, int channels, float4 filler) {
  return lanes_of(slice, channels) ? load(x, seat.task * slices_of(channels) + slice) : filler;
}

// The sum of exp(x - top) over the team's row.
static float4 sum_of_powers(INPUT x, Seat seat, int channels, float4 top, __local float4* board) {
  float4 sum = 0;
  for (int s = seat.member; s < slices_of(channels); s += seat.team)
    sum += exp(load_slice(x, seat, s, channels, -INFINITY) - top);
  return across(fold_sum, pooled(fold_sum, sum, seat, board));
}
