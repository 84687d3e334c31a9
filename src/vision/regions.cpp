#include "vision/regions.h"

#include <algorithm>
#include <climits>
#include <cstring>
#include <numeric>

namespace sampan::vision {
namespace {

/// The pixels of one row from `begin` up to, but not including, `end`.
struct Run {
  int begin, end;
};

using Runs = std::vector<Run>;

void mark(const float* values, int count, float threshold, uint8_t* marks) {
  for (int x = 0; x < count; ++x) marks[x] |= static_cast<uint8_t>(values[x] > threshold);
}

/// `marks` is scratch space, two longer than a row: a 0 and a 1 past the end stop the searches.
Runs runs_of_row(const Map& map, int y, const RegionRule& rule, std::vector<uint8_t>& marks) {
  const int width = map.size.width;
  std::fill(marks.begin(), marks.end(), 0);
  marks.back() = 1;
  mark(map.row(y), width, rule.threshold, marks.data());
  if (rule.dilate && y > 0) mark(map.row(y - 1), width, rule.threshold, marks.data());
  const auto next = [&](int value, int from) {
    return static_cast<int>(static_cast<uint8_t*>(std::memchr(&marks[from], value, marks.size() - from)) -
                            marks.data());
  };
  Runs runs;
  for (int begin = next(1, 0); begin < width;) {
    const int end = next(0, begin);
    if (!runs.empty() && runs.back().end == begin) {  // dilation closed the gap
      begin = runs.back().begin;
      runs.pop_back();
    }
    runs.push_back({begin, std::min(width, end + static_cast<int>(rule.dilate))});
    begin = next(1, end);
  }
  return runs;
}

/// For each run, counted through all the rows, the first run of its region.
std::vector<int> label(const std::vector<Runs>& rows) {
  std::vector<int> parents;
  const auto root = [&](int run) {
    while (parents[run] != run) run = parents[run] = parents[parents[run]];
    return run;
  };
  for (size_t y = 0; y < rows.size(); ++y) {
    const size_t above_count = y > 0 ? rows[y - 1].size() : 0;
    const size_t above_start = parents.size() - above_count;
    size_t passed = 0;
    for (const Run run : rows[y]) {
      const auto self = static_cast<int>(parents.size());
      parents.push_back(self);
      while (passed < above_count && rows[y - 1][passed].end < run.begin) ++passed;
      for (size_t i = passed; i < above_count && rows[y - 1][i].begin <= run.end; ++i) {
        const int a = root(self), b = root(static_cast<int>(above_start + i));
        parents[std::max(a, b)] = std::min(a, b);
      }
    }
  }
  // A parent comes before its child, so it already points at the root.
  for (int& parent : parents) parent = parents[parent];
  return parents;
}

/// Widens `spans`, whose first row is `top`, to hold the pixels nearest to a line.
void cover_line(Point from, Point to, int top, Runs& spans) {
  if (to.x < from.x) std::swap(from, to);
  const int64_t across = to.x - from.x, down = std::abs(to.y - from.y);
  const int64_t steps = std::max({across, down, int64_t{1}});
  // Halves round towards the left end.
  const auto moved = [&](int64_t distance, int64_t step) {
    return static_cast<int>((2 * distance * step + steps - 1) / (2 * steps));
  };
  for (int64_t step = 0; step <= steps; ++step) {
    const int x = from.x + moved(across, step), rows = moved(down, step);
    Run& span = spans[from.y - top + (to.y < from.y ? -rows : rows)];
    span = {std::min(span.begin, x), std::max(span.end, x + 1)};
  }
}

/// Eight partial sums, which the compiler may keep in vector lanes without changing the result.
float sum(const float* values, int count) {
  constexpr int lanes = 8;
  float sums[lanes] = {};
  for (; count >= lanes; count -= lanes, values += lanes) {
    for (int i = 0; i < lanes; ++i) sums[i] += values[i];
  }
  return std::accumulate(values, values + count, std::accumulate(sums, sums + lanes, 0.f));
}

}  // namespace

std::vector<std::vector<Point>> find_regions(const Map& map, const RegionRule& rule, ThreadPool* pool) {
  std::vector<Runs> rows(map.size.height);
  for_each_band(map.size, pool, [&](int begin, int end) {
    std::vector<uint8_t> marks(map.size.width + 2);
    for (int y = begin; y < end; ++y) rows[y] = runs_of_row(map, y, rule, marks);
  });
  const std::vector<int> labels = label(rows);

  std::vector<int> places(labels.size(), -1);
  size_t count = 0;
  for (auto run = static_cast<int>(labels.size()) - 1; run >= 0 && count < rule.max_regions; --run) {
    if (labels[run] == run) places[run] = static_cast<int>(count++);
  }
  std::vector<std::vector<Point>> regions(count);
  auto next_label = labels.begin();
  for (int y = 0; y < map.size.height; ++y) {
    for (const Run run : rows[y]) {
      const int place = places[*next_label++];
      if (place < 0) continue;
      std::vector<Point>& ends = regions[place];
      if (ends.empty() || ends.back().y != y) ends.insert(ends.end(), 2, {run.begin, y});
      ends.back().x = run.end - 1;
    }
  }
  return regions;
}

double mean_within(const Map& map, const Quad& quad) {
  const auto [top, bottom] = std::minmax({quad[0].y, quad[1].y, quad[2].y, quad[3].y});
  Runs spans(bottom - top + 1, {INT_MAX, INT_MIN});
  for (int i = 0; i < 4; ++i) cover_line(quad[i], quad[(i + 1) % 4], top, spans);
  double total = 0, count = 0;
  for (int y = std::max(top, 0); y <= std::min(bottom, map.size.height - 1); ++y) {
    const int begin = std::max(spans[y - top].begin, 0), end = std::min(spans[y - top].end, map.size.width);
    if (begin >= end) continue;
    total += sum(map.row(y) + begin, end - begin);
    count += end - begin;
  }
  return count > 0 ? total / count : 0;
}

}  // namespace sampan::vision
