#include "optimize/int8.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "optimize/recurrences.h"
#include "optimize/shrink.h"
#include "optimize/study.h"

namespace sampan::optimize {
namespace {

/// With no tolerance given, an error in the outputs below this is not worth any speed.
constexpr double good_enough = 0.015;
/// A site that alone gives the outputs such an error always stays float.
constexpr double ruinous = 0.1;
/// A site stands out if its share of the error is this many times its share of the gain. Made-up inputs are
/// trusted only with sites that are far worse than the rest.
constexpr double stands_out_on_samples = 2.5, stands_out_on_made_up = 10;
/// Moving a number to or from memory takes about as long as this many flops.
constexpr double flops_per_move = 16;

/// The sites to keep in float, given each one's squared error in the outputs and the time that int8 saves
/// there. They are taken in the order of error for gain, until the rest are within the tolerance. With none
/// given, each must also stand out, and the more so the more speed is gone already: where all err alike,
/// float would cost much for little.
std::vector<size_t> those_that_hurt(const std::vector<double>& effects, const std::vector<double>& gains,
                                    std::optional<double> tolerance, double stands_out) {
  std::vector<size_t> order(effects.size()), hurting;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t s) { return effects[s] / gains[s]; });
  const double all_gains = std::accumulate(gains.begin(), gains.end(), 0.0);
  double left = std::accumulate(effects.begin(), effects.end(), 0.0), lost = 0;
  for (const size_t s : order) {
    if (effects[s] == 0 || std::sqrt(left) <= tolerance.value_or(good_enough)) break;
    const double share = gains[s] / all_gains;
    const bool is_ordinary = effects[s] / left < (stands_out + 10 * lost) * share;
    if (!tolerance && is_ordinary && std::sqrt(effects[s]) < ruinous) continue;
    hurting.push_back(s);
    left -= effects[s];
    lost += share;
  }
  return hurting;
}

/// Why a layer is left in float whatever its errors, or nothing.
std::string objection(const Graph& graph, const Layer& layer, bool calibrated) {
  if (layer.conv && !calibrated) return "needs calibration";
  const Shape& filter = layer.filter.shape();
  if (layer.is_depthwise()) {
    const Window& window = layer.conv->window;
    const bool has_kernel = filter[2] == filter[3] && window[0].dilation == 1 && window[1].dilation == 1;
    return has_kernel ? "" : "no int8 kernel";
  }
  // On one pixel, as in squeeze-excite, all that int8 can save is reading weights that miss the cache.
  const bool has_one_pixel = layer.conv && graph.type(layer.input).shape.count(1, 3) == 1;
  return filter.count() < (has_one_pixel ? 1 << 18 : 128) ? "too small to gain" : "";
}

class Quantizer {
 public:
  Quantizer(Network& network, const Recipe& recipe, Context& context)
      : network_(network), recipe_(recipe), context_(context), is_calibrated_(recipe.samples.has_value()) {
    network.graph = fold_into_weights(*network.graph, context);
    for (const Layer& layer : find_layers(*network.graph)) {
      const std::string why_float = objection(*network.graph, layer, is_calibrated_);
      if (why_float.empty()) {
        layers_.push_back(layer);
        rows_.push_back(report_.layers.size());
      }
      nodes_.push_back(layer.node);
      report_.layers.push_back({network.graph->nodes()[layer.node].origin, layer.kind(), why_float});
    }
    require<UnsupportedError>(
        !layers_.empty() || is_calibrated_,
        "nothing in it can be quantized at run time, which takes matrix products with "
        "constant weights, as transformers have; convolutions need samples to calibrate on");
    require<UnsupportedError>(!layers_.empty(),
                              "it has no convolution or matrix product with constant weights that int8 would "
                              "make faster");
    sites_ = find_sites(*network.graph, layers_, is_calibrated_);
  }

