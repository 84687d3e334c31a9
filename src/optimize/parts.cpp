#include "optimize/parts.h"

#include "core/memory.h"
#include "formats/archive.h"
#include "formats/parse/parse.h"
#include "formats/read.h"
#include "graph/control.h"
#include "kernels/dispatch.h"
#include "passes/passes.h"

namespace sampan::optimize {
namespace {

using Parts = std::set<std::string>;

/// Those that a pass has made redundant count too, since it made or read them.
void add_ops(const Graph& graph, Parts& parts) {
  for (const Node& node : graph.nodes()) {
    parts.insert(node.op.name());
    for (const auto& block : blocks_of(node.op)) add_ops(*block, parts);
  }
}

void add_importer(const formats::Program& program, Parts& parts) {
  const bool is_pir = program.dialect == formats::Dialect::pir;
  parts.insert({"importer", is_pir ? "pir_reader" : program.is_lite ? "lite_reader" : "program_desc_reader"});
  std::set<std::string_view> types;
  for (const formats::Block& block : program.blocks) {
    for (const formats::Operation& operation : block.operations) types.insert(operation.type);
  }
  for (const formats::RuleTable& table : formats::rule_tables()) {
    for (const formats::Rule& rule : table.rules()) {
      for (std::string_view names = rule.names(program.dialect); !names.empty();) {
        if (types.contains(formats::take_word(names, ' '))) parts.emplace(table.name);
      }
    }
  }
}

}  // namespace

Parts parts_needed(const std::filesystem::path& model) {
  // The CPU's passes add these, or apply them to constants, which leaves no node to show it.
  Parts parts{"binary", "cast", "flatten", "layer", "reshape", "squeeze", "transpose", "unary", "unsqueeze"};
  Network network = formats::read(model);
  Context context(std::make_shared<Memory>(), kernels::baseline());
  add_ops(*network.graph, parts);
  if (network.portable) {
    parts.insert("sampan_reader");
  } else {
    const formats::Files files(model);
    const formats::Source file = files.open(formats::locate(files));
    add_importer(formats::parse(file), parts);
    parts.insert({"gather", "matmul"});
    for (const auto pass : {passes::simplify, passes::sink_transposes, passes::merge})
      add_ops(*(network.graph = pass(*network.graph, context)), parts);
  }
  add_ops(*passes::to_integers(network.graph, context, {}), parts);
  // Which layers take bytes depends on the CPU.
  if (parts.contains("quantize") || parts.contains("quantize_rows"))
    parts.insert({"decode", "encode", "integer_product"});
  if (network.sparse) parts.insert("sparse");
  if (parts.contains("convolve_maps")) parts.insert("conv");
  return parts;
}

}  // namespace sampan::optimize
