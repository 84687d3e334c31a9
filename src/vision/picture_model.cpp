#include "vision/picture_model.h"

#include <atomic>
#include <thread>

#include "core/thread_pool.h"
#include "core/utf8.h"
#include "formats/read.h"
#include "ops/nn/best_class.h"
#include "runtime/engine.h"

namespace sampan::vision {
namespace {

bool may_match(const Shape& shape, const Shape& pattern) {
  return std::equal(shape.begin(), shape.end(), pattern.begin(), pattern.end(), may_equal);
}

}  // namespace

Network read_picture_network(const std::filesystem::path& path, std::string_view role, const Shape& output) {
  Network network = formats::read(path);
  const std::string refusal = text("{} is not {}", escaped(path.string()), role);
  require<ModelError>(network.inputs.size() == 1 && !network.outputs.empty(),
                      "{}: it has {} inputs and {} outputs", refusal, network.inputs.size(),
                      network.outputs.size());
  const auto check = [&](std::string_view what, DType dtype, const Shape& shape, const Shape& pattern) {
    require<ModelError>(dtype == DType::f32 && may_match(shape, pattern), "{}: its {} is {}{}, not float32{}",
                        refusal, what, dtype, shape, pattern);
  };
  constexpr int64_t any = Shape::dynamic;
  check("input", network.inputs[0].dtype, network.inputs[0].shape, {any, 3, any, any});
  check("output", network.graph->type(network.graph->results()[0]).dtype, output_shape(network), output);
  return network;
}

Shape output_shape(const Network& network, size_t index) {
  Shape shape = network.graph->type(network.graph->results()[index]).shape;
  const Shape& declared = network.outputs[index].shape;
  for (int axis = 0; axis < shape.rank() && shape.rank() == declared.rank(); ++axis) {
    if (shape[axis] == Shape::dynamic) shape[axis] = declared[axis];
  }
  return shape;
}

void keep_best_class(Network& network) {
  Graph& graph = *network.graph;
  graph.set_origin("the choice of the best class");
  const Values best = graph.apply(BestClass{}, {graph.value(graph.results()[0])});
  graph.clear_results();
  for (const Value value : best) graph.add_result(value);
  network.outputs = {{"class", DType::i64, best[0].shape()}, {"probability", DType::f32, best[1].shape()}};
}

PictureModel::PictureModel(Network network, const Options& options)
    : model_(Engine::make_stage(std::move(network), options)) {}

std::vector<Tensor> PictureModel::run(const Tensor& planes, const Turn& turn) const {
  return Engine::of(model_).run({{model_.inputs()[0].name, planes}}, turn.options, nullptr, turn.alone);
}

ThreadPool& PictureModel::pool() const { return Engine::of(model_).pool(); }

void take_turns(ThreadPool& pool, size_t count, const RunOptions& options,
                FunctionRef<void(size_t index, const Turn& turn)> work) {
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto caller = std::this_thread::get_id();
  const auto should_stop = [&] {
    return failed || (options.should_stop && std::this_thread::get_id() == caller && options.should_stop());
  };
  // With half of the threads idle, it is better to put them all on one picture at a time.
  const bool spread = count * 2 > static_cast<size_t>(pool.threads());
  const Turn turn{{should_stop}, spread};
  // The pool deals its tasks out in advance. Drawing from a counter keeps all threads busy to the end.
  const auto draw = [&](int64_t /*task*/, int /*thread*/) {
    try {
      for (size_t index = next++; index < count; index = next++) {
        require<Interrupted>(!should_stop(), "the run was interrupted");
        work(index, turn);
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  if (spread) {
    pool.run(pool.threads(), draw);
  } else {
    draw(0, 0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace sampan::vision
