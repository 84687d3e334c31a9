// A whole network as Paddle's two files.
#include "core/files.h"
#include "formats/words.h"
#include "formats/write.h"
#include "formats/write/exporter.h"

namespace sampan::formats {
namespace {

using writing::Document;

/// `weights` are the constants that keep their names, and stay out of any folding.
Document::Files files_of(const Network& network, const std::vector<int>& weights) {
  const Graph& graph = *network.graph;
  writing::Exporter out;
  Document& document = out.document();
  Values values(graph.value_count());
  std::set<std::string> lacking;
  auto parameter = graph.parameters().begin();
  for (const Port& port : network.inputs) {
    values[*parameter++] = out.value(document.input(port.name, port.dtype, port.shape));
    for (int level = 0; level < port.lod_levels; ++level) {
      values[*parameter++] =
          out.value(document.input(text("{}.lod{}", port.name, level), DType::i64, {Shape::dynamic}));
      lacking.insert(text("the offsets of the input \"{}\"", shown(port.name)));
    }
  }
  for (const int id : weights) values[id] = out.value(document.weight(graph.name(id), graph.type(id).value));
  const Values results = out.apply_graph(graph, std::move(values));
  for (size_t i = 0; const Port& port : network.outputs) {
    writing::Operand result = out.operand(results[i++]);
    if (!port.loose_axes.empty())
      result =
          document.add("squeeze", {result, document.ints(port.loose_axes)}, {}, {port.dtype, port.shape});
    document.output(port.name, result);
  }
  Document::Files files = document.files();
  files.lacking.merge(lacking);
  return files;
}

void save(const Document::Files& files, const std::filesystem::path& graph,
          const std::filesystem::path& weights) {
  write_atomically(weights, {files.weights});
  write_atomically(graph, {files.graph});
}

}  // namespace

void write(const Network& network, const std::filesystem::path& prefix) {
  write(network, prefix.string() + ".json", prefix.string() + ".pdiparams");
}

void write(const Network& network, const std::filesystem::path& graph, const std::filesystem::path& weights) {
  const Document::Files files = files_of(network, network.weights);
  std::string problems;
  for (const std::string& what : files.lacking) problems += "\n  " + what;
  require<UnsupportedError>(problems.empty(), "these ops cannot be written as Paddle's:{}", problems);
  save(files, graph, weights);
}

std::set<std::string> write_for_viewing(const Network& network, const std::filesystem::path& prefix) {
  // The passes have lost the list of weights, but not the names of filters and matrices. Constants too small
  // to be one of those are left to be folded.
  const Graph& graph = *network.graph;
  std::vector<int> weights;
  for (int id = 0; id < graph.value_count(); ++id) {
    const Type& type = graph.type(id);
    if (graph.is_constant(id) && !graph.name(id).empty() && type.rank() > 1 && type.shape.count() > 256)
      weights.push_back(id);
  }
  Document::Files files = files_of(network, weights);
  save(files, prefix.string() + ".json", prefix.string() + ".pdiparams");
  return std::move(files.lacking);
}

}  // namespace sampan::formats
