#include "formats/import/binding.h"

#include <algorithm>
#include <cmath>

#include "ops/math/elementwise.h"
#include "ops/tensor/array.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

/// Paddle's exporter fills a variable that Python has not defined yet with one of these numbers.
bool is_undefined_mark(const Type& type) {
  if (!is_float(type.dtype) || !type.value.defined() || type.shape.count() != 1) return false;
  const double value = *type.scalar();
  return std::abs(value / 1.77113e27 - 1) < 1e-6 || value == 1.77113e279;
}

/// How much a binding tells of its variable's type, from least to most.
enum class Presence : uint8_t { unset, undefined_mark, empty_list, value };

Presence presence(const Binding& binding) {
  if (binding.values.empty()) return binding.kind == Binding::unset ? Presence::unset : Presence::empty_list;
  const bool is_mark = binding.kind == Binding::tensor && is_undefined_mark(binding.values[0].type());
  return is_mark ? Presence::undefined_mark : Presence::value;
}

/// Zeros with the sizes of `type`, and none along a dynamic axis. Keeping the sizes keeps them known.
Value zeros_for(Graph& graph, const Type& type) {
  Ints sizes;
  for (const int64_t size : type.shape) sizes.push_back(std::max<int64_t>(size, 0));
  return expand(graph.scalar(type.dtype, 0), graph.ints(sizes));
}

Binding stand_in(Graph& graph, const Binding& other) {
  if (other.values.empty()) return other;
  if (other.kind == Binding::array) {
    return empty_array(graph, other.values[0].dtype(), static_cast<int>(other.values[1].shape()[1]));
  }
  Binding binding = Binding::of(zeros_for(graph, other.values[0].type()));
  binding.lod.assign(other.lod.size(), graph.ints({}));
  return binding;
}

/// Of two tensors whose types differ, the one that stands lower is converted. Lowest is a known number, then
/// any single number; between equals, the lower rank and then the narrower dtype.
auto standing(const Type& type) {
  const int64_t count = type.shape.count();
  const int substance = count != 0 && count != 1 ? 2 : type.value.defined() ? 0 : 1;
  return std::tuple(substance, type.rank(), type.dtype);
}

void conform_tensors(Value& a, Value& b) {
  if (a.dtype() == b.dtype() && a.rank() == b.rank()) return;
  const bool a_gives_way = standing(a.type()) < standing(b.type());
  Value& lesser = a_gives_way ? a : b;
  const Type& wanted = (a_gives_way ? b : a).type();
  const int64_t count = lesser.shape().count();
  const bool widens = lesser.rank() == wanted.rank() && is_float(lesser.dtype()) == is_float(wanted.dtype);
  require<UnsupportedError>(count == 1 || (count == 0 && wanted.rank() > 0) || widens,
                            "a variable is {} on one path and {} on another", a.type(), b.type());
  lesser = cast(lesser, wanted.dtype);
  if (lesser.rank() != wanted.rank()) lesser = reshape(lesser, Ints(wanted.rank(), count));
}

}  // namespace

Values Binding::parts() const {
  Values all = values;
  all.insert(all.end(), lod.begin(), lod.end());
  return all;
}

Binding Binding::with_parts(std::span<const Value>& parts) const {
  Binding binding = *this;
  for (Values* group : {&binding.values, &binding.lod}) {
    std::ranges::copy(parts.first(group->size()), group->begin());
    parts = parts.subspan(group->size());
  }
  return binding;
}

Binding Binding::captured_by(Graph& graph) const {
  Binding binding = *this;
  for (Value& value : binding.values) value = graph.capture(value);
  for (Value& level : binding.lod) level = graph.capture(level);
  return binding;
}

Binding empty_array(Builder& graph, DType dtype, int item_rank) {
  return {Binding::array,
          {graph.constant(Tensor(dtype, {0})), graph.constant(Tensor(DType::i64, {0, item_rank}))}};
}

Value as_item(Value item, int rank) { return item.rank() + rank == 1 ? reshape(item, Ints(rank, 1)) : item; }

Binding packed(const Binding& binding) {
  if (binding.kind != Binding::list || binding.values.empty()) return binding;
  const Value first = binding.values[0];
  Binding array = empty_array(*first.builder, first.dtype(), first.rank());
  for (int64_t index = 0; const Value item : binding.values) {
    array.values = apply_all(ArrayWrite{}, {array.values[0], array.values[1], as_item(item, first.rank()),
                                            item.builder->ints({index++})});
  }
  return array;
}

void conform(Graph& graph_a, Binding& a, Graph& graph_b, Binding& b) {
  a = packed(a);
  b = packed(b);
  if (presence(a) < presence(b)) {
    a = stand_in(graph_a, b);
  } else if (presence(b) < presence(a)) {
    b = stand_in(graph_b, a);
  } else if (!a.values.empty()) {
    require<UnsupportedError>(a.kind == b.kind, "a variable is a tensor on one path and an array on another");
    if (a.kind == Binding::tensor) {
      conform_tensors(a.values[0], b.values[0]);
    } else {
      require<UnsupportedError>(
          a.values[0].dtype() == b.values[0].dtype() && a.values[1].shape()[1] == b.values[1].shape()[1],
          "a tensor array holds another dtype or rank on one path than on another");
    }
    const size_t levels = std::max(a.lod.size(), b.lod.size());
    if (a.lod.size() < levels) a.lod.resize(levels, graph_a.ints({}));
    if (b.lod.size() < levels) b.lod.resize(levels, graph_b.ints({}));
  }
}

}  // namespace sampan::formats
