#include "runtime/engine.h"

#include <algorithm>

#include "core/affinity.h"
#include "core/cores.h"
#include "core/memory.h"
#include "core/thread_pool.h"
#include "core/trimmed.h"
#include "devices/partition.h"
#include "formats/read.h"
#include "graph/control.h"
#include "kernels/dispatch.h"
#include "kernels/kernels.h"
#include "passes/passes.h"
#include "runtime/inputs.h"
#include "runtime/precision.h"
#include "runtime/program.h"

namespace sampan {
namespace {

// A trimmed library leaves these out.
constexpr bool has_devices = trimmed::keeps("devices"), has_importer = trimmed::keeps("importer");

std::vector<TensorInfo> describe(const std::vector<Port>& ports) {
  std::vector<TensorInfo> all;
  all.reserve(ports.size());
  for (const Port& port : ports) all.push_back({port.name, port.dtype, port.shape});
  return all;
}

/// See `Port::loose_axes`.
Tensor without_loose_axes(const Tensor& result, const Ints& axes) {
  Shape shape;
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (result.shape()[axis] != 1 || std::ranges::count(axes, axis) == 0)
      shape.push_back(result.shape()[axis]);
  }
  return result.reshaped(shape);
}

void list_ops(const Graph& graph, std::vector<PlacedOp>& ops) {
  for (const Node& node : graph.nodes()) {
    ops.push_back({node.op.name(), node.origin, "cpu"});
    for (const auto& block : blocks_of(node.op)) list_ops(*block, ops);
  }
}

kernels::Kernels kernels_for(const Options& options) {
  kernels::Kernels kernels = kernels::best(options.isa);
  // A model that is not optimized serves as the reference for one that is, so its sums are plain ones.
  if (!options.optimize) kernels.winograd_filter = nullptr;
  return kernels;
}

[[noreturn]] void refuse_pin(const std::string& name) {
  fail(
      "\"{}\" cannot be kept on the CPU: no op has that type or makes that tensor. An op that was folded or "
      "merged into another does not count; the placement lists those that remain",
      name);
}

}  // namespace

int threads_for(const Options& options) {
  require(options.threads >= 0 && options.threads <= ThreadPool::max_threads,
          "threads must lie between 1 and {}, not {}", ThreadPool::max_threads, options.threads);
  if (options.threads != 0) return options.threads;
  const OnCores bound(chosen_cores(options.cores));
  return available_cores();
}

struct Engine::State {
  explicit State(const Options& options)
      : kernels(kernels_for(options)),
        precision(cpu_precision(options)),
        memory(std::make_shared<Memory>(options.allocator, options.memory_limit)),
        cores(chosen_cores(options.cores)),
        pool(threads_for(options)) {}

  std::unique_ptr<Workspace> borrow_workspace() {
    const auto spare = idle.lock();
    if (spare->empty()) return std::make_unique<Workspace>(memory, kernels);
    std::unique_ptr<Workspace> workspace = std::move(spare->back());
    spare->pop_back();
    return workspace;
  }

  void drop_idle_workspaces() { idle.lock()->clear(); }

  /// Cuts the devices' subgraphs out of a portable graph, and returns what the CPU runs.
  passes::GraphPointer share_with_devices(passes::GraphPointer graph, const Options& options,
                                          Context& context) {
    const devices::Pins pins(options.cpu_ops);
    unmatched_pins = pins.unmatched(*graph);
    if (devices.empty()) return graph;
    partition = devices::partition(std::move(graph), devices, pins, options.cpu_fallback, context);
    return std::move(partition.graph);
  }

  const kernels::Kernels kernels;
  DType precision;
  std::shared_ptr<Memory> memory;
  std::vector<int> cores;
  ThreadPool pool;
  std::string source;
  std::vector<Port> input_ports, output_ports;
  devices::Devices devices;
  devices::Partition partition;
  std::vector<std::string> unmatched_pins;
  std::unique_ptr<Program> program;
  /// The workspaces that no run is using. There come to be as many as ever ran at once.
  Guarded<std::vector<std::unique_ptr<Workspace>>> idle;
};

Engine::Engine(Network network, const Options& options)
    : inputs_(describe(network.inputs)),
      outputs_(describe(network.outputs)),
      state_(std::make_unique<State>(options)) {
  const OnCores bound(state_->cores);
  // Workers that start now stay on those cores, whoever gives them work later.
  if (!state_->cores.empty()) state_->pool.run(threads(), [](int64_t, int) {});
  if (!has_devices && options.device != "cpu") trimmed::refuse("\n  devices other than the CPU");
  if (has_devices) state_->devices = devices::open_devices(options, threads());
  state_->source = network.source;
  state_->input_ports = std::move(network.inputs);
  state_->output_ports = std::move(network.outputs);
  try {
    Context context(state_->memory, state_->kernels);
    passes::GraphPointer graph = std::move(network.graph);
    if (has_importer && options.optimize && !network.portable)
      graph = passes::portable(std::move(graph), context);
    if (has_devices) graph = state_->share_with_devices(std::move(graph), options, context);
    graph = options.optimize ? passes::for_cpu(std::move(graph), context, {state_->precision, network.sparse})
                             : passes::as_it_is(*graph, context);
    state_->program = std::make_unique<Program>(std::move(graph));
  } catch (...) {
    rethrow_at(state_->source, Phase::load);
  }
}

