// What stands behind the C API's pointers.
#pragma once

#include <sampan/c_api.h>
#include <sampan/model.h>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

#include "core/error.h"
#include "core/function_ref.h"
#include "core/numbers.h"

/// Views, and what they point into. A deque never moves its items.
struct sampan_result {
  void add(const sampan::TensorInfo& info);
  void add(const std::string& name, const sampan::Tensor& tensor);
  void add(const std::string& text, int class_id, float score, std::span<const float> corners = {});

  std::vector<const sampan_tensor*> tensors;
  std::vector<const sampan_answer*> answers;

 private:
  std::deque<sampan_tensor> tensor_views_;
  std::deque<sampan_answer> answer_views_;
  std::deque<std::string> texts_;
  std::deque<sampan::TensorInfo> infos_;
  std::vector<sampan::Tensor> elements_;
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

/// The struct that a caller has at `given`, whose header may be a later one than ours. Once a struct has
/// grown, this must take its earlier sizes too, and leave the members that they lack at zero.
template <class Struct>
Struct read_struct(const void* given, std::string_view name) {
  require(given != nullptr, "the pointer to a {} is null", name);
  const Struct& ours = *static_cast<const Struct*>(given);
  // The limit catches a size that was left unset.
  constexpr size_t most_bytes = 1024;
  const size_t size = ours.struct_size;
  require(size >= sizeof(Struct) && size <= most_bytes && size % alignof(Struct) == 0,
          "struct_size must be sizeof({}), not {}", name, size);
  const auto* const bytes = static_cast<const char*>(given);
  require<UnsupportedError>(
      std::all_of(bytes + sizeof(Struct), bytes + size, [](char byte) { return byte == 0; }),
      "this {} sets a member that needs a later version of Sampan", name);
  return ours;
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
