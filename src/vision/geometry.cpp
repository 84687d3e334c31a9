#include "vision/geometry.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <tuple>

namespace sampan::vision {
namespace {

/// Positive if the way from `a` over `b` to `c` turns clockwise.
int64_t turn(Point a, Point b, Point c) {
  return int64_t{b.x - a.x} * (c.y - a.y) - int64_t{b.y - a.y} * (c.x - a.x);
}

/// How far a polygon reaches along and across a direction, in units of 1 / the direction's length. All are
/// whole numbers, so nothing is rounded before the last division.
struct Extent {
  Vector direction;
  double along_min = std::numeric_limits<double>::infinity(), along_max = -along_min;
  double across_min = along_min, across_max = along_max;

  Extent(const std::vector<Point>& polygon, Vector edge) : direction(edge) {
    for (const Point p : polygon) {
      const double along = p.x * edge.x + p.y * edge.y, across = p.y * edge.x - p.x * edge.y;
      along_min = std::min(along_min, along);
      along_max = std::max(along_max, along);
      across_min = std::min(across_min, across);
      across_max = std::max(across_max, across);
    }
  }

  double square() const { return direction.x * direction.x + direction.y * direction.y; }
  double area() const { return (along_max - along_min) * (across_max - across_min) / square(); }
  Vector place(double along, double across) const {
    return {(along * direction.x - across * direction.y) / square(),
            (along * direction.y + across * direction.x) / square()};
  }
};

Rectangle rectangle_of(const Extent& extent) {
  Rectangle result{
      {extent.place(extent.along_min, extent.across_min), extent.place(extent.along_max, extent.across_min),
       extent.place(extent.along_max, extent.across_max), extent.place(extent.along_min, extent.across_max)},
      (extent.along_max - extent.along_min) / extent.direction.length(),
      (extent.across_max - extent.across_min) / extent.direction.length()};
  // Turn until the edge from the last corner to the first is the one on the left: it then leads upwards.
  auto& corners = result.corners;
  const auto left_edge = [&](int first) {
    const Vector a = corners[first], b = corners[(first + 3) % 4];
    return std::pair(a.x + b.x, a.y);
  };
  int first = 0;
  for (int i = 1; i < 4; ++i) {
    if (left_edge(i) < left_edge(first)) first = i;
  }
  std::rotate(corners.begin(), corners.begin() + first, corners.end());
  if (first % 2 == 1) std::swap(result.width, result.height);
  return result;
}

Vector between(Point from, Point to) {
  return {static_cast<double>(to.x - from.x), static_cast<double>(to.y - from.y)};
}

}  // namespace

double Vector::length() const { return std::sqrt(x * x + y * y); }

Quad Rectangle::truncated() const {
  Quad result;
  for (int i = 0; i < 4; ++i) result[i] = {static_cast<int>(corners[i].x), static_cast<int>(corners[i].y)};
  return result;
}

Box bounds(std::span<const Point> points) {
  Box box{HUGE_VALF, HUGE_VALF, -HUGE_VALF, -HUGE_VALF};
  for (const Point point : points) {
    const auto x = static_cast<float>(point.x), y = static_cast<float>(point.y);
    box = {std::min(box.left, x), std::min(box.top, y), std::max(box.right, x), std::max(box.bottom, y)};
  }
  return box;
}

// Andrew's monotone chain: down the right side, then up the left.
std::vector<Point> convex_hull(std::vector<Point> points) {
  std::sort(points.begin(), points.end(),
            [](Point a, Point b) { return std::tie(a.y, a.x) < std::tie(b.y, b.x); });
  points.erase(std::unique(points.begin(), points.end()), points.end());
  if (points.size() < 3) return points;
  std::vector<Point> hull;
  for (int side = 0; side < 2; ++side) {
    const size_t start = hull.size();
    for (const Point p : points) {
      while (hull.size() >= start + 2 && turn(hull[hull.size() - 2], hull.back(), p) <= 0) hull.pop_back();
      hull.push_back(p);
    }
    hull.pop_back();
    std::reverse(points.begin(), points.end());
  }
  return hull;
}

// One side of the answer lies on an edge of the hull. A hull on a pixel grid has few corners, some hundreds
// at the very most, so trying each edge against all corners is quick enough.
Rectangle enclosing_rectangle(std::vector<Point> points) {
  const std::vector<Point> hull = convex_hull(std::move(points));
  Extent best(hull, {1, 0});
  for (size_t i = 0; i < hull.size() && hull.size() > 1; ++i) {
    const Extent extent(hull, between(hull[i], hull[(i + 1) % hull.size()]));
    if (extent.area() < best.area()) best = extent;
  }
  return rectangle_of(best);
}

std::vector<Point> grown(const Quad& quad, double distance) {
  using std::numbers::pi;
  std::vector<Point> corners;
  for (int i = 0; i < 4; ++i) {
    if (quad[i] != quad[(i + 1) % 4]) corners.push_back(quad[i]);
  }
  const size_t count = corners.size();
  if (count < 2 || distance < 0.5) return {quad.begin(), quad.end()};
  const auto outward = [&](size_t i) {
    const Vector edge = between(corners[i % count], corners[(i + 1) % count]);
    return Vector{edge.y, -edge.x} * (1 / edge.length());
  };
  // An arc's chords stray from it by a quarter of a pixel, but are no shorter than two pixels.
  const double step = 2 * pi / std::min(pi / std::acos(1 - 0.25 / distance), pi * distance);
  const double sine = std::sin(step), cosine = std::cos(step);
  std::vector<Point> outline;
  for (size_t i = 0; i < count; ++i) {
    const auto add = [&](Vector normal) {
      outline.push_back({static_cast<int>(std::lround(corners[i].x + normal.x * distance)),
                         static_cast<int>(std::lround(corners[i].y + normal.y * distance))});
    };
    Vector normal = outward(i + count - 1);
    const Vector last = outward(i);
    const double angle =
        std::atan2(normal.x * last.y - normal.y * last.x, normal.x * last.x + normal.y * last.y);
    for (auto chords = std::max(1L, std::lround(std::abs(angle) / step)); chords > 0; --chords) {
      add(normal);
      normal = {normal.x * cosine - normal.y * sine, normal.x * sine + normal.y * cosine};
    }
    add(last);
  }
  return outline;
}

}  // namespace sampan::vision
