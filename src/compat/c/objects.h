// What stands behind the C API's pointers.
#pragma once

#include <sampan/c_api.h>
#include <sampan/model.h>

#include <deque>
#include <optional>

#include "core/error.h"
#include "core/function_ref.h"
#include "core/numbers.h"

/// Views, and what they point into. A deque never moves its items.
struct sampan_result {
  void add(const std::string& name, const sampan::Tensor& tensor);
  void add(const std::string& text, int class_id, float score, std::span<const float> corners = {});

  std::vector<sampan_tensor> tensors;
  std::vector<sampan_answer> answers;
  std::deque<std::string> strings;
  std::deque<sampan::Tensor> owners;
};

namespace sampan::compat {

/// What `work` throws, or null.
sampan_error* error_of(FunctionRef<void()> work) noexcept;

/// Sets `*made` to a new object that `fill` has filled in, or to null after an error.
template <class T, class Fill>
sampan_error* make(T** made, const Fill& fill) noexcept {
  return error_of([&] {
    require(made != nullptr, "the place for what is made is null");
    *made = nullptr;
    auto object = std::make_unique<T>();
    fill(*object);
    *made = object.release();
  });
}

/// A list of "name=value", from which each reader takes its own.
class OptionList {
 public:
  explicit OptionList(const char* const* list);

  std::string take(const std::string& name, const std::string& fallback = {});

  template <class T>
  std::optional<T> take_number(const std::string& name) {
    const std::string value = take(name);
    const std::optional<T> number = parse_number<T>(value);
    require(value.empty() || number.has_value(), "the option {} cannot be \"{}\"", name, value);
    return number;
  }

  /// Takes the options of loading, and throws InputError if any other is left.
  Options take_rest();

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace sampan::compat
