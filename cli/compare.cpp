// `sampan compare` runs a model in two configurations, and matches their values by their names in the file.
#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <utility>

#include "cli/feed.h"
#include "cli/output.h"
#include "formats/read.h"
#include "graph/control.h"
#include "ops/tensor/views.h"
#include "runtime/engine.h"
#include "runtime/precision.h"

namespace sampan::cli {
namespace {

struct Settings {
  std::string model;
  Options options, reference{.optimize = false};
  Feed feed{.random = true};
  double tolerance = 1e-3;
  bool all = false, json = false;
};

/// One value in the two runs.
struct Difference {
  std::string name, op, origin;
  DType dtype = DType::f32;
  Shape shape, reference_shape;
  /// The largest difference of two elements, and its share of the reference's largest magnitude.
  double absolute = 0, relative = 0;
};

Difference measure(const Tensor& value, const Tensor& reference) {
  Difference result{.dtype = value.dtype(), .shape = value.shape(), .reference_shape = reference.shape()};
  if (value.shape() != reference.shape()) {
    result.absolute = result.relative = INFINITY;
    return result;
  }
  const std::vector<double> got = to_doubles(value), wanted = to_doubles(reference);
  double scale = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    if (std::isfinite(wanted[i])) scale = std::max(scale, std::abs(wanted[i]));
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    const double gap = std::abs(got[i] - wanted[i]);
    result.absolute = std::isnan(gap) ? INFINITY : std::max(result.absolute, gap);
  }
  result.relative = result.absolute / (scale > 0 ? scale : 1);
  return result;
}

/// A view with the channels moved from the last axis to the second.
Tensor channels_first(const Tensor& tensor) {
  Shape shape = tensor.shape(), strides = tensor.strides();
  std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
  std::rotate(strides.begin() + 1, strides.end() - 1, strides.end());
  return tensor.strided(shape, strides);
}

/// Either run may hold a value channels-last under the name of its channels-first form.
Difference measure_in_any_layout(const Tensor& value, const Tensor& reference) {
  Difference best = measure(value, reference);
  if (best.absolute == 0 || value.rank() < 3 || value.rank() != reference.rank()) return best;
  for (const Difference& other :
       {measure(channels_first(value), reference), measure(value, channels_first(reference))}) {
    if (other.relative < best.relative) best = other;
  }
  return best;
}

/// A file may use one name for several values, so each name gets a line feed and a number. `new_names` tells
/// what became of each.
void number_names(Graph& graph, std::multimap<std::string, std::string>& new_names) {
  for (int id = 0; id < graph.value_count(); ++id) {
    const std::string name = graph.name(id);
    if (name.empty()) continue;
    const std::string numbered = text("{}\n{}", name, new_names.size());
    graph.set_name(graph.value(id), numbered);
    new_names.emplace(name, numbered);
  }
  for (const Node& node : graph.nodes()) {
    for (const auto& block : blocks_of(node.op)) number_names(*block, new_names);
  }
}

Model load_numbered(const std::string& path, Options options) {
  Network network = formats::read(path);
  std::multimap<std::string, std::string> new_names;
  number_names(*network.graph, new_names);
  // --cpu-op may name a tensor.
  for (const std::string& pin : std::exchange(options.cpu_ops, {})) {
    auto [match, end] = new_names.equal_range(pin);
    if (match == end) options.cpu_ops.push_back(pin);
    for (; match != end; ++match) options.cpu_ops.push_back(match->second);
  }
  return Engine::make_model(std::move(network), options);
}

/// Calls `visit` for each named value that a run computes, in order, and returns the outputs.
std::vector<Tensor> watch(const Model& model, const std::vector<Input>& inputs,
                          const std::function<void(const std::string&, const Node&, const Tensor&)>& visit) {
  return Engine::of(model).run(inputs, {}, [&](const Executed& executed) {
    for (size_t i = 0; i < executed.outputs.size(); ++i) {
      const int id = executed.node.outputs[i];
      const Tensor* value = executed.outputs[i];
      if (id < 0 || value == nullptr || !value->defined() || executed.graph.name(id).empty()) continue;
      // A value and its transpose may share a name, and count once.
      const std::string& name = executed.graph.name(id);
      if (executed.node.op.as<Transpose>() && executed.graph.name(executed.node.inputs[0]) == name) continue;
      visit(name, executed.node, *value);
    }
  });
}

/// The values that both runs compute, in the order of `model`'s run, and then the outputs.
std::vector<Difference> differences(const Model& model, const Model& reference,
                                    const std::vector<Input>& inputs) {
  // A name in a loop has a value for each round.
  std::map<std::string, std::deque<Tensor>> recorded;
  const std::vector<Tensor> wanted = watch(
      reference, inputs,
      [&](const auto& name, const Node&, const Tensor& value) { recorded[name].push_back(value.clone()); });
  std::vector<Difference> found;
  const std::vector<Tensor> got =
      watch(model, inputs, [&](const auto& name, const Node& node, const Tensor& value) {
        std::deque<Tensor>& waiting = recorded[name];
        if (waiting.empty()) return;
        Difference& difference = found.emplace_back(measure_in_any_layout(value, waiting.front()));
        difference.name = name.substr(0, name.find('\n'));
        difference.op = node.op.name();
        difference.origin = node.origin;
        waiting.pop_front();
      });
  for (size_t i = 0; i < got.size(); ++i) {
    Difference& difference = found.emplace_back(measure(got[i], wanted[i]));
    difference.name = model.outputs()[i].name;
    difference.op = "output";
    difference.origin = text("output {}", i);
  }
  return found;
}

std::string to_line(const Difference& difference) {
  const std::string place = text("{}: {} \"{}\" {}", difference.origin, difference.op, difference.name,
                                 describe(difference.dtype, difference.shape));
  if (difference.shape != difference.reference_shape) {
    return text("{} has the shape {} in the reference", place, difference.reference_shape);
  }
  return text("{} is off by {:.3g} ({:.3g} of its largest magnitude)", place, difference.absolute,
              difference.relative);
}

std::string to_json(const Difference& difference) {
  return json_object({{"name", json_string(difference.name)},
                      {"op", json_string(difference.op)},
                      {"origin", json_string(difference.origin)},
                      {"dtype", json_string(to_string(difference.dtype))},
                      {"shape", json_shape(difference.shape)},
                      {"reference_shape", json_shape(difference.reference_shape)},
                      {"absolute", json_number(difference.absolute)},
                      {"relative", json_number(difference.relative)}});
}

int compare(const Settings& settings, const Host& host) {
  warn(precision_notice(settings.reference));
  const std::string path = host.locate(settings.model);
  const Model model = load_numbered(path, settings.options),
              reference = load_numbered(path, settings.reference);
  const std::vector<Difference> found = differences(model, reference, make_inputs(settings.feed, model));
  const auto first = std::find_if(found.begin(), found.end(), [&](const Difference& difference) {
    // A value that cancellation left tiny is mostly rounding, so a tiny difference passes as well.
    return difference.relative > settings.tolerance && difference.absolute > settings.tolerance / 100;
  });
  const bool agree = first == found.end();
  if (settings.json) {
    std::vector<std::string> values;
    for (const Difference& difference : found) values.push_back(to_json(difference));
    print_line(json_object({{"first", agree ? "null" : to_json(*first)}, {"values", json_array(values)}}));
    return agree ? 0 : 1;
  }
  for (size_t i = settings.all ? 0 : found.size() - model.outputs().size(); i < found.size(); ++i) {
    print_line(to_line(found[i]));
  }
  if (agree) {
    print("All {} values that both runs compute agree to within {:g}.", found.size(), settings.tolerance);
  } else {
    print("The first difference above {:g} is at {}.", settings.tolerance, to_line(*first));
  }
  return agree ? 0 : 1;
}

}  // namespace