  Report finish() && {
    if (is_calibrated_) {
      Study study(network_, layers_, sites_, *recipe_.samples, recipe_.progress, context_);
      study.survey();
      if (study.saw_only_blanks()) {
        report_.warnings.emplace_back(
            "every calibration sample is constant or a blank picture, so the model will be wrong on real "
            "inputs: "
            "calibrate it on some of those");
      }
      study.choose_grids();
      decide(study);
    } else {
      decide_without_samples();
    }
    network_.graph = finished(*network_.graph);
    return std::move(report_);
  }

 private:
  passes::GraphPointer quantized(const Graph& graph) const {
    const passes::GraphPointer result = with_int8(graph, layers_, sites_, weights_);
    return has_int8_recurrences_ ? with_int8_recurrences(*result) : result;
  }

  passes::GraphPointer finished(const Graph& graph) const {
    const passes::GraphPointer result = quantized(graph);
    const std::optional<DType> narrow = recipe_.weights_dtype();
    return narrow ? with_narrow_weights(*result, *narrow, context_) : result;
  }

  double error_in_outputs(Study& study) const {
    return study.error_after([&](const Graph& graph) { return quantized(graph); });
  }

  /// No gradient goes through recurrent layers, so they are simply tried, all together. They may add half
  /// again to the error.
  void try_recurrences(Study& study) {
    const std::vector<int> found = find_recurrences(*network_.graph);
    if (found.empty()) return;
    has_int8_recurrences_ = true;
    const double before = report_.error, after = error_in_outputs(study);
    const double effect = std::sqrt(std::max(0.0, after * after - before * before));
    has_int8_recurrences_ = after <= recipe_.tolerance.value_or(std::max(good_enough, 1.5 * before));
    if (has_int8_recurrences_) report_.error = after;
    for (const int node : found) {
      nodes_.push_back(node);
      report_.layers.push_back({.origin = network_.graph->nodes()[node].origin,
                                .kind = "recurrent",
                                .why_float = has_int8_recurrences_ ? "" : "it hurts",
                                .effect = effect / std::sqrt(static_cast<double>(found.size()))});
    }
  }

  void decide_without_samples() {
    report_.is_made_up = true;
    std::string failure;
    for (const int64_t length : made_up_lengths) {
      const Samples samples = made_up_samples(network_, length);
      Study study(network_, layers_, sites_, samples, recipe_.progress, context_);
      try {
        study.survey();
      } catch (const InputError& error) {
        failure = error.what();
        continue;
      }
      study.choose_divisors();
      decide(study);
      if (std::ranges::count(report_.layers, "needs calibration", &LayerReport::why_float) > 0)
        report_.notes.emplace_back("Its convolutions stay float: they need samples to calibrate on.");
      return;
    }
    for (size_t i = 0; i < layers_.size(); ++i) {
      const Rounded& rounded = weights_.emplace_back(round_weights(layers_[i], {}, nullptr));
      const Tensor& filter = layers_[i].filter;
      report_.layers[rows_[i]].weight_error =
          Ratio{dot(rounded.error, rounded.error), dot(filter, filter)}.value();
    }
    report_.notes.push_back(text(
        "No layer's effect could be measured, so none was kept in float. The model refused {}", failure));
  }

  void decide(Study& study) {
    weights_.resize(layers_.size());
    for (const Site& site : sites_) {
      for (const int i : site.layers) {
        const std::span<const float> steps = site.grid.steps;
        weights_[i] =
            round_weights(layers_[i], layers_[i].is_depthwise() ? steps.first(0) : steps, &study.moments(i));
        if (site.stays_float) report_.layers[rows_[i]].why_float = "too few samples";
      }
    }
    study.weigh(weights_);
    for (Rounded& rounded : weights_) rounded.error = {};
    spare_those_that_hurt(study, recipe_.tolerance);
    report_.error = error_in_outputs(study);
    // Effects are estimates, so a tolerance that is missed is tried again with a margin.
    for (int round = 0; round < 3 && recipe_.tolerance && report_.error > *recipe_.tolerance; ++round) {
      double left = 0;
      for (size_t s = 0; s < sites_.size(); ++s) left += sites_[s].stays_float ? 0 : effect_of(study, s);
      if (left == 0) break;
      spare_those_that_hurt(study, 0.9 * std::sqrt(left) * *recipe_.tolerance / report_.error);
      report_.error = error_in_outputs(study);
    }
    try_recurrences(study);
    describe(study);
    if (report_.error > recipe_.tolerance.value_or(large_error) && report_.int8_work > 0) {
      report_.notes.push_back(text("A {}tolerance would keep more layers in float, for less error.",
                                   recipe_.tolerance ? "lower " : ""));
    }
    if (!recipe_.weights.empty())
      report_.error = study.error_after([&](const Graph& graph) { return finished(graph); });
  }

