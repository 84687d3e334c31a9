// What quantizing did to a model, for its user.
#pragma once

#include <limits>
#include <string>
#include <vector>

namespace sampan::optimize {

constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

/// An error in the outputs above this is pointed out to the user.
constexpr double large_error = 0.05;

/// An error is the length of a difference over the length of the float value, on all samples together.
struct LayerReport {
  /// Its place in the model's file, and what it is, such as "conv 3x3".
  std::string origin, kind;
  /// Empty for a layer that is int8.
  std::string why_float{};
  /// Its share of the model's arithmetic.
  double work = unmeasured;
  /// The error of its quantized input, the error that its rounded weights give its result, and the error that
  /// both give the model's outputs.
  double input_error = unmeasured, weight_error = unmeasured, effect = unmeasured;
};

struct Report {
  /// Empty if only the weights' storage was changed.
  std::vector<LayerReport> layers;
  /// How many samples the model was tried on, and whether those were made up.
  size_t samples = 0;
  bool is_made_up = false;
  /// The share of the arithmetic that is int8, and the finished model's error in its outputs.
  double int8_work = unmeasured, error = unmeasured;
  /// Notes end the report's text. Warnings are shown apart from it, so that they are not missed.
  std::vector<std::string> notes{}, warnings{};
};

/// A table of the layers, if there are any, and a summary.
std::string to_string(const Report& report);

}  // namespace sampan::optimize
