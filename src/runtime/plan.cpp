#include "runtime/plan.h"

#include <algorithm>

#include "graph/control.h"
#include "graph/propagate.h"
#include "ops/tensor/views.h"
#include "runtime/arena.h"

namespace sampan {
namespace {

using Place = Plan::Place;
using Step = Plan::Step;

/// A tensor with no data. Its address is 0, so the address of a view of it is that view's offset.
Tensor placeholder(const Type& type) { return Tensor::borrow(type.dtype, type.shape, nullptr); }

/// Goes through the nodes once, working out each one's sizes and step; then lays out the arena.
class Planner {
 public:
  Planner(const Graph& graph, std::vector<Shape> input_shapes, int threads)
      : graph_(graph),
        types_(graph.value_count()),
        last_node_(graph.value_count(), -1),
        must_be_dense_(graph.value_count()) {
    plan_.input_shapes = std::move(input_shapes);
    plan_.threads = threads;
    plan_.places.resize(graph.value_count());
    plan_.steps.reserve(graph.nodes().size());
    for (size_t i = 0; i < graph.parameters().size(); ++i) {
      const int id = graph.parameters()[i];
      types_[id] = {graph.type(id).dtype, plan_.input_shapes[i]};
      plan_.places[id].tensor = placeholder(types_[id]);
    }
    for (int n = 0; n < std::ssize(graph.nodes()); ++n) {
      for (const int id : graph.nodes()[n].inputs) {
        if (id < 0) continue;
        last_node_[id] = n;
        if (!reads_strides(graph.nodes()[n].op)) must_be_dense_[id] = true;
      }
    }
    for (const int id : graph.results()) last_node_[id] = INT32_MAX;
  }

  Plan finish() && {
    for (int n = 0; n < std::ssize(graph_.nodes()); ++n) {
      try {
        add(n);
      } catch (...) {
        rethrow_at(graph_.nodes()[n].origin, Phase::run);
      }
    }
    close_layers();
    find_lifetimes();
    lay_out_arena();
    return std::move(plan_);
  }

 private:
  const Type& type_of(int id) const {
    return id < 0 || graph_.is_constant(id) ? graph_.type(id) : types_[id];
  }

  void add(int n) {
    const Node& node = graph_.nodes()[n];
    inputs_.clear();
    bool is_late = false;
    for (const int id : node.inputs) {
      inputs_.push_back(&type_of(id));
      is_late |= id >= 0 && plan_.places[id].kind == Place::late;
    }
    Types outputs;
    if (!is_late) outputs = propagate(node.op, inputs_);
    is_late |= !blocks_of(node.op).empty() ||
               !std::all_of(outputs.begin(), outputs.end(), [](const Type& type) { return type.is_sized(); });
    // A view's bounds may be unknown though its size is not.
    for (size_t i = 1; node.op.can_view() && i < inputs_.size(); ++i)
      is_late |= inputs_[i]->present && !inputs_[i]->value.defined();
    if (is_late) {
      for (const int id : node.outputs) plan_.places[id].kind = Place::late;
      return push({Step::late, n});
    }

    const bool is_known = std::all_of(outputs.begin(), outputs.end(), [](const Type& type) {
      return type.value.defined() || type.shape.count() == 0;
    });
    const double flops = node.op.flops(Inputs(inputs_), outputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      Type& type = types_[node.outputs[i]] = std::move(outputs[i]);
      if (is_known) type.value = type.value.defined() ? type.value.dense() : Tensor(type.dtype, type.shape);
      plan_.places[node.outputs[i]] = {.kind = is_known ? Place::known : Place::arena,
                                       .tensor = is_known ? type.value : placeholder(type)};
    }
    if (is_known) return;
    if (node.op.can_view()) return add_view(n);
    const auto* layer = node.op.as<fused::Layer>();
    const Shape& shape = types_[node.outputs[0]].shape;
    if (!layer || !fused::Station::can_take(*layer, Inputs(inputs_), shape))
      return push({.node = n, .flops = flops});
    stations_.emplace_back(*layer, Inputs(inputs_), node.inputs, shape, node.outputs[0]);
    layers_.push_back({.node = n, .flops = flops});
  }

  void add_view(int n) {
    const Node& node = graph_.nodes()[n];
    const int from = node.inputs[0], to = node.outputs[0];
    Type source = *inputs_[0];
    source.value = plan_.places[from].kind == Place::view ? plan_.places[from].tensor : placeholder(source);
    inputs_[0] = &source;
    const Tensor view = node.op.view(Inputs(inputs_));
    const auto offset = reinterpret_cast<intptr_t>(view.raw()) / static_cast<intptr_t>(size_of(view.dtype()));
    Place place{Place::view, from, offset, source.value.strided(view.shape(), view.strides())};
    if (must_be_dense_[to] && !is_row_major(view)) return push({Step::copy, n, std::move(place)});
    if (must_be_dense_[to]) place.tensor = placeholder(types_[to]);
    plan_.places[to] = std::move(place);
    push({Step::alias, n});
  }

