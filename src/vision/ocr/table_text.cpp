#include "vision/ocr/table_text.h"

#include <algorithm>
#include <cmath>

#include "ops/detection/overlap.h"
#include "vision/geometry.h"

namespace sampan::vision {
namespace {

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

float overlap(const Box& a, const Box& b) {
  const float first[] = {a.left, a.top, a.right, a.bottom}, second[] = {b.left, b.top, b.right, b.bottom};
  return std::max(0.f, box_overlap(first, second, 0));
}

/// As in PaddleX: by overlap, and then by the distances between the corners.
size_t best_cell(const std::vector<Box>& cells, const Box& words) {
  const auto misfit = [&](const Box& cell) {
    const float first = std::abs(cell.left - words.left) + std::abs(cell.top - words.top);
    const float last = std::abs(cell.right - words.right) + std::abs(cell.bottom - words.bottom);
    return std::pair(-overlap(cell, words), first + last + std::min(first, last));
  };
  return std::ranges::min_element(cells, {}, misfit) - cells.begin();
}

/// The cells' boxes, with each row moved up or down by the median of what its text sticks out. The model can
/// put a row half a line off, and then one of its texts may overlap the next row more.
std::vector<Box> aligned_boxes(const Table& table, const std::vector<Words>& all) {
  std::vector<Box> boxes;
  for (const TableCell& cell : table.cells) boxes.push_back(cell.box);
  std::vector<std::vector<float>> shifts(table.rows);
  for (const Words& words : all) {
    const TableCell& cell = table.cells[best_cell(boxes, words.box)];
    if (overlap(cell.box, words.box) == 0) continue;
    shifts[cell.row].push_back(std::max(0.f, words.box.bottom - cell.box.bottom) -
                               std::max(0.f, cell.box.top - words.box.top));
  }
  for (std::vector<float>& row : shifts) std::ranges::sort(row);
  for (size_t i = 0; i < boxes.size(); ++i) {
    const std::vector<float>& row = shifts[table.cells[i].row];
    if (row.empty()) continue;
    const float median = (row[(row.size() - 1) / 2] + row[row.size() / 2]) / 2;
    boxes[i].top += median;
    boxes[i].bottom += median;
  }
  return boxes;
}

}  // namespace

bool lies_within(const Box& area, const Box& box) {
  const float x = (box.left + box.right) / 2, y = (box.top + box.bottom) / 2;
  return x >= area.left && x <= area.right && y >= area.top && y <= area.bottom;
}

std::vector<Words> words_within(const Box& area, const Image& page, std::span<const TextLine> lines,
                                ReadPiece read) {
  std::vector<Words> all;
  for (const TextLine& line : lines) {
    if (!lies_within(area, bounds(line.box))) continue;
    const std::vector<Box> pieces = pieces_between_rules(page, line);
    if (pieces.empty()) all.push_back({bounds(line.box), line.text});
    for (const Box& piece : pieces) {
      const auto [corner, size] = whole_pixels(piece, page.size());
      all.push_back({piece, read(page.part(corner, size))});
    }
  }
  std::erase_if(all, [](const Words& words) { return words.text.empty(); });
  return all;
}

void fill_cells(Table& table, const std::vector<Words>& all) {
  if (table.cells.empty()) return;
  const std::vector<Box> boxes = aligned_boxes(table, all);
  for (const Words& words : all) {
    std::string& text = table.cells[best_cell(boxes, words.box)].text;
    if (!text.empty() && !text.ends_with(' ') && !words.text.starts_with(' ')) text += ' ';
    text += words.text;
  }
}

}  // namespace sampan::vision
