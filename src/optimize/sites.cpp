#include "optimize/sites.h"

#include <algorithm>
#include <map>

#include "ops/math/elementwise.h"
#include "ops/math/quantize.h"
#include "ops/math/reduce.h"
#include "ops/nn/pool.h"
#include "ops/nn/resize.h"
#include "ops/tensor/assemble.h"
#include "passes/steps.h"

namespace sampan::optimize {
namespace {

/// The maps whose numbers a node only picks from or moves about, each within its channel.
std::vector<int> moved_by(const Graph& graph, const Node& node) {
  if (graph.type(node.outputs[0]).rank() != 4) return {};
  const auto* pool = node.op.as<Pool>();
  const auto* resize = node.op.as<Resize>();
  const auto* join = node.op.as<Concat>();
  std::vector<int> maps;
  if ((pool && pool->kind == Pool::max) || (resize && resize->mode == Resize::nearest))
    maps = {node.inputs[0]};
  if (join && join->axis == 3) maps = node.inputs;
  return std::ranges::any_of(maps, [&](int id) { return graph.is_constant(id); }) ? std::vector<int>() : maps;
}

bool reads_int8_well(const Op& op) {
  return op.as<Binary>() || op.as<Reduce>() || op.as<Pool>() || op.as<AdaptivePool>() || op.as<Resize>() ||
         op.as<Concat>() || op.as<ShapeOf>();
}

class Search {
 public:
  Search(const Graph& graph, const std::vector<Layer>& layers)
      : graph_(graph), layers_(layers), readers_(readers_in(graph)) {
    for (int i = 0; i < std::ssize(layers); ++i) found_[layers[i].input].layers.push_back(i);
  }

  /// The ends of layers' chains of elementwise steps that go on to other layers by way of a sum, a gate or a
  /// pool.
  void add_maps_between() {
    std::vector<bool> leads_on(graph_.value_count());
    for (const Layer& layer : layers_) leads_on[layer.input] = layer.conv != nullptr;
    for (auto node = graph_.nodes().rbegin(); node != graph_.nodes().rend(); ++node) {
      if (node->op.as<ShapeOf>() || !leads_on[node->outputs[0]]) continue;
      for (const int id : node->inputs) {
        if (id >= 0) leads_on[id] = true;
      }
    }
    const passes::Rewriter rewriter(graph_, nullptr);
    passes::Tails tails(rewriter);
    for (const Layer& layer : layers_) {
      const int end = tails.after(layer.node).output;
      const auto is_suited = [&](int n) { return n >= 0 && reads_int8_well(graph_.nodes()[n].op); };
      if (!layer.conv || found_.contains(end) || !leads_on[end] || graph_.type(end).shape.count(1, 3) == 1 ||
          !std::ranges::all_of(readers_[end], is_suited))
        continue;
      found_[end].follows = layer.input;
    }
  }

  void add_sources() {
    for (auto node = graph_.nodes().rbegin(); node != graph_.nodes().rend(); ++node) {
      const auto site = found_.find(node->outputs[0]);
      if (site == found_.end()) continue;
      site->second.sources = moved_by(graph_, *node);
      for (const int id : site->second.sources) found_.try_emplace(id);
    }
  }

  /// Until now, sites have named each other by their values.
  std::vector<Site> finish(bool calibrated) && {
    std::vector<Site> sites;
    std::vector<int> index(graph_.value_count(), -1);
    for (auto& [id, site] : found_) {
      const auto is_conv = [&](int i) { return layers_[i].conv != nullptr; };
      const auto needs_zero = [&](int i) { return layers_[i].reads_padding() || layers_[i].is_depthwise(); };
      site.value = id;
      site.is_per_row = !calibrated;
      site.is_shared = calibrated && std::ranges::count(readers_[id], -1) == 0 &&
                       (site.layers.empty() || std::ranges::any_of(site.layers, is_conv));
      site.needs_zero =
          readers_[id].size() > site.layers.size() || std::ranges::any_of(site.layers, needs_zero);
      site.needs_zero |= !ends_in_bias(id);
      for (int& source : site.sources) source = index[source];
      if (site.follows >= 0) site.follows = index[site.follows];
      index[id] = static_cast<int>(sites.size());
      sites.push_back(std::move(site));
    }
    return sites;
  }

 private:
  bool ends_in_bias(int id) const {
    const Node* node = graph_.producer(id) < 0 ? nullptr : &graph_.nodes()[graph_.producer(id)];
    return node &&
           std::ranges::count(layers_, node->inputs.size() == 2 ? node->inputs[1] : -1, &Layer::bias) > 0;
  }

  const Graph& graph_;
  const std::vector<Layer>& layers_;
  std::vector<std::vector<int>> readers_;
  std::map<int, Site> found_;
};

Value floats(Value beside, const std::vector<float>& numbers) {
  return beside.builder->constant(floats_tensor(numbers));
}

Value factors(Value beside, const Grid& grid) {
  std::vector<float> inverses = grid.steps;
  for (float& inverse : inverses) inverse = 1 / inverse;
  return floats(beside, inverses);
}

Value quantized(Value x, const Grid& grid) {
  return apply_op(Quantize{x.rank() - 1}, {x, factors(x, grid), floats(x, grid.zeros)});
}

/// In units of the grid's steps.
Value rounded_rows(Value x, const Grid& grid) {
  const Values rows = apply_all(QuantizeRows{}, {grid.steps.empty() ? x : x * factors(x, grid)});
  return cast(rows[0], DType::f32) * rows[1];
}

Value dequantized(Value q, const Grid& grid) {
  return apply_op(Dequantize{q.rank() - 1}, {q, floats(q, grid.steps), floats(q, grid.zeros)});
}

/// A site's value in the new graph. The forms that nothing reads are dropped at the end.
struct Forms {
  const Site* site = nullptr;
  Value integers{}, restored{};
  /// For layers whose weights hold the steps: less the zeros, unless their biases hold those.
  Value levels{};

