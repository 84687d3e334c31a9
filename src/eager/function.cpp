#include "eager/function.h"

#include <algorithm>

#include "eager/functions/tables.h"

namespace sampan::eager {

Ints Argument::each_of(size_t count, std::string_view what) const {
  if (ints.size() == 1) return Ints(count, ints[0]);
  require(ints.size() == count, "'{}' must be one number or {}, not {}", what, count, ints);
  return ints;
}

int Argument::choice(std::string_view what, std::initializer_list<std::string_view> choices) const {
  const auto* found = std::ranges::find(choices, word);
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  std::string all;
  for (const std::string_view each : choices) all.append(all.empty() ? "" : ", ").append(each);
  fail("'{}' must be one of {}, not '{}'", what, all, word);
}

Value Argument::operand_as(DType wanted) const {
  const bool is_rounded = is_number && value.dtype() == DType::f32;
  return cast(is_rounded ? value.builder->scalar(DType::f64, number) : value, wanted);
}

void Arguments::overwrite(Value target, Value value) const {
  assign(session_.settings(), detached(session_.leave(target)), detached(session_.leave(value)));
}

std::vector<const Function*> all_functions() {
  std::vector<const Function*> all;
  for (const Functions table :
       {math_functions(), shape_functions(), convolution_functions(), layer_functions(), pool_functions(),
        image_functions(), activation_functions(), selection_functions(), statistic_functions(),
        series_functions(), loss_functions(), training_functions(), optimizer_functions()}) {
    for (const Function& function : table) all.push_back(&function);
  }
  return all;
}

void promote(Value& x, Value& y) {
  const DType a = x.dtype(), b = y.dtype();
  if (a == b) return;
  DType common = std::max(a, b);
  if (is_float(a) && is_float(b) && (x.rank() == 0) != (y.rank() == 0)) {
    common = x.rank() == 0 ? b : a;
  } else if (size_of(a) == size_of(b) && std::min(a, b) != DType::boolean && is_float(a) == is_float(b)) {
    common = is_float(a) ? DType::f32 : DType::i16;  // Neither holds all of the other's values.
  }
  x = cast(x, common);
  y = cast(y, common);
}

Value arithmetic(Binary::Kind kind, Value x, Value y) {
  promote(x, y);
  if (kind == Binary::divide && !is_float(x.dtype())) x = cast(x, DType::f32), y = cast(y, DType::f32);
  return apply_op(binary_op(kind), {x, y});
}

}  // namespace sampan::eager
