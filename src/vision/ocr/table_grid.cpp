#include "vision/ocr/table_grid.h"

#include <algorithm>
#include <cmath>

namespace sampan::vision {
namespace {

/// Whether an edge parts rows, and so is level, or columns.
enum class Parts : uint8_t { rows, columns };

/// The share of the pixels from `begin` up to `end` along an edge at `place` where the brightness changes
/// across it, as at a rule or the side of a stripe. Only stretches of `shortest` pixels or more count.
float ruled_share(const Image& page, Parts parts, int place, int begin, int end, int shortest = 1) {
  constexpr int least_contrast = 12;
  const bool is_level = parts == Parts::rows;
  const int last = (is_level ? page.height() : page.width()) - 1;
  const auto at = [&](int along, int across) {
    across = std::clamp(across, 0, last);
    return brightness(is_level ? page.at(along, across) : page.at(across, along));
  };
  begin = std::max(begin, 0);
  end = std::min(end, is_level ? page.width() : page.height());
  int ruled = 0, stretch = 0;
  for (int i = begin; i < end; ++i) {
    const auto [least, most] = std::minmax({at(i, place - 1), at(i, place), at(i, place + 1)});
    stretch = most - least > least_contrast ? stretch + 1 : 0;
    if (stretch >= shortest) ruled += stretch == shortest ? shortest : 1;
  }
  return static_cast<float>(ruled) / static_cast<float>(std::max(1, end - begin));
}

/// A place where one row or column may end and the next begin.
struct Edge {
  int place;
  /// How many texts lie across it.
  int crossings;
  /// Up to 2 for a rule, and up to 1 for the width of its gap.
  float merit;
};

/// In order, one for each rule but the outer ones, and one for each other gap where texts are fewest.
std::vector<Edge> possible_edges(const Image& page, const Box& area, std::span<const Words> words,
                                 Parts parts) {
  const auto [corner, size] = whole_pixels(area, page.size());
  const bool is_level = parts == Parts::rows;
  const int start = is_level ? corner.y : corner.x, length = is_level ? size.height : size.width;
  const int begin = is_level ? corner.x : corner.y, end = begin + (is_level ? size.width : size.height);
  if (words.empty() || length <= 0) return {};
  std::vector<int> crossings(length);
  float letter = 0;
  for (const auto& [box, text] : words) {
    // A line's box has a margin, in which it overlaps its neighbours'.
    const float margin = std::min(box.bottom - box.top, box.right - box.left) / 4;
    const int low = static_cast<int>((is_level ? box.top : box.left) + margin) - start;
    const int high = static_cast<int>((is_level ? box.bottom : box.right) - margin) - start;
    for (int i = std::max(low, 0); i <= std::min(high, length - 1); ++i) ++crossings[i];
    letter += 2 * margin / static_cast<float>(words.size());
  }
  std::vector<Edge> edges;
  for (int first = 0, next = 0; first < length; first = next) {
    const int count = crossings[first];
    while (next < length && crossings[next] == count) ++next;
    const bool is_first = first == 0, is_last = next == length;
    if ((!is_first && crossings[first - 1] < count) || (!is_last && crossings[next] < count)) continue;
    const auto width = static_cast<float>(next - first);
    const float gap = width / (width + 2 * letter);
    // Rules less than a letter apart are one.
    std::vector<Edge> rules;
    for (int i = first; i < next; ++i) {
      // The sides of letters line up too, but only for a letter's height.
      const float share = ruled_share(page, parts, start + i, begin, end, static_cast<int>(2 * letter) + 1);
      if (share < 0.3f) continue;
      const Edge rule{start + i, count, 2 * share + gap};
      if (rules.empty() || static_cast<float>(rule.place - rules.back().place) > letter)
        rules.push_back(rule);
      if (rule.merit > rules.back().merit) rules.back() = rule;
    }
    if (is_first && !rules.empty()) rules.erase(rules.begin());
    if (is_last && !rules.empty()) rules.pop_back();
    if (rules.empty() && !is_first && !is_last) rules.push_back({start + (first + next) / 2, count, gap});
    edges.insert(edges.end(), rules.begin(), rules.end());
  }
  return edges;
}

/// The places of the best of `edges`, one for each entry of `spans`, which counts the cells that lie across
/// that edge. Their texts may too. With too few to choose from, it takes all.
std::vector<float> best_edges(const std::vector<Edge>& edges, const std::vector<int>& spans) {
  const size_t wanted = std::min(spans.size(), edges.size()), spare = edges.size() - wanted;
  // The most merit of edges 0 to i - 1, with at most `skips` passed over, is at [i][skips].
  std::vector<float> totals((wanted + 1) * (spare + 1));
  const auto total = [&](size_t i, size_t skips) -> float& { return totals[i * (spare + 1) + skips]; };
  for (size_t i = 0; i < wanted; ++i) {
    for (size_t skips = 0; skips <= spare; ++skips) {
      const Edge& edge = edges[i + skips];
      const int strays = std::max(0, edge.crossings - spans[i]);
      const float with =
          total(i, skips) + edge.merit - static_cast<float>(strays) - (edge.crossings > 0 ? 0.25f : 0);
      total(i + 1, skips) = skips == 0 ? with : std::max(with, total(i + 1, skips - 1));
    }
  }
  std::vector<float> places(wanted);
  for (size_t i = wanted, skips = spare; i-- > 0;) {
    while (skips > 0 && total(i + 1, skips) == total(i + 1, skips - 1)) --skips;
    places[i] = static_cast<float>(edges[i + skips].place);
  }
  return places;
}

/// Where each row or column begins, and then where the last ends.
std::vector<float> grid_lines(const Table& table, const Image& page, std::span<const Words> words,
                              Parts parts) {
  const bool is_level = parts == Parts::rows;
  std::vector<int> spans((is_level ? table.rows : table.columns) - 1);
  for (const TableCell& cell : table.cells) {
    const int first = is_level ? cell.row : cell.column, span = is_level ? cell.row_span : cell.column_span;
    for (int i = first; i < first + span - 1; ++i) ++spans[i];
  }
  std::vector<float> lines = best_edges(possible_edges(page, table.box, words, parts), spans);
  lines.insert(lines.begin(), is_level ? table.box.top : table.box.left);
  lines.resize(spans.size() + 2, is_level ? table.box.bottom : table.box.right);
  return lines;
}

}  // namespace

void place_cells(Table& table, const Image& page, std::span<const Words> words) {
  if (table.cells.empty()) return;
  const std::vector<float> ys = grid_lines(table, page, words, Parts::rows);
  const std::vector<float> xs = grid_lines(table, page, words, Parts::columns);
  for (TableCell& cell : table.cells) {
    cell.box = {xs[cell.column], ys[cell.row], xs[cell.column + cell.column_span],
                ys[cell.row + cell.row_span]};
  }
}

std::optional<float> cut_between_rows(const Image& page, const Box& area, std::span<const Words> words) {
  std::optional<float> best;
  float most = -1;
  for (const Edge& edge : possible_edges(page, area, words, Parts::rows)) {
    const auto place = static_cast<float>(edge.place);
    const float off_centre = std::abs((place - area.top) / (area.bottom - area.top) - 0.5f);
    const float merit = edge.merit - off_centre / 2;
    if (edge.crossings > 0 || off_centre > 0.25f || merit <= most) continue;
    most = merit;
    best = place;
  }
  return best;
}

void join_across(Table& table, int row, const Image& page, float cut) {
  const int y = static_cast<int>(cut);
  const auto is_open = [&](const TableCell& cell) {
    const auto at = [&](float share) {
      return static_cast<int>(std::lerp(cell.box.left, cell.box.right, share));
    };
    return ruled_share(page, Parts::rows, y, at(0.25f), at(0.75f)) < 0.3f;
  };
  // A rule under some columns alone, as above a sum, is no sign of spans. In a grid, others run across it.
  constexpr int reach = 6;
  bool is_grid = false, is_ruled = false;
  for (int x = static_cast<int>(table.box.left); x < static_cast<int>(table.box.right); ++x) {
    is_grid |= ruled_share(page, Parts::columns, x, y - reach, y + reach) > 0.7f;
  }
  for (const TableCell& cell : table.cells) is_ruled |= cell.row == row && !is_open(cell);
  if (!is_grid || !is_ruled) return;
  std::vector<TableCell> cells;
  for (const TableCell& lower : table.cells) {
    const auto meets = [&](const TableCell& upper) {
      return upper.row + upper.row_span == row && upper.column == lower.column &&
             upper.column_span == lower.column_span;
    };
    const auto upper = lower.row == row && is_open(lower) ? std::ranges::find_if(cells, meets) : cells.end();
    if (upper == cells.end()) {
      cells.push_back(lower);
    } else {
      upper->row_span += lower.row_span;
      upper->box.bottom = lower.box.bottom;
    }
  }
  table.cells = std::move(cells);
}

}  // namespace sampan::vision
