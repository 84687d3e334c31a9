// What the pipelines share: models that take one picture, and running many of those at once.
#pragma once

#include <sampan/model.h>

#include "core/function_ref.h"

namespace sampan {
struct Network;
class ThreadPool;
}  // namespace sampan

namespace sampan::vision {

/// Reads a model that is to serve as `role`, such as "a text detector". Throws ModelError unless its only
/// input is float32 [N, 3, H, W] and its first output is float32 with the rank and the known sizes of
/// `output`.
Network read_picture_network(const std::filesystem::path& path, std::string_view role, const Shape& output);

/// The shape of a network's output, from the graph or else as the file declares it.
Shape output_shape(const Network& network, size_t index = 0);

/// Replaces a network's outputs with two: the best class of each row of the first, and its probability.
void keep_best_class(Network& network);

/// How one run of a model goes.
struct Turn {
  RunOptions options;
  /// Whether it keeps to the calling thread, because the others have pictures of their own.
  bool alone = false;
};

class PictureModel {
 public:
  PictureModel(Network network, const Options& options);

  std::vector<Tensor> run(const Tensor& planes, const Turn& turn) const;
  std::vector<Tensor> run(const std::vector<Input>& inputs, const RunOptions& options) const {
    return model_.run(inputs, options);
  }
  ThreadPool& pool() const;
  void release_scratch() const { model_.release_scratch(); }

 private:
  Model model_;
};

/// Calls `work` for each index below `count`, starting them in order, on as many of the pool's threads as
/// pays. Whole pictures on each thread beat one picture on all: no barriers, and no sharing of caches.
/// An exception, or `options.should_stop`, ends the others' turns too.
void take_turns(ThreadPool& pool, size_t count, const RunOptions& options,
                FunctionRef<void(size_t index, const Turn& turn)> work);

}  // namespace sampan::vision