Command compare_command() {
  const auto settings = std::make_shared<Settings>();
  Options& reference = settings->reference;
  const Each set_tolerance = [&tolerance = settings->tolerance](const std::string& share) {
    tolerance = parse_share("--tolerance", share);
  };
  Command command{
      "compare",
      "Find the first node where a run differs from a reference run, by default of the graph unoptimized",
      {{"MODEL", &settings->model, model_help},
       {"--tolerance", set_tolerance,
        "The difference allowed, as a share of a value's largest magnitude (default: 0.1%)", "SHARE"},
       {"--all", &settings->all, "List every value, not only the outputs"},
       {"--json", &settings->json, "Print JSON"}},
      [settings](const Host& host) { return compare(*settings, host); }};
  command.add_flags(
      "The reference run",
      {{"--reference-optimize", &reference.optimize, "Optimize its graph too"},
       {"--reference-threads", &reference.threads, "Its threads (default: the cores available)", "N"},
       {"--reference-isa", &reference.isa, "The newest instruction set that it uses", "NAME"},
       {"--reference-precision", &reference.precision, "Its arithmetic", "NAME"},
       {"--reference-device", &reference.device, "Its device", "NAME"}});
  add_feed_flags(command, settings->feed);
  add_option_flags(command, settings->options);
  return command;
}

}  // namespace sampan::cli