  void push(Step step) {
    close_layers();
    plan_.steps.push_back(std::move(step));
  }

  /// Turns the layers since the last other step into bands.
  void close_layers() {
    if (layers_.empty()) return;
    for (size_t i = 0; i < layers_.size(); ++i) {
      const int last = last_node_[stations_[i].output];
      const auto reader = std::lower_bound(layers_.begin(), layers_.end(), last,
                                           [](const Step& step, int n) { return step.node < n; });
      if (reader != layers_.end() && reader->node == last)
        stations_[i].last_reader = reader - layers_.begin();
    }
    auto layer = layers_.begin();
    for (fused::Band& band : fused::form_bands(std::move(stations_), plan_.threads)) {
      Step step{.kind = Step::band, .band_index = static_cast<int>(plan_.bands.size())};
      for (size_t i = 0; i < band.stations().size(); ++i, ++layer) {
        if (!band.keeps(i)) plan_.places[band.stations()[i].output].kind = Place::ring;
        step.nodes.push_back(step.node = layer->node);
        step.flops += layer->flops;
      }
      plan_.bands.push_back(std::move(band));
      plan_.steps.push_back(std::move(step));
    }
    stations_.clear();
    layers_.clear();
  }

  template <class F>
  void for_nodes(const Step& step, const F& f) const {
    if (step.kind != Step::band) return f(graph_.nodes()[step.node]);
    for (const int n : step.nodes) f(graph_.nodes()[n]);
  }

  /// Finds the step after which each value is released, and moves the results out of the arena.
  void find_lifetimes() {
    // A value's memory is needed for as long as any view of it is.
    std::vector<int> owner(graph_.value_count());
    std::vector<size_t> last_step(graph_.value_count());
    for (int id = 0; id < graph_.value_count(); ++id) owner[id] = id;
    for (size_t s = 0; s < plan_.steps.size(); ++s) {
      const Step& step = plan_.steps[s];
      for_nodes(step, [&](const Node& node) {
        const bool may_alias = step.kind == Step::alias || (step.kind == Step::late && node.op.can_view());
        if (may_alias) owner[node.outputs[0]] = owner[node.inputs[0]];
        for (const int id : node.outputs) last_step[id] = s;
        for (const int id : node.inputs) {
          if (id >= 0) last_step[id] = last_step[owner[id]] = s;
        }
      });
    }
    for (const int id : graph_.results()) {
      Place& place = plan_.places[owner[id]];
      if (place.kind == Place::arena) place.kind = Place::heap;
      last_step[id] = last_step[owner[id]] = SIZE_MAX;
    }
    for (int id = 0; id < graph_.value_count(); ++id) {
      const Place::Kind kind = plan_.places[id].kind;
      if (last_step[id] != SIZE_MAX && (kind == Place::arena || kind == Place::late || kind == Place::view)) {
        plan_.steps[last_step[id]].releases.push_back(id);
      }
    }
  }

  void lay_out_arena() {
    ArenaLayout arena;
    for (const Step& step : plan_.steps) {
      for_nodes(step, [&](const Node& node) {
        for (const int id : node.outputs) {
          Place& place = plan_.places[id];
          if (place.kind == Place::arena)
            place.offset = arena.take(static_cast<int64_t>(place.tensor.bytes()));
        }
      });
      for (const int id : step.releases) {
        if (plan_.places[id].kind == Place::arena) arena.give_back(plan_.places[id].offset);
      }
    }
    plan_.arena_bytes = arena.bytes();
  }

  const Graph& graph_;
  Plan plan_;
  /// These three are by value id. The last node to read a result is past all nodes.
  Types types_;
  std::vector<int> last_node_;
  std::vector<bool> must_be_dense_;
  /// The current node's.
  std::vector<const Type*> inputs_;
  /// The run of layers that is still open, and a step for each.
  std::vector<fused::Station> stations_;
  std::vector<Step> layers_;
};

}  // namespace

bool reads_strides(const Op& op) {
  return op.takes_strides() || (op.can_view() && !op.as<Reshape>() && !op.as<Flatten>());
}

Plan make_plan(const Graph& graph, std::vector<Shape> input_shapes, int threads) {
  return Planner(graph, std::move(input_shapes), threads).finish();
}

}  // namespace sampan
