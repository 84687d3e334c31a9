// Text for the terminal, and JSON.
#pragma once

#include <sampan/model.h>

#include "core/error.h"

namespace sampan::cli {

/// `bytes` as text that cannot steer a terminal. Unlike `escaped`, it keeps line feeds.
std::string readable(std::string_view bytes);

void print_line(std::string_view line);
/// Formats a line and writes it, made `readable`, to the standard output.
template <class... Args>
void print(std::string_view pattern, const Args&... args) {
  print_line(text(pattern, args...));
}

/// Such as "float32[1,3,?,?]".
std::string describe(DType dtype, const Shape& shape);

std::string json_string(std::string_view bytes);
/// JSON has no infinity or NaN, so they become null.
std::string json_number(double value);
/// The items are JSON already.
std::string json_array(const std::vector<std::string>& items);
using JsonFields = std::vector<std::pair<std::string, std::string>>;
/// The values are JSON already.
std::string json_object(const JsonFields& fields);
/// A dynamic size is null.
std::string json_shape(const Shape& shape);
std::string json_tensors(const std::vector<TensorInfo>& tensors);

}  // namespace sampan::cli
