#include "vision/tasks/layout.h"

#include <algorithm>
#include <cmath>

#include "ops/detection/overlap.h"

namespace sampan::vision {
namespace {

using Sides = std::array<float, 4>;

float area(const Sides& box) { return box_area(box.data(), 0); }

float shared_area(const Sides& a, const Sides& b) {
  return area({std::max(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::min(a[3], b[3])});
}

std::string_view label_of(const Found& part, const std::vector<std::string>& labels) {
  return part.class_id < std::ssize(labels) ? labels[part.class_id] : std::string_view{};
}

void drop_marked(std::vector<Found>& parts, const std::vector<char>& is_marked) {
  size_t kept = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (is_marked[i] == 0) parts[kept++] = parts[i];
  }
  parts.resize(kept);
}

/// Whether parts with these labels belong together, as a picture and the text on it. A table's text is its
/// own.
bool may_overlap(std::string_view a, std::string_view b) {
  const auto is_drawn = [](std::string_view label) {
    return label == "image" || label == "seal" || label == "chart";
  };
  return a != b && (is_drawn(a) || is_drawn(b));
}

/// Sorts `parts` along an axis, 0 for x and 1 for y, and cuts them wherever none reaches across.
std::vector<std::span<Found>> cut(std::span<Found> parts, int axis) {
  // Neighbours' boxes often overlap a little.
  const auto slack = [&](const Found& part) { return 0.03f * (part.box[axis + 2] - part.box[axis]); };
  const auto start = [&](const Found& part) { return part.box[axis] + slack(part); };
  std::ranges::stable_sort(parts, {}, start);
  std::vector<std::span<Found>> groups;
  float reach = -HUGE_VALF;
  for (Found& part : parts) {
    if (start(part) >= reach) groups.emplace_back(&part, 0);
    groups.back() = {groups.back().data(), &part + 1};
    reach = std::max(reach, part.box[axis + 2] - slack(part));
  }
  return groups;
}

bool has_columns(std::span<const Found> parts) {
  std::vector<Found> copy(parts.begin(), parts.end());
  return cut(copy, 0).size() > 1;
}

/// The XY cut: into bands from the top down, those into columns, and each column likewise.
void cut_in_turn(std::span<Found> parts, int depth) {
  constexpr int max_depth = 32;
  const std::vector<std::span<Found>> bands = cut(parts, 1);
  if (depth == max_depth) return;
  for (size_t next = 0; next < bands.size();) {
    std::span<Found> block = bands[next++];
    if (!has_columns(block)) continue;
    // Columns go on past a gap that they happen to have at one height.
    while (next < bands.size() && has_columns({block.data(), block.size() + bands[next].size()})) {
      block = {block.data(), block.size() + bands[next++].size()};
    }
    for (const std::span<Found> column : cut(block, 0)) cut_in_turn(column, depth + 1);
  }
}

}  // namespace

void drop_duplicates(std::vector<Found>& best_first) {
  std::vector<Found> kept;
  for (const Found& found : best_first) {
    const auto hides = [&](const Found& better) {
      return box_overlap(better.box.data(), found.box.data(), 1) >=
             (better.class_id == found.class_id ? 0.6f : 0.98f);
    };
    if (std::ranges::none_of(kept, hides)) kept.push_back(found);
  }
  best_first = std::move(kept);
}

void drop_whole_page(std::vector<Found>& parts, const std::vector<std::string>& labels, Size page) {
  const Sides whole{0, 0, static_cast<float>(page.width), static_cast<float>(page.height)};
  const double most = (page.width > page.height ? 0.82 : 0.93) * page.width * page.height;
  const auto is_page = [&](const Found& part) {
    return label_of(part, labels) == "image" && shared_area(part.box, whole) > most;
  };
  if (!std::ranges::all_of(parts, is_page)) std::erase_if(parts, is_page);
}

void drop_nested(std::vector<Found>& parts, const std::vector<std::string>& labels,
                 const PerClass<Nesting>& rule) {
  if (rule.usual == Nesting::both && rule.own.empty()) return;
  const auto holds = [&](const Found& outer, const Found& inner) {
    if (label_of(inner, labels) == "formula" && inner.class_id != outer.class_id) return false;
    return &outer != &inner && area(inner.box) > 0 &&
           shared_area(outer.box, inner.box) / area(inner.box) >= 0.9f;
  };
  std::vector<char> is_dropped(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    const Found& part = parts[i];
    const bool is_held = std::ranges::any_of(parts, [&](const Found& other) { return holds(other, part); });
    for (const Found& other : parts) {
      const bool is_inner_too = is_held && (rule.own.empty() || other.class_id == part.class_id);
      if ((rule[other.class_id] == Nesting::outer && holds(other, part)) ||
          (rule[other.class_id] == Nesting::inner && holds(part, other) && !is_inner_too)) {
        is_dropped[i] = 1;
      }
    }
  }
  drop_marked(parts, is_dropped);
}

void drop_overlapping(std::vector<Found>& parts, const std::vector<std::string>& labels) {
  std::erase_if(parts, [&](const Found& part) { return label_of(part, labels) == "reference"; });
  std::vector<char> is_dropped(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    const Sides& a = parts[i].box;
    if (std::min(a[2] - a[0], a[3] - a[1]) < 6) is_dropped[i] = 1;
    for (size_t j = i + 1; j < parts.size() && is_dropped[i] == 0; ++j) {
      if (is_dropped[j] != 0) continue;
      const Sides& b = parts[j].box;
      const double share = static_cast<double>(shared_area(a, b)) / std::min(area(a), area(b));
      const std::string_view first = label_of(parts[i], labels), second = label_of(parts[j], labels);
      if (share > 0.5 && (first == "inline_formula" || second == "inline_formula")) {
        if (first == "inline_formula") is_dropped[i] = 1;
        if (second == "inline_formula") is_dropped[j] = 1;
      } else if (share > 0.7 && !may_overlap(first, second)) {
        is_dropped[area(a) >= area(b) ? j : i] = 1;
      }
    }
  }
  drop_marked(parts, is_dropped);
}

void sort_for_reading(std::vector<Found>& parts) {
  if (parts.empty() || !parts[0].order) return cut_in_turn(parts, 0);
  std::ranges::stable_sort(parts, {}, &Found::order);
}

}  // namespace sampan::vision
