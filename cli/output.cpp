#include "cli/output.h"

#include <cmath>
#include <cstdio>

#include "core/utf8.h"

namespace sampan::cli {
namespace {

std::string joined(const std::vector<std::string>& items) {
  std::string result;
  for (const std::string& item : items) result += result.empty() ? item : ", " + item;
  return result;
}

}  // namespace

std::string readable(std::string_view bytes) {
  std::string result;
  for (size_t end = 0; (end = bytes.find('\n')) != bytes.npos; bytes.remove_prefix(end + 1)) {
    result += escaped(bytes.substr(0, end)) + '\n';
  }
  return result + escaped(bytes);
}

void print_line(std::string_view line) { std::puts(readable(line).c_str()); }

std::string describe(DType dtype, const Shape& shape) { return to_string(dtype) + to_string(shape); }

std::string json_string(std::string_view bytes) {
  std::string result = "\"";
  for (const char c : readable(bytes)) {
    if (c == '"' || c == '\\' || c == '\n') result += '\\';
    result += c == '\n' ? 'n' : c;
  }
  return result + '"';
}

std::string json_number(double value) { return std::isfinite(value) ? text("{:.12g}", value) : "null"; }

std::string json_array(const std::vector<std::string>& items) { return "[" + joined(items) + "]"; }

std::string json_object(const JsonFields& fields) {
  std::vector<std::string> items;
  for (const auto& [name, value] : fields) items.push_back(json_string(name) + ": " + value);
  return "{" + joined(items) + "}";
}

std::string json_shape(const Shape& shape) {
  std::vector<std::string> sizes;
  for (const int64_t size : shape) sizes.push_back(size < 0 ? "null" : std::to_string(size));
  return json_array(sizes);
}

std::string json_tensors(const std::vector<TensorInfo>& tensors) {
  std::vector<std::string> items;
  for (const TensorInfo& info : tensors) {
    items.push_back(json_object({{"name", json_string(info.name)},
                                 {"dtype", json_string(to_string(info.dtype))},
                                 {"shape", json_shape(info.shape)}}));
  }
  return json_array(items);
}

}  // namespace sampan::cli
