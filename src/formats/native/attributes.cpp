#include "formats/native/attributes.h"

#include <algorithm>
#include <bit>

#include "core/utf8.h"
#include "formats/limits.h"
#include "formats/words.h"

namespace sampan::formats::native {
namespace {

/// In the order of their codes in files, which is not that of the enumeration.
constexpr DType dtypes[] = {DType::f32, DType::f64, DType::f16, DType::bf16, DType::boolean,
                            DType::i8,  DType::u8,  DType::i16, DType::i32,  DType::i64};

std::string_view take_name(std::string_view& names) {
  const std::string_view name = take_word(names, ',');
  if (names.starts_with(' ')) names.remove_prefix(1);
  return name;
}

template <class T>
void exchange_integer(Exchange& e, T& member) {
  Ints ints{member};
  if (!e.value(ints)) return;
  require<ModelError>(ints.size() == 1 && static_cast<T>(ints[0]) == ints[0], "the attribute {} cannot be {}",
                      e.name(), ints);
  member = static_cast<T>(ints[0]);
}

}  // namespace

void refuse_newer(std::string_view what) {
  fail<UnsupportedError>("{} is unknown to this release of Sampan: the file needs a newer one", what);
}

int64_t code_of(DType dtype) {
  const int64_t code = std::ranges::find(dtypes, dtype) - dtypes;
  require<UnsupportedError>(code < std::ssize(dtypes), "the .sampan format has no code for {}", dtype);
  return code;
}

DType dtype_of(int64_t code) {
  if (code < 0 || code >= std::ssize(dtypes)) refuse_newer(text("the dtype with the code {}", code));
  return dtypes[code];
}

Shape checked_shape(std::span<const int64_t> sizes) {
  const Shape shape(sizes);
  require<ModelError>(std::ranges::all_of(sizes, [](int64_t size) { return size >= Shape::dynamic; }),
                      "{} is not a shape", shape);
  shape.count();  // Refuses one past the limit.
  return shape;
}

void Exchange::enter(size_t outer, std::string_view& names) {
  name_.resize(outer);
  if (outer > 0) name_ += '.';
  name_ += take_name(names);
}

template <class T>
bool Exchange::value(T& member) {
  if (direction_ != load) {
    attributes_.push_back({name_, member});
    return false;
  }
  const auto found = std::ranges::find(attributes_, name_, &Attribute::name);
  if (found == attributes_.end()) return false;
  T* const stored = std::get_if<T>(&found->value);
  require<ModelError>(stored != nullptr, "the attribute {} has the wrong type", name_);
  member = std::move(*stored);
  attributes_.erase(found);
  return true;
}

size_t Exchange::choose(std::string_view names, size_t index) {
  std::string_view rest = names;
  for (size_t i = 0; i < index; ++i) take_name(rest);
  std::string chosen(take_name(rest));
  require<UnsupportedError>(!chosen.empty(), "the .sampan format has no name for this {}", name_);
  if (direction_ == list) chosen += text(" of {}", names);
  if (!value(chosen)) return index;
  for (index = 0; !names.empty(); ++index) {
    if (take_name(names) == chosen) return index;
  }
  refuse_newer(text("the {} \"{}\"", name_, shown(chosen)));
}

void exchange(Exchange& e, bool& member) { exchange_integer(e, member); }
void exchange(Exchange& e, int32_t& member) { exchange_integer(e, member); }
void exchange(Exchange& e, int64_t& member) { exchange_integer(e, member); }
void exchange(Exchange& e, double& member) { e.value(member); }
void exchange(Exchange& e, std::string& member) {
  if (e.value(member)) member = escaped(member);
}
void exchange(Exchange& e, Ints& member) { e.value(member); }

void exchange(Exchange& e, uint64_t& member) {
  auto bits = std::bit_cast<int64_t>(member);
  exchange(e, bits);
  member = std::bit_cast<uint64_t>(bits);
}

void exchange(Exchange& e, float& member) {
  if (double wide = member; e.value(wide)) member = static_cast<float>(wide);
}

void exchange(Exchange& e, std::optional<float>& member) {
  if (!member && e.direction() == Exchange::save) return;
  if (std::string none = "none"; !member && e.direction() == Exchange::list) {
    e.value(none);
  } else if (double wide = member.value_or(0); e.value(wide)) {
    member = static_cast<float>(wide);
  }
}

void exchange(Exchange& e, DType& member) {
  int64_t code = code_of(member);
  exchange(e, code);
  member = dtype_of(code);
}

void exchange(Exchange& e, Window& member) {
  Ints ints;
  for (const Stepping& axis : member) {
    // This compiles only while the five integers hold all that a Stepping has.
    [[maybe_unused]] const auto& [first, second, third, fourth, fifth] = axis;
    ints.insert(ints.end(), {axis.stride, axis.dilation, axis.before, axis.after, axis.same});
  }
  if (!e.value(ints)) return;
  require<ModelError>(ints.size() % 5 == 0, "the attribute {} needs five integers for each axis", e.name());
  member.clear();
  for (size_t i = 0; i < ints.size(); i += 5) {
    const int64_t padding = ints[i + 4];
    if (padding != 0 && padding != 1) refuse_newer(text("the padding with the code {}", padding));
    member.push_back({.stride = ints[i],
                      .dilation = ints[i + 1],
                      .before = ints[i + 2],
                      .after = ints[i + 3],
                      .same = padding == 1});
  }
}

void exchange(Exchange& e, Stepping& member) {
  Window window{member};
  exchange(e, window);
  require<ModelError>(window.size() == 1, "the attribute {} needs five integers", e.name());
  member = window[0];
}

void exchange(Exchange& e, Types& member) {
  Ints ints;
  for (const Type& type : member) {
    ints.insert(ints.end(), {code_of(type.dtype), type.rank()});
    ints.insert(ints.end(), type.shape.begin(), type.shape.end());
  }
  if (!e.value(ints)) return;
  member.clear();
  for (std::span<const int64_t> rest = ints; !rest.empty(); rest = rest.subspan(2 + rest[1])) {
    require<ModelError>(
        rest.size() >= 2 && rest[1] >= 0 && rest[1] <= std::ssize(rest) - 2 && member.size() < max_arguments,
        "the attribute {} is not a list of at most {} types", e.name(), max_arguments);
    member.push_back({dtype_of(rest[0]), checked_shape(rest.subspan(2, rest[1]))});
  }
}

}  // namespace sampan::formats::native
