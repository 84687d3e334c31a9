// An op's attributes on their way to or from a file, where each is a list of integers, a number or a text.
#pragma once

#include <variant>

#include "ops/nn/window.h"

namespace sampan::formats::native {

struct Attribute {
  /// A member of a member has a name such as "suppression.threshold".
  std::string name;
  std::variant<Ints, double, std::string> value;
};

using Attributes = std::vector<Attribute>;

/// Throws the UnsupportedError for something in a file that only a later release can have written.
[[noreturn]] void refuse_newer(std::string_view what);

/// Between a dtype and its code in files.
int64_t code_of(DType dtype);
DType dtype_of(int64_t code);
/// Throws unless these are the sizes of a shape, with -1 for a dynamic one.
Shape checked_shape(std::span<const int64_t> sizes);

/// Moves an op's members to a list of attributes, or the other way, so that one description of an op serves
/// both. A member with no attribute is left as it is.
class Exchange {
 public:
  enum Direction : uint8_t {
    save,
    load,
    list,  // Like `save`, but a choice gives all its names, and an optional member is not left out.
  };

  /// Saving adds to `attributes`, and loading takes from them those that it knows.
  Exchange(Direction direction, Attributes& attributes) : direction_(direction), attributes_(attributes) {}

  /// `names` are the members' own, with ", " between them.
  template <class... Members>
  void members(std::string_view names, Members&... each) {
    const size_t outer = name_.size();
    ((enter(outer, names), exchange(*this, each)), ...);
    name_.resize(outer);
  }

  /// An enumeration, which is stored by name. `names` are those of `values`, with ", " between them.
  template <class Enum>
  void choice(std::string_view names, std::initializer_list<Enum> values, Enum& value) {
    size_t index = 0;
    while (index < values.size() && values.begin()[index] != value) ++index;
    value = values.begin()[choose(names, index)];
  }

  /// The member that is in turn. Returns whether it was loaded.
  template <class T>
  bool value(T& member);

  Direction direction() const { return direction_; }
  const std::string& name() const { return name_; }

 private:
  void enter(size_t outer, std::string_view& names);
  size_t choose(std::string_view names, size_t index);

  Direction direction_;
  Attributes& attributes_;
  std::string name_;
};

// One for each type of member. The op table has those for enumerations and for structs.
void exchange(Exchange& e, bool& member);
void exchange(Exchange& e, int32_t& member);
void exchange(Exchange& e, int64_t& member);
void exchange(Exchange& e, uint64_t& member);
void exchange(Exchange& e, float& member);
void exchange(Exchange& e, double& member);
void exchange(Exchange& e, std::optional<float>& member);
void exchange(Exchange& e, std::string& member);
void exchange(Exchange& e, Ints& member);
void exchange(Exchange& e, DType& member);
/// Five integers for each axis: stride, dilation, before, after and same.
void exchange(Exchange& e, Window& member);
void exchange(Exchange& e, Stepping& member);
/// For each type: its dtype, its rank and its sizes.
void exchange(Exchange& e, Types& member);

}  // namespace sampan::formats::native
