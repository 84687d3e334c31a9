#include "optimize/study.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/math/elementwise.h"
#include "runtime/inputs.h"

namespace sampan::optimize {
namespace {

// Ranges gain from every sample, since they hang on rare values. A channel's importance is needed only
// roughly.
constexpr size_t samples_for_ranges = 512, samples_for_importance = 16;

std::vector<int> values_of(const std::vector<Site>& sites) {
  std::vector<int> values;
  for (const Site& site : sites) values.push_back(site.value);
  return values;
}

double square(double x) { return x * x; }

/// The mean of rows, none of which counts for more than three times the upper quartile of their sums. A
/// sample on the brink of another answer has gradients so steep that its one draw of noise would decide all.
std::vector<double> tempered_mean(const std::vector<std::vector<double>>& rows) {
  std::vector<double> sums, mean(rows[0].size());
  for (const std::vector<double>& row : rows) {
    sums.push_back(std::accumulate(row.begin(), row.end(), 0.0,
                                   [](double sum, double x) { return std::isfinite(x) ? sum + x : sum; }));
  }
  std::vector<double> sorted = sums;
  std::ranges::sort(sorted);
  const double most = 3 * sorted[sorted.size() * 3 / 4];
  for (size_t r = 0; r < rows.size(); ++r) {
    const double weight = (sums[r] > most ? most / sums[r] : 1) / static_cast<double>(rows.size());
    for (size_t i = 0; i < mean.size(); ++i) mean[i] += weight * rows[r][i];
  }
  return mean;
}

}  // namespace

Study::Study(const Network& network, const std::vector<Layer>& layers, std::vector<Site>& sites,
             const Samples& samples, const Progress& progress, Context& context)
    : network_(network),
      layers_(layers),
      sites_(sites),
      samples_(samples),
      progress_(progress),
      context_(context),
      tracer_(*network.graph, values_of(sites), context),
      site_of_(network.graph->value_count(), -1),
      layer_at_(network.graph->nodes().size(), -1),
      flops_(layer_at_.size()),
      elements_(site_of_.size()),
      extremes_(sites.size()),
      site_harms_(sites.size()),
      weight_harms_(layers.size()) {
  for (int s = 0; s < std::ssize(sites); ++s) site_of_[sites[s].value] = s;
  for (int i = 0; i < std::ssize(layers); ++i) layer_at_[layers[i].node] = i;
}

size_t Study::pass(std::string_view stage, size_t most, FunctionRef<void(const Sample&)> use) const {
  return for_each_sample(samples_, network_.inputs, most, progress_, stage, use);
}

std::vector<Tensor> Study::arguments(const Sample& sample) const {
  return bind_inputs(network_.inputs, sample, context_);
}

bool Study::reads_int8(int node, int site) const {
  return site >= 0 && (sites_[site].is_shared || layer_at_[node] >= 0);
}

void Study::survey() {
  const Graph& graph = *network_.graph;
  for (const Layer& layer : layers_) moments_.emplace_back(layer);
  // The rows of a layer's input to take from each sample: some 4,096 in all give steady covariances.
  const int64_t rows = std::clamp<int64_t>(4096 / std::ssize(samples_.names), 64, 512);
  const auto see_value = [&](int id, Value value) {
    elements_[id] += static_cast<double>(value.shape().count());
    const int site = site_of_[id];
    if (site >= 0 && sites_[site].sources.empty()) extremes_[site].add(elements_of(value));
    for (Judged& judged : tracer_.judged()) {
      if (judged.id == id) judged.energy += energy_of(judged.compared(value));
    }
  };
  const auto see_node = [&](int n, const Values& inputs, const Values& outputs) {
    std::vector<const Type*> in;
    Types out;
    for (const Value& input : inputs) in.push_back(input ? &input.type() : &graph.type(-1));
    for (const Value& output : outputs) out.push_back(output.type());
    flops_[n] += graph.nodes()[n].op.flops(Inputs(in), out);
    if (layer_at_[n] >= 0 && out[0].shape.count() > 0)
      moments_[layer_at_[n]].add(elements_of(inputs[0]), rows, context_);
    // A layer's result is that of the next node, which adds its bias.
    if (n > 0 && layer_at_[n - 1] >= 0) weight_harms_[layer_at_[n - 1]].local.whole += energy_of(outputs[0]);
  };
  surveyed_ = pass("finding ranges", samples_for_ranges, [&](const Sample& sample) {
    const std::vector<Tensor> bound = arguments(sample);
    saw_only_blanks_ = saw_only_blanks_ && is_blank(sample);
    try {
      tracer_.forward(bound, see_value, see_node);
    } catch (const InputError& error) {
      fail("{}{}", error.what(), undeclared_sizes(network_.inputs, sample));
    }
  });
  require(surveyed_ > 0, "there is no sample to calibrate on");
  for (Judged& judged : tracer_.judged()) judged.energy /= static_cast<double>(surveyed_);
  for (Harm& harm : weight_harms_) harm.local.whole /= static_cast<double>(surveyed_);
}

void Study::choose_divisors() {
  for (size_t s = 0; s < sites_.size(); ++s) sites_[s].grid.steps = extremes_[s].divisors();
}

void Study::choose_grids() {
  pass("weighing channels", samples_for_importance, [&](const Sample& sample) {
    tracer_.backward(arguments(sample), [&](const Tracer::Back& back) {
      for (size_t i = 0; i < back.inputs.size(); ++i) {
        if (!back.input_gradients[i]) continue;
        const int site = site_of_[network_.graph->nodes()[back.node].inputs[i]];
        if (reads_int8(back.node, site)) extremes_[site].add_gradient(elements_of(back.input_gradients[i]));
      }
    });
  });
  for (size_t s = 0; s < sites_.size(); ++s) {
    Site& site = sites_[s];
    site.stays_float = site.sources.empty() && !extremes_[s].is_enough();
    if (site.sources.empty() && !site.stays_float) site.grid = extremes_[s].grid(site.needs_zero);
    for (const int source : site.sources) {
      const Grid& part = sites_[source].grid;
      site.stays_float |= sites_[source].stays_float;
      site.grid.steps.insert(site.grid.steps.end(), part.steps.begin(), part.steps.end());
      site.grid.zeros.insert(site.grid.zeros.end(), part.zeros.begin(), part.zeros.end());
    }
    if (site.stays_float) site.grid = {};
  }
}

void Study::weigh(const std::vector<Rounded>& weights) {
  // How far each site's error moves the outputs in this sample, and then each layer's weights' error.
  std::vector<double> moves(sites_.size() + layers_.size());
  const auto see = [&](const Tracer::Back& back) {
    const Node& node = network_.graph->nodes()[back.node];
    // The error in a source counts where its numbers arrive.
    const int made = site_of_[node.outputs[0]];
    if (made >= 0 && !sites_[made].sources.empty()) return;
    for (size_t i = 0; i < back.inputs.size(); ++i) {
      const int site = back.input_gradients[i] ? site_of_[node.inputs[i]] : -1;
      if (!reads_int8(back.node, site) || sites_[site].stays_float) continue;
      const Value x = back.inputs[i], error = sites_[site].restored(x) - x;
      moves[site] += dot(elements_of(back.input_gradients[i]), elements_of(error));
      site_harms_[site].local.error += energy_of(error);
      site_harms_[site].local.whole += energy_of(x);
    }
    if (const int i = layer_at_[back.node]; i >= 0) {
      const Value x = back.inputs[0];
      const Value error = apply_op(node.op, {x, x.builder->constant(weights[i].error)}) +
                          x.builder->constant(floats_tensor(weights[i].correction));
      moves[sites_.size() + i] = dot(elements_of(back.output_gradient), elements_of(error));
      weight_harms_[i].local.error += energy_of(error);
    }
  };
  std::vector<std::vector<double>> squares;
  pass("measuring errors", samples_for_errors, [&](const Sample& sample) {
    tracer_.backward(arguments(sample), see);
    std::ranges::transform(moves, std::back_inserter(squares.emplace_back()), square);
    std::ranges::fill(moves, 0);
  });
  require(!squares.empty(), "there is no sample to calibrate on");
  const std::vector<double> effects = tempered_mean(squares);
  for (size_t s = 0; s < sites_.size(); ++s) site_harms_[s].effect = effects[s];
  for (size_t i = 0; i < layers_.size(); ++i) {
    weight_harms_[i].effect = effects[sites_.size() + i];
    weight_harms_[i].local.error /= static_cast<double>(squares.size());
  }
}

double Study::error_after(Change change) {
  return check(network_, tracer_.judged(), change, samples_, progress_, context_).error;
}

}  // namespace sampan::optimize