  static Forms of(const Site& site, Value x) {
    if (site.is_per_row) return {.site = &site, .levels = rounded_rows(x, site.grid)};
    Grid grid = site.grid;
    if (!site.needs_zero) {
      // The kernels take only zeros that are levels. As a shift, any other joins the bias before it.
      std::vector<float> shifts(grid.zeros.size());
      for (size_t c = 0; c < shifts.size(); ++c)
        shifts[c] = std::exchange(grid.zeros[c], 0.f) * grid.steps[c];
      x = x + floats(x, shifts);
    }
    const Value q = quantized(x, grid), one = q.builder->scalar(DType::f32, 1);
    return {&site, q, dequantized(q, grid),
            apply_op(Dequantize{q.rank() - 1}, {q, one, floats(q, grid.zeros)})};
  }
};

std::vector<float> bias_for(const Graph& graph, const Layer& layer, const Site& site,
                            const Rounded& weights) {
  std::vector<float> bias = to_floats(graph.type(layer.bias).value);
  const Tensor rows = layer.by_output(weights.integers).dense();
  const int64_t terms = layer.terms(), taps = layer.taps(), in_group = layer.outputs() / layer.groups();
  for (int64_t o = 0; o < layer.outputs(); ++o) {
    const int8_t* row = rows.data<int8_t>() + o * terms;
    double at_zero = 0;
    for (int64_t k = 0; k < terms && !site.needs_zero && !site.grid.zeros.empty(); ++k)
      at_zero += row[k] * double{site.grid.zeros[(o / in_group * terms + k) / taps]};
    bias[o] += static_cast<float>(weights.correction[o] - at_zero * weights.steps[o]);
  }
  return bias;
}

}  // namespace

Value Site::restored(Value x) const {
  if (!is_per_row) return dequantized(quantized(x, grid), grid);
  return grid.steps.empty() ? rounded_rows(x, grid) : rounded_rows(x, grid) * floats(x, grid.steps);
}

std::vector<Site> find_sites(const Graph& graph, const std::vector<Layer>& layers, bool calibrated) {
  Search search(graph, layers);
  if (calibrated) {
    search.add_maps_between();
    search.add_sources();
  }
  return std::move(search).finish(calibrated);
}

std::vector<bool> sites_in_use(const std::vector<Site>& sites) {
  std::vector<bool> used(sites.size());
  for (size_t s = sites.size(); s-- > 0;) {
    const Site& site = sites[s];
    const bool is_between = site.follows >= 0 && !sites[site.follows].stays_float;
    used[s] = !site.stays_float && (used[s] || is_between || !site.layers.empty());
    for (const int source : site.sources) used[source] = used[source] || used[s];
  }
  return used;
}

passes::GraphPointer with_int8(const Graph& graph, const std::vector<Layer>& layers,
                               const std::vector<Site>& sites, const std::vector<Rounded>& weights) {
  std::vector<Forms> forms(graph.value_count());
  std::vector<int> layer_at(graph.nodes().size(), -1);
  const std::vector<bool> used = sites_in_use(sites);
  for (size_t s = 0; s < sites.size(); ++s) {
    if (!used[s]) continue;
    forms[sites[s].value].site = &sites[s];
    for (const int i : sites[s].layers) layer_at[layers[i].node] = i;
  }
  passes::Rewriter rewriter(graph, nullptr);
  const auto make_forms = [&](int id) {
    if (forms[id].site) forms[id] = Forms::of(*forms[id].site, rewriter(id));
  };
  std::ranges::for_each(graph.parameters(), make_forms);
  const passes::GraphPointer result = rewriter.finish([&](size_t n, const Node& node) {
    Values inputs = rewriter(node.inputs);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Forms* form = inputs[i] ? &forms[node.inputs[i]] : nullptr;
      if (form && form->site && form->site->is_shared)
        inputs[i] = node.op.as<ShapeOf>() ? form->integers : form->restored;
    }
    if (const int i = layer_at[n]; i >= 0) {
      const Layer& layer = layers[i];
      const Forms& form = forms[layer.input];
      const Value filter = rewriter.to().constant(weights[i].integers);
      inputs = {layer.is_depthwise() ? form.restored : form.levels,
                apply_op(Dequantize{layer.output_axis()}, {filter, floats(filter, weights[i].steps)})};
      rewriter.replace(layer.bias, floats(filter, bias_for(graph, layer, *form.site, weights[i])));
    }
    rewriter.replace(node, rewriter.to().apply(node.op, inputs));
    std::ranges::for_each(node.outputs, make_forms);
  });
  return passes::rewrite(*result, {}, nullptr);
}

}  // namespace sampan::optimize
