#pragma once

#include <limits>
#include <string>
#include <vector>

namespace sampan::optimize {

constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

/// An error is the length of a difference over the length of the float value, on all samples together.
struct LayerReport {
  std::string name, kind;
  /// Empty for a layer that is int8.
  std::string why_float{};
  /// Its share of the model's arithmetic.
  double work = unmeasured;
  /// The error of its quantized input, the error that its rounded weights give its result, and the error that
  /// both give the model's outputs.
  double input_error = unmeasured, weight_error = unmeasured, effect = unmeasured;
};

struct Report {
  std::vector<LayerReport> layers;
  /// How many samples the model was tried on, and whether those were made up.
  size_t samples = 0;
  bool is_made_up = false;
  /// The share of the arithmetic that is int8, and the finished model's error in its outputs.
  double int8_work = unmeasured, error = unmeasured;
  std::vector<std::string> notes{};
};

/// A table with a summary under it.
std::string to_string(const Report& report);

}  // namespace sampan::optimize
