// The C API's models.
#include "compat/c/objects.h"

using namespace sampan;

struct sampan_model {
  void hold(const Model& loaded) {
    model = loaded;
    for (const TensorInfo& info : loaded.inputs()) inputs.add(info);
    for (const TensorInfo& info : loaded.outputs()) outputs.add(info);
  }

  std::optional<Model> model;
  sampan_result inputs, outputs;
};

namespace {

static_assert(SAMPAN_BOOL == static_cast<int>(DType::boolean) &&
              SAMPAN_FLOAT64 == static_cast<int>(DType::f64));

template <class T>
std::span<const T> span_of(const T* items, size_t count, std::string_view what) {
  require(items != nullptr || count == 0, "the pointer to {} is null", what);
  return {items, count};
}

Input to_input(const sampan_tensor& given, const std::string& name) try {
  require(given.dtype >= SAMPAN_BOOL && given.dtype <= SAMPAN_FLOAT64, "there is no dtype {}", given.dtype);
  require(given.rank >= 0 && given.rank <= Shape::max_rank, "the rank cannot be {}", given.rank);
  const Shape shape(span_of(given.shape, given.rank, "the shape"));
  const auto dtype = static_cast<DType>(given.dtype);
  require(std::all_of(shape.begin(), shape.end(), [](int64_t size) { return size >= 0; }),
          "the shape {} has a negative size", shape);
  const uint64_t bytes = static_cast<uint64_t>(shape.count()) * size_of(dtype);
  require(given.bytes == bytes, "{}{} takes {} bytes, not {}", dtype, shape, bytes, given.bytes);
  require(given.data != nullptr || bytes == 0, "the pointer to the data is null");
  Input input{name, Tensor::borrow(dtype, shape, given.data)};
  for (const sampan_offsets& level : span_of(given.lod, given.lod_levels, "the lod")) {
    const std::span<const int64_t> offsets = span_of(level.values, level.count, "the offsets");
    input.lod.emplace_back(offsets.begin(), offsets.end());
  }
  return input;
} catch (...) {
  rethrow_at(text("the input \"{}\"", name), Phase::run);
}

}  // namespace

sampan_error* sampan_model_load(const char* path, const char* const* options, sampan_model** model) {
  return compat::make(model, [&](sampan_model& made) {
    require(path != nullptr, "the path is null");
    made.hold(Model::load(path, compat::OptionList(options).take_rest()));
  });
}

sampan_error* sampan_model_load_bytes(const void* graph, size_t graph_bytes, const void* weights,
                                      size_t weights_bytes, const char* const* options,
                                      sampan_model** model) {
  return compat::make(model, [&](sampan_model& made) {
    made.hold(Model::load(span_of(static_cast<const std::byte*>(graph), graph_bytes, "the graph"),
                          span_of(static_cast<const std::byte*>(weights), weights_bytes, "the weights"),
                          compat::OptionList(options).take_rest()));
  });
}

void sampan_model_free(sampan_model* model) { delete model; }

const sampan_tensor* const* sampan_model_inputs(const sampan_model* model, size_t* count) {
  return sampan_result_tensors(model != nullptr ? &model->inputs : nullptr, count);
}

const sampan_tensor* const* sampan_model_outputs(const sampan_model* model, size_t* count) {
  return sampan_result_tensors(model != nullptr ? &model->outputs : nullptr, count);
}

sampan_error* sampan_model_run(const sampan_model* model, const sampan_tensor* inputs, size_t count,
                               sampan_result** result) {
  return compat::make(result, [&](sampan_result& made) {
    require(model != nullptr, "the model is null");
    const std::vector<TensorInfo>& ports = model->model->inputs();
    require(count <= ports.size(), "the model takes {} inputs, not {}", ports.size(), count);
    std::vector<Input> feed;
    // The array's stride is the size that the struct has in the caller's header.
    for (const auto* next = reinterpret_cast<const char*>(inputs); feed.size() < count;) {
      const auto given = compat::read_struct<sampan_tensor>(next, "sampan_tensor");
      next += given.struct_size;
      feed.push_back(to_input(given, given.name != nullptr ? given.name : ports[feed.size()].name));
    }
    for (const Tensor& output : model->model->run(feed)) {
      made.add(model->model->outputs()[made.tensors.size()].name, output);
    }
  });
}

void sampan_model_release_scratch(const sampan_model* model) {
  if (model != nullptr) model->model->release_scratch();
}
