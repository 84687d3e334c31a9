#include "ops/detection/ranking.h"

#include <algorithm>
#include <bit>

#include "core/error.h"

namespace sampan {
namespace {

// A score and its place as one integer, so that the better of two has the smaller key.
using Key = uint64_t;

// Makes larger floats smaller integers, and is its own inverse.
uint32_t flip_order(uint32_t bits) { return bits >> 31 ? bits : bits ^ 0x7fffffff; }

// Adding 0 turns -0 into +0.
Key key_of(float score, int64_t place) {
  return Key{flip_order(std::bit_cast<uint32_t>(score + 0.f))} << 32 | static_cast<Key>(place);
}

float score_of(Key key) { return std::bit_cast<float>(flip_order(static_cast<uint32_t>(key >> 32))); }

// Most scores fail, so they are tested in blocks, whose fixed length lets the compiler use vectors.
constexpr int64_t block = 32;

bool any_above(const float* scores, float threshold) {
  int found = 0;
  for (int64_t i = 0; i < block; ++i) found |= scores[i] > threshold ? 1 : 0;
  return found != 0;
}

// Leaves in `keys`, sorted, the best `wanted` that are no better than `from`. Whenever twice as many have
// gathered, the worse half goes and the threshold rises.
void gather_best(const ScoreTable& table, float threshold, Key from, int64_t wanted, std::vector<Key>& keys) {
  const auto halve = [&] {
    std::nth_element(keys.begin(), keys.begin() + wanted - 1, keys.end());
    keys.resize(wanted);
    threshold = score_of(keys.back());
  };
  keys.clear();
  for (int64_t row = 0; row < table.rows; ++row) {
    if (row == table.skipped_row) continue;
    const float* scores = table.data + row * table.row_stride;
    for (int64_t first = 0; first < table.columns; first += block) {
      const int64_t last = std::min(first + block, table.columns);
      if (last - first == block && !any_above(scores + first, threshold)) continue;
      for (int64_t column = first; column < last; ++column) {
        if (!(scores[column] > threshold)) continue;
        const Key key = key_of(scores[column], row * table.columns + column);
        if (key >= from) keys.push_back(key);
      }
      if (std::ssize(keys) >= 2 * wanted) halve();
    }
  }
  if (std::ssize(keys) > wanted) halve();
  std::sort(keys.begin(), keys.end());
}

}  // namespace

void visit_best_first(const ScoreTable& scores, float threshold, int64_t expected,
                      FunctionRef<bool(int64_t row, int64_t column, float score)> visit) {
  const int64_t count = Shape{scores.rows, scores.columns}.count();
  if (count == 0) return;
  require(count < int64_t{1} << 32, "{} scores are too many to rank", count);
  std::vector<Key> keys;
  Key from = 0;
  for (int64_t wanted = expected < 0 ? count : std::clamp<int64_t>(expected, 1, count);; wanted *= 8) {
    gather_best(scores, threshold, from, wanted, keys);
    for (const Key key : keys) {
      const int64_t place = static_cast<uint32_t>(key);
      if (!visit(place / scores.columns, place % scores.columns, score_of(key))) return;
    }
    if (std::ssize(keys) < wanted || wanted >= count) return;
    from = keys.back() + 1;
  }
}

}  // namespace sampan
