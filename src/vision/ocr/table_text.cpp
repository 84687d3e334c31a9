#include "vision/ocr/table_text.h"

#include <algorithm>
#include <cmath>

#include "ops/detection/overlap.h"
#include "vision/geometry.h"

namespace sampan::vision {
namespace {

int brightness(const uint8_t* pixel) { return (pixel[0] + pixel[1] + pixel[2]) / channels; }

/// The median, which under a line of text is the paper's.
int paper_brightness(const Image& line) {
  int64_t counts[256] = {};
  for (int y = 0; y < line.height(); ++y) {
    for (int x = 0; x < line.width(); ++x) ++counts[brightness(line.at(x, y))];
  }
  int level = 0;
  for (int64_t rest = int64_t{line.width()} * line.height() / 2; (rest -= counts[level]) >= 0;) ++level;
  return level;
}

/// Whether there is ink at `x` in each row from `top` up to `bottom`, give or take a pixel for skew.
bool is_inked(const Image& page, int x, int top, int bottom, int paper) {
  constexpr int least_contrast = 24;  // A rule of #ddd on white has 34.
  if (top < 0 || bottom > page.height()) return false;
  for (int y = top; y < bottom; ++y) {
    const auto differs = [&](int near) {
      return std::abs(brightness(page.at(std::clamp(near, 0, page.width() - 1), y)) - paper) > least_contrast;
    };
    if (!differs(x - 1) && !differs(x) && !differs(x + 1)) return false;
  }
  return true;
}

/// The parts of a line's box between the vertical rules that cross it. None if no rule does.
std::vector<Box> pieces_between_rules(const Image& page, const TextLine& line) {
  const Box box = bounds(line.box);
  const auto [corner, size] = whole_pixels(box, page.size());
  const int top = corner.y, bottom = top + size.height, end = corner.x + size.width;
  const bool is_level = std::abs(line.box[1].y - line.box[0].y) <= size.height / 4;
  if (!is_level || size.height < 8 || size.width <= size.height) return {};
  // Unlike a tall letter, a rule goes on above or below the line.
  const int paper = paper_brightness(page.part(corner, size)), beyond = size.height / 4;
  const auto is_ruled = [&](int x) {
    return is_inked(page, x, top - beyond, bottom, paper) || is_inked(page, x, top, bottom + beyond, paper);
  };
  // About a narrow letter. A wider stretch of ink is shading, and a narrower piece is margin.
  const int letter = size.height / 3 + 2;
  std::vector<Box> pieces;
  int left = corner.x;
  const auto add_up_to = [&](int right) {
    if (right - left >= letter) {
      pieces.push_back({static_cast<float>(left), box.top, static_cast<float>(right), box.bottom});
    }
  };
  for (int x = left; x < end; ++x) {
    const int first = x;
    while (x < end && is_ruled(x)) ++x;
    if (x == first || x - first > letter) continue;
    add_up_to(first);
    left = x;
  }
  if (left != corner.x) add_up_to(end);
  return pieces;
}

/// As in PaddleX: by overlap, and then by the distances between the corners.
void add_to_best_cell(Table& table, const Box& place, const std::string& words) {
  if (words.empty()) return;
  const float own[] = {place.left, place.top, place.right, place.bottom};
  const auto misfit = [&](const TableCell& cell) {
    const float box[] = {cell.box.left, cell.box.top, cell.box.right, cell.box.bottom};
    const float first = std::abs(box[0] - own[0]) + std::abs(box[1] - own[1]);
    const float last = std::abs(box[2] - own[2]) + std::abs(box[3] - own[3]);
    return std::pair(-std::max(0.f, box_overlap(box, own, 0)), first + last + std::min(first, last));
  };
  std::string& text = std::ranges::min_element(table.cells, {}, misfit)->text;
  if (!text.empty() && !text.ends_with(' ') && !words.starts_with(' ')) text += ' ';
  text += words;
}

}  // namespace

std::vector<TextLine> lines_within(const Box& area, std::span<const TextLine> lines) {
  std::vector<TextLine> result;
  for (const TextLine& line : lines) {
    const Box box = bounds(line.box);
    const float x = (box.left + box.right) / 2, y = (box.top + box.bottom) / 2;
    if (x >= area.left && x <= area.right && y >= area.top && y <= area.bottom) result.push_back(line);
  }
  return result;
}

std::optional<float> gap_between_rows(const Box& area, std::span<const TextLine> lines) {
  // The boxes of close rows overlap, so only their middle halves count.
  std::vector<std::pair<float, float>> bands;
  for (const TextLine& line : lines) {
    const Box box = bounds(line.box);
    bands.emplace_back(std::lerp(box.top, box.bottom, 0.25f), std::lerp(box.top, box.bottom, 0.75f));
  }
  std::ranges::sort(bands);
  const float third = (area.bottom - area.top) / 3;
  std::optional<float> best;
  float widest = 0, reach = -HUGE_VALF;
  for (const auto& [top, bottom] : bands) {
    const float middle = (reach + top) / 2;
    if (top - reach > widest && middle >= area.top + third && middle <= area.bottom - third) {
      widest = top - reach;
      best = middle;
    }
    reach = std::max(reach, bottom);
  }
  return best;
}

void fill_cells(Table& table, const Image& page, std::span<const TextLine> lines, ReadPiece read) {
  if (table.cells.empty()) return;
  for (const TextLine& line : lines) {
    const std::vector<Box> pieces = pieces_between_rules(page, line);
    if (pieces.empty()) add_to_best_cell(table, bounds(line.box), line.text);
    for (const Box& piece : pieces) {
      const auto [corner, size] = whole_pixels(piece, page.size());
      add_to_best_cell(table, piece, read(page.part(corner, size)));
    }
  }
}

}  // namespace sampan::vision
