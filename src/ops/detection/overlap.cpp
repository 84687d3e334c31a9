#include "ops/detection/overlap.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace sampan {
namespace {

struct Point {
  double x, y;
};

using Triangle = std::array<Point, 3>;

// Twice the signed area of the triangle o, a, b.
double cross(Point o, Point a, Point b) { return (a.x - o.x) * (b.y - o.y) - (a.y - o.y) * (b.x - o.x); }

// Triangle `index` of the fan around a polygon's first corner, turned counter-clockwise if need be. Returns
// twice its signed area as it was.
double fan_triangle(const float* polygon, int64_t index, Triangle& triangle) {
  const float* edge = polygon + 2 * (index + 1);
  triangle = {{{polygon[0], polygon[1]}, {edge[0], edge[1]}, {edge[2], edge[3]}}};
  const double area = cross(triangle[0], triangle[1], triangle[2]);
  if (area < 0) std::swap(triangle[1], triangle[2]);
  return area;
}

// Twice the area that two counter-clockwise triangles share, by Sutherland and Hodgman's clipping.
double shared_area(const Triangle& a, const Triangle& b) {
  // A cut adds one corner in exact arithmetic, and at most doubles them in any.
  std::array<Point, 24> corners{a[0], a[1], a[2]}, inside{};
  int count = 3;
  for (int edge = 0; edge < 3; ++edge) {
    int kept = 0;
    for (int i = 0; i < count; ++i) {
      const Point p = corners[i], q = corners[(i + 1) % count];
      const double dp = cross(b[edge], b[(edge + 1) % 3], p), dq = cross(b[edge], b[(edge + 1) % 3], q);
      if (dp >= 0) inside[kept++] = p;
      if (dp * dq < 0)
        inside[kept++] = {p.x + (q.x - p.x) * dp / (dp - dq), p.y + (q.y - p.y) * dp / (dp - dq)};
    }
    std::copy_n(inside.begin(), kept, corners.begin());
    count = kept;
  }
  double area = 0;
  for (int i = 2; i < count; ++i) area += cross(corners[0], corners[i - 1], corners[i]);
  return area;
}

std::array<float, 4> bounds(const float* polygon, int64_t corners) {
  std::array<float, 4> box{polygon[0], polygon[1], polygon[0], polygon[1]};
  for (int64_t i = 2; i < 2 * corners; ++i) {
    box[i % 2] = std::min(box[i % 2], polygon[i]);
    box[2 + i % 2] = std::max(box[2 + i % 2], polygon[i]);
  }
  return box;
}

}  // namespace

// A polygon is the signed sum of its fan's triangles, so what two share is the signed sum over pairs.
float polygon_overlap(const float* a, const float* b, int64_t corners) {
  if (box_overlap(bounds(a, corners).data(), bounds(b, corners).data(), 0) == 0) return 0;
  double area_a = 0, area_b = 0, shared = 0;
  Triangle of_a, of_b;
  for (int64_t i = 0; i < corners - 2; ++i) {
    const double part_a = fan_triangle(a, i, of_a);
    area_a += part_a;
    area_b += fan_triangle(b, i, of_b);
    for (int64_t j = 0; j < corners - 2; ++j) {
      const double sign = part_a * fan_triangle(b, j, of_b);
      if (sign != 0) shared += std::copysign(shared_area(of_a, of_b), sign);
    }
  }
  if (area_a == 0 || area_b == 0 || shared == 0) return 0;
  return static_cast<float>(std::abs(shared) / (std::abs(area_a) + std::abs(area_b) - std::abs(shared)));
}

bool KeptBoxes::offer(const float* box) {
  for (size_t at = 0; at < boxes_.size(); at += coordinates_) {
    const float overlap = coordinates_ == 4 ? box_overlap(box, &boxes_[at], rule_.border)
                                            : polygon_overlap(box, &boxes_[at], coordinates_ / 2);
    if (!(overlap <= rule_.threshold)) return false;
  }
  boxes_.insert(boxes_.end(), box, box + coordinates_);
  if (rule_.decay < 1 && rule_.threshold > 0.5f) rule_.threshold *= rule_.decay;
  return true;
}

}  // namespace sampan