  double effect_of(const Study& study, size_t site) const {
    double effect = study.harm_of_site(site).effect;
    for (const int i : sites_[site].layers) effect += study.harm_of_weights(i).effect;
    return effect;
  }

  /// What int8 saves at a site, in flops.
  double gain_of(const Study& study, const Site& site) const {
    double gain = flops_per_move * study.elements(site.value);
    for (const int i : site.layers)
      gain += study.flops(layers_[i].node) + flops_per_move * static_cast<double>(layers_[i].filter.count());
    return gain;
  }

  void spare_those_that_hurt(const Study& study, std::optional<double> tolerance) {
    std::vector<double> effects, gains;
    for (size_t s = 0; s < sites_.size(); ++s) {
      const double effect = effect_of(study, s);
      if (!std::isfinite(effect)) keep_float(sites_[s], "overflows");
      effects.push_back(sites_[s].stays_float ? 0 : effect);
      gains.push_back(std::max(gain_of(study, sites_[s]), 1.0));
    }
    const double stands_out = is_calibrated_ ? stands_out_on_samples : stands_out_on_made_up;
    for (const size_t s : those_that_hurt(effects, gains, tolerance, stands_out))
      keep_float(sites_[s], "it hurts");
  }

  void keep_float(Site& site, const char* why) {
    site.stays_float = true;
    for (const int i : site.layers) report_.layers[rows_[i]].why_float = why;
  }

  void describe(const Study& study) {
    double all = std::numeric_limits<double>::min();
    for (int n = 0; n < std::ssize(network_.graph->nodes()); ++n) all += study.flops(n);
    report_.samples = study.surveyed();
    report_.int8_work = 0;
    for (size_t row = 0; row < nodes_.size(); ++row) {
      LayerReport& layer = report_.layers[row];
      layer.work = study.flops(nodes_[row]) / all;
      if (layer.why_float.empty()) report_.int8_work += layer.work;
    }
    for (size_t s = 0; s < sites_.size(); ++s) {
      const Harm& input = study.harm_of_site(s);
      for (const int i : sites_[s].layers) {
        LayerReport& layer = report_.layers[rows_[i]];
        layer.input_error = input.local.value();
        layer.weight_error = study.harm_of_weights(i).local.value();
        layer.effect = std::sqrt(input.effect / static_cast<double>(sites_[s].layers.size()) +
                                 study.harm_of_weights(i).effect);
      }
    }
  }

  Network& network_;
  const Recipe& recipe_;
  Context& context_;
  bool is_calibrated_, has_int8_recurrences_ = false;
  Report report_;
  /// The node of each row of the report.
  std::vector<int> nodes_;
  /// The layers that may become int8, with the row and the weights of each.
  std::vector<Layer> layers_;
  std::vector<size_t> rows_;
  std::vector<Rounded> weights_;
  std::vector<Site> sites_;
};

}  // namespace

Report quantize(Network& network, const Recipe& recipe, Context& context) {
  require<UnsupportedError>(!is_quantized(*network.graph),
                            "it is quantized already, and runs in int8 as it is");
  return Quantizer(network, recipe, context).finish();
}

}  // namespace sampan::optimize
