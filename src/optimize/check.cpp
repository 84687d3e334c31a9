#include "optimize/check.h"

#include <cmath>

#include "ops/math/elementwise.h"
#include "passes/rewrite.h"
#include "runtime/engine.h"

namespace sampan::optimize {
namespace {

/// The network after `change`, with the judged values for its outputs.
Network with_judged_outputs(const Network& network, const std::vector<Judged>& judged, Change change) {
  // `change` knows the graph by its ids, which a copy would not keep. So the results are swapped for a while.
  Graph& graph = *network.graph;
  const auto set_results = [&](const std::vector<int>& ids) {
    graph.clear_results();
    for (const int id : ids) graph.add_result(graph.value(id));
  };
  const std::vector<int> own = graph.results();
  std::vector<int> ids;
  for (const Judged& each : judged) ids.push_back(each.id);
  Network result = network;
  result.outputs.assign(ids.size(), {});
  set_results(ids);
  result.graph = change(graph);
  set_results(own);
  return result;
}

}  // namespace

double Ratio::value() const { return error == 0 ? 0 : std::sqrt(error / whole); }

Checked check(const Network& network, const std::vector<Judged>& judged, Change change,
              const Samples& samples, const Progress& progress, Context& context) {
  const auto copy = [](const Graph& graph) { return passes::rewrite(graph, {}, nullptr); };
  const Options options{.threads = context.threads()};
  const Model before = Engine::make_model(with_judged_outputs(network, judged, copy), options),
              after = Engine::make_model(with_judged_outputs(network, judged, change), options);
  std::vector<Ratio> errors(judged.size());
  const auto compare = [&](const Sample& sample) {
    const std::vector<Tensor> wanted = before.run(sample), got = after.run(sample);
    for (size_t i = 0; i < judged.size(); ++i) {
      // Boxes may have been picked differently on the way.
      if (wanted[i].shape() != got[i].shape()) continue;
      Immediate builder(context);
      const Value reference = judged[i].compared(builder.constant(wanted[i]));
      errors[i].error += energy_of(judged[i].compared(builder.constant(got[i])) - reference);
      errors[i].whole += energy_of(reference);
    }
  };
  const size_t count =
      for_each_sample(samples, network.inputs, samples_for_errors, progress, "checking the result", compare);
  double mean = 0;
  for (const Ratio& error : errors) mean += std::pow(error.value(), 2) / static_cast<double>(errors.size());
  return {std::sqrt(mean), count};
}

}  // namespace sampan::optimize
