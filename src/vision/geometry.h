// Plane geometry, with y pointing down.
#pragma once

#include <sampan/picture.h>

#include <array>
#include <span>
#include <vector>

namespace sampan::vision {

struct Vector {
  double x = 0, y = 0;

  Vector operator+(Vector other) const { return {x + other.x, y + other.y}; }
  Vector operator-(Vector other) const { return {x - other.x, y - other.y}; }
  Vector operator*(double factor) const { return {x * factor, y * factor}; }
  double length() const;
};

/// Four corners, clockwise.
using Quad = std::array<Point, 4>;

/// A rectangle at any angle.
struct Rectangle {
  /// Clockwise, from the upper of the two that are furthest left.
  std::array<Vector, 4> corners{};
  /// The lengths of the edges from the first corner to the second and to the last.
  double width = 0, height = 0;

  /// The corners with their fractions cut off.
  Quad truncated() const;
};

/// The level box around `points`, of which there is at least one.
Box bounds(std::span<const Point> points);

/// The corners of the smallest convex polygon that holds `points`, clockwise.
std::vector<Point> convex_hull(std::vector<Point> points);

/// The rectangle of least area that holds `points`, of which there is at least one. A corner or a side that
/// is a whole number comes out exactly.
Rectangle enclosing_rectangle(std::vector<Point> points);

/// The outline of `quad` with each edge moved out by `distance`, joined by arcs, on whole pixels.
std::vector<Point> grown(const Quad& quad, double distance);

}  // namespace sampan::vision