Engine::~Engine() = default;

Model Engine::make_model(Network network, const Options& options) {
  auto engine = std::make_shared<const Engine>(std::move(network), options);
  for (const std::string& name : engine->state_->unmatched_pins) refuse_pin(name);
  return Model(std::move(engine));
}

Model Engine::make_stage(Network network, const Options& options) {
  auto engine = std::make_shared<const Engine>(std::move(network), options);
  for (const std::string& name : engine->state_->unmatched_pins) {
    if (has_devices && !devices::is_type_of_op(name)) refuse_pin(name);
  }
  return Model(std::move(engine));
}

const Graph& Engine::graph() const { return state_->program->graph(); }
int Engine::lod_levels(size_t input) const { return state_->input_ports[input].lod_levels; }
std::string Engine::isa() const { return state_->kernels.name; }
DType Engine::precision() const { return state_->precision; }
int Engine::threads() const { return state_->pool.threads(); }
ThreadPool& Engine::pool() const { return state_->pool; }
size_t Engine::memory_held() const { return state_->memory->held(); }

void Engine::release_scratch() const {
  state_->drop_idle_workspaces();
  state_->program->forget_plans();
  for (const auto& part : state_->partition.parts) part->forget_programs();
}

std::vector<PlacedOp> Engine::placed_ops() const {
  std::vector<PlacedOp> ops = state_->partition.ops;
  if (state_->devices.empty()) list_ops(graph(), ops);
  return ops;
}

std::vector<std::pair<std::string, std::string>> Engine::devices() const {
  std::vector<std::pair<std::string, std::string>> all;
  for (const auto& device : state_->devices) all.emplace_back(device->name(), device->identity());
  return all;
}

std::vector<Tensor> Engine::run(const std::vector<Input>& inputs, const RunOptions& options,
                                const Observer& observer, bool alone) const {
  const OnCores bound(state_->cores);
  for (bool retried = false;; retried = true) {
    bool are_bound = false;
    const size_t held = memory_held();
    std::unique_ptr<Workspace> workspace = state_->borrow_workspace();
    try {
      workspace->begin(alone ? nullptr : &state_->pool, options, observer);
      std::vector<Tensor> arguments = bind_inputs(state_->input_ports, inputs, *workspace);
      are_bound = true;
      std::vector<Tensor> results = state_->program->run(std::move(arguments), *workspace);
      for (size_t i = 0; i < state_->output_ports.size(); ++i) {
        const Ints& loose = state_->output_ports[i].loose_axes;
        if (!loose.empty()) results[i] = without_loose_axes(results[i], loose);
      }
      state_->idle.lock()->push_back(std::move(workspace));
      return results;
    } catch (const MemoryError&) {
      // Scratch space that earlier runs left behind may be all that is in the way.
      workspace = nullptr;
      state_->drop_idle_workspaces();
      if (retried || memory_held() >= held) rethrow_at(state_->source, Phase::run);
    } catch (const InputError& error) {
      fail("{}: {}{}", state_->source, error.what(),
           are_bound ? undeclared_sizes(state_->input_ports, inputs) : "");
    } catch (...) {
      rethrow_at(state_->source, Phase::run);
    }
  }
}

Model Model::load(const std::filesystem::path& path, const Options& options) {
  return Engine::make_model(formats::read(path), options);
}

Model Model::load(std::span<const std::byte> graph, std::span<const std::byte> weights,
                  const Options& options) {
  return Engine::make_model(formats::read(graph, weights), options);
}

const std::vector<TensorInfo>& Model::inputs() const { return engine_->inputs(); }
const std::vector<TensorInfo>& Model::outputs() const { return engine_->outputs(); }
std::vector<Tensor> Model::run(const std::vector<Input>& inputs, const RunOptions& options) const {
  return engine_->run(inputs, options);
}
std::string Model::isa() const { return engine_->isa(); }
std::string Model::precision() const { return precision_name(engine_->precision()); }
int Model::threads() const { return engine_->threads(); }
std::vector<PlacedOp> Model::placed_ops() const { return engine_->placed_ops(); }
void Model::release_scratch() const { engine_->release_scratch(); }

std::map<std::string, int> Model::placement() const {
  std::map<std::string, int> counts;
  for (const PlacedOp& op : placed_ops()) ++counts[op.device];
  return counts;
}

}  // namespace sampan
