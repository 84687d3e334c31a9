// `sampan inspect`: what a model takes, gives and is made of, and where its ops run.
#include "cli/command.h"
#include "cli/output.h"
#include "formats/read.h"
#include "graph/control.h"
#include "optimize/parts.h"
#include "runtime/engine.h"

namespace sampan::cli {
namespace {

struct Settings {
  std::string model;
  Options options;
  bool json = false, graph = false, parts = false;
};

using Counts = std::map<std::string, int>;

void count_ops(const Graph& graph, Counts& counts) {
  for (const Node& node : graph.nodes()) {
    ++counts[node.op.name()];
    for (const auto& block : blocks_of(node.op)) count_ops(*block, counts);
  }
}

struct Report {
  /// `model` is as the user typed it, and `file` holds its graph.
  std::string model, file, format;
  Counts as_read, as_run;
};

std::string json_counts(const Counts& counts) {
  JsonFields fields;
  for (const auto& [name, count] : counts) fields.emplace_back(name, std::to_string(count));
  return json_object(fields);
}

std::string json_placed_ops(const Model& model) {
  std::vector<std::string> items;
  for (const PlacedOp& op : model.placed_ops()) {
    items.push_back(json_object({{"op", json_string(op.op)},
                                 {"origin", json_string(op.origin)},
                                 {"device", json_string(op.device)},
                                 {"subgraph", std::to_string(op.subgraph)},
                                 {"reason", json_string(op.reason)}}));
  }
  return json_array(items);
}

/// Ops of one type share a line if they run in the same place for the same reason. The CPU's come last.
void print_placement(const Model& model) {
  std::map<std::string, int> counts = model.placement();
  print_line("");
  for (const auto& [name, identity] : Engine::of(model).devices())
    print("device   {}: {} ops ({})", name, counts[name], identity);
  print("device   cpu: {} ops", counts["cpu"]);
  std::map<std::tuple<int, std::string, std::string>, std::vector<PlacedOp>> lines;
  for (const PlacedOp& op : model.placed_ops())
    lines[{op.subgraph == 0 ? INT32_MAX : op.subgraph, op.op, op.reason}].push_back(op);
  print("\n{:<16}{:<24}{:>6}  {}", "where", "op", "count", "why not on a better device");
  for (const auto& [key, ops] : lines) {
    const PlacedOp& op = ops[0];
    print("{:<16}{:<24}{:>6}{}", op.subgraph == 0 ? op.device : text("{} #{}", op.device, op.subgraph), op.op,
          ops.size(), op.reason.empty() ? "" : text("  {}; first at {}", op.reason, op.origin));
  }
}

void print_json(const Report& report, const Model& model) {
  print_line(json_object({{"model", json_string(report.model)},
                          {"file", json_string(report.file)},
                          {"format", json_string(report.format)},
                          {"inputs", json_tensors(model.inputs())},
                          {"outputs", json_tensors(model.outputs())},
                          {"weight_bytes", std::to_string(Engine::of(model).memory_held())},
                          {"isa", json_string(model.isa())},
                          {"placement", json_counts(model.placement())},
                          {"placed_ops", json_placed_ops(model)},
                          {"ops_read", json_counts(report.as_read)},
                          {"ops_run", json_counts(report.as_run)}}));
}

void print_text(Report report, const Model& model) {
  print("{} ({})", report.file, report.format);
  for (const TensorInfo& info : model.inputs())
    print("input    {}  {}", info.name, describe(info.dtype, info.shape));
  for (const TensorInfo& info : model.outputs())
    print("output   {}  {}", info.name, describe(info.dtype, info.shape));
  print("weights  {:.1f} MB in memory", Engine::of(model).memory_held() / 1e6);
  print("kernels  {}", model.isa());
  print("\n{:<28}{:>8}{:>8}", "op", "as read", "as run");
  for (const auto& [name, count] : report.as_run) report.as_read.try_emplace(name, 0);
  int read = 0, run = 0;
  for (const auto& [name, count] : report.as_read) {
    print("{:<28}{:>8}{:>8}", name, count, report.as_run[name]);
    read += count;
    run += report.as_run[name];
  }
  print("{:<28}{:>8}{:>8}", "total", read, run);
  if (!Engine::of(model).devices().empty()) print_placement(model);
}

int inspect(const Settings& settings, const Host& host) {
  require<Misuse>(settings.json + settings.graph + settings.parts <= 1,
                  "give only one of --json, --graph and --parts");
  if (settings.parts) {
    for (const std::string& part : optimize::parts_needed(host.locate(settings.model))) print_line(part);
    return 0;
  }
  // If the model needs anything that we lack, the reader's error lists all of it.
  Network network = formats::read(host.locate(settings.model));
  Report report{.model = settings.model, .file = network.source, .format = network.format};
  count_ops(*network.graph, report.as_read);
  const Model model = Engine::make_model(std::move(network), settings.options);
  count_ops(Engine::of(model).graph(), report.as_run);
  if (settings.graph) {
    print_line(to_string(Engine::of(model).graph()));
  } else if (settings.json) {
    print_json(report, model);
  } else {
    print_text(std::move(report), model);
  }
  return 0;
}

}  // namespace

Command inspect_command() {
  const auto settings = std::make_shared<Settings>();
  Command command{
      "inspect",
      "Show a model's inputs, outputs and ops, or all that it needs and Sampan lacks",
      {{"MODEL", &settings->model, model_help},
       {"--json", &settings->json, "Print JSON"},
       {"--graph", &settings->graph, "Print only the graph that runs, one node a line"},
       {"--parts", &settings->parts, "Print only the parts that a trimmed library needs for the model"}},
      [settings](const Host& host) { return inspect(*settings, host); }};
  add_option_flags(command, settings->options);
  return command;
}

}  // namespace sampan::cli
