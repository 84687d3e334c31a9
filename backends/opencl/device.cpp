// The plug-in's entry. docs/devices.md describes the device to its users.
//
// A planner (planner.h) turns a graph into a plan (plan.h), which is a list of launches of the kernels in
// kernels/, one to a file. Each op's part in that is in one of the tables of ops.h. Sizes are arguments, so a
// new shape builds no kernel and uploads no weight. kernels/common.cl has the layout of tensors.
//
// Arithmetic is in 32 bits even with `cl_khr_fp16`, since neither PoCL nor Oclgrind has that to test with.
#include "opencl/ops.h"

namespace sampan::backend::opencl {
namespace {

const Op& op_of(const Node& node) {
  for (const std::span<const Op> table :
       {elementwise_ops(), product_ops(), map_ops(), fold_ops(), move_ops()}) {
    if (const auto found = std::ranges::find(table, node.op, &Op::name); found != table.end()) return *found;
  }
  decline("it has no kernel for this op");
}

Settings checked(Settings settings) {
  settings.allow_only({"index", "library", "storage", "tune"});
  return settings;
}

class OpenCL final : public Device {
 public:
  explicit OpenCL(const Settings& settings) : workshop_(checked(settings)) {}

  const std::string& identity() const override { return workshop_.context.identity(); }

  void check(const Graph& graph, const Node& node) override {
    const Op& op = op_of(node);
    for (const std::vector<int>& ids : {node.inputs, node.outputs}) {
      for (const int id : ids) {
        if (id < 0) continue;
        const Tensor& tensor = graph.tensors[id];
        decline_unless(tensor.dtype == SAMPAN_DEV_F32 || is_long(tensor.dtype) || is_byte(tensor.dtype),
                       "it has no float64 and no 16-bit dtypes");
        decline_unless(tensor.rank() <= 8, "a tensor has more than 8 axes");
      }
    }
    op.check(graph, node);
  }

  std::unique_ptr<Program> compile(const sampan_dev_job& job) override {
    refuse_fork();
    const Graph graph(*job.graph);
    Planner planner(workshop_, graph);
    for (const Node& node : graph.nodes) op_of(node).plan(planner, node);
    return planner.finish();
  }

 private:
  Workshop workshop_;
};

}  // namespace

void check_floats(const Graph& graph, const Node& node) {
  decline_unless(graph.input(node).dtype == SAMPAN_DEV_F32, "it has this op for float32 only");
}

void check_plane(const Graph& graph, const Node& node) {
  check_floats(graph, node);
  decline_unless(graph.input(node).rank() <= 4, "it has no kernels for three spatial axes");
}

}  // namespace sampan::backend::opencl

// The keys in the cache hold digests of the kernels, so this version need not follow those.
const sampan_dev_plugin* sampan_dev_entry() {
  return sampan::backend::plugin<sampan::backend::opencl::OpenCL>("1", 0);
}
