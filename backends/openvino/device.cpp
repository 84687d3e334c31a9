// OpenVINO as a plug-in device. A subgraph's first shapes each get a model of their own, which runs fastest.
// Later ones share a model with dynamic sizes, since compiling takes far longer than a run.
#include <openvino/core/version.hpp>
#include <openvino/runtime/core.hpp>
#include <set>
#include <sstream>

#include "common/fork.h"
#include "common/plugin.h"
#include "common/spares.h"
#include "openvino/pattern.h"
#include "openvino/translator.h"

namespace sampan::openvino {
namespace {

/// TBB's threads take its locks even after a run. A child that is forked just then would wait for ever.
ov::Core core_unless_forked() {
  backend::refuse_fork("OpenVINO");
  return ov::Core();
}

/// A compiled model, which the programs for several shapes may share.
struct Executable {
  Executable(Translation translated, ov::CompiledModel compiled)
      : translation(std::move(translated)), model(std::move(compiled)) {}

  Translation translation;
  ov::CompiledModel model;
  backend::Spares<ov::InferRequest> requests{};

  bool suits(const Graph& graph) const {
    return std::ranges::all_of(translation.conditions, [&](const auto& holds) { return holds(graph); });
  }
};

class Program final : public backend::Program {
 public:
  Program(std::shared_ptr<Executable> executable, const Graph& graph) : executable_(std::move(executable)) {
    for (const int id : graph.inputs) inputs_.push_back(graph.tensors[id]);
    for (const int id : graph.outputs) outputs_.push_back(graph.tensors[id]);
    for (const int id : executable_->translation.derived)
      extras_.push_back(borrowed(graph.tensors[id], graph.tensors[id].data));
    for (const auto& read : executable_->translation.numbers)
      *static_cast<int64_t*>(extras_.emplace_back(ov::element::i64, ov::Shape{1}).data()) = read(graph);
  }

  void run(const void* const* inputs, void* const* outputs) override {
    const auto work = [&](ov::InferRequest& request) {
      for (size_t i = 0; i < inputs_.size(); ++i)
        request.set_input_tensor(i, borrowed(inputs_[i], inputs[i]));
      for (size_t i = 0; i < extras_.size(); ++i) request.set_input_tensor(inputs_.size() + i, extras_[i]);
      for (size_t i = 0; i < outputs_.size(); ++i)
        request.set_output_tensor(i, borrowed(outputs_[i], outputs[i]));
      request.infer();
    };
    executable_->requests.use([&] { return executable_->model.create_infer_request(); }, work);
  }

 private:
  std::shared_ptr<Executable> executable_;
  std::vector<Tensor> inputs_, outputs_;
  std::vector<ov::Tensor> extras_;
};

class Device final : public backend::Device {
 public:
  explicit Device(const backend::Settings& settings)
      : cache_(settings.cache),
        target_(settings.option("target", "CPU")),
        static_shapes_(settings.number("static_shapes", 2)) {
    settings.allow_only({"target", "static_shapes"});
    try {
      identity_ = std::string("OpenVINO ") + ov::get_openvino_version().buildNumber + " on " +
                  core_.get_property(target_, ov::device::full_name.name()).as<std::string>();
    } catch (const ov::Exception& error) {
      backend::decline("OpenVINO has no target \"" + target_ + "\" here: " + error.what());
    }
    identity_.erase(identity_.find_last_not_of(' ') + 1);
    const ov::element::Type precision = settings.precision == "fp32"   ? ov::element::f32
                                        : settings.precision == "bf16" ? ov::element::bf16
                                                                       : ov::element::f16;
    properties_ = {ov::hint::performance_mode(ov::hint::PerformanceMode::LATENCY),
                   ov::hint::inference_precision(precision)};
    if (target_ == "CPU") properties_.insert(ov::inference_num_threads(settings.threads));
  }

  const std::string& identity() const override { return identity_; }
  void check(const Graph& graph, const Node& node) override { Translator::check(graph, node); }

  std::unique_ptr<backend::Program> compile(const sampan_dev_job& job) override {
    const Graph graph(*job.graph);
    if (!families_.contains(job.subgraph_id) && families_.size() == max_families)
      families_.erase(families_.begin());
    Family& family = families_.try_emplace(job.subgraph_id, Family{graph}).first->second;
    if (widen(family.pattern, graph)) family.general.reset();
    const std::string numbers = numbers_of(graph);
    if (std::ssize(family.first_shapes) < static_shapes_) family.first_shapes.insert(numbers);

    std::shared_ptr<Executable> executable;
    if (!family.first_shapes.contains(numbers)) {
      executable = family.general.lock();
      if (!executable) family.general = executable = build(family.pattern, graph, job.general_key);
    }
    if (!executable || !executable->suits(graph)) executable = build(graph, graph, job.key);
    return std::make_unique<Program>(executable, graph);
  }

 private:
  /// What is remembered of one subgraph.
  struct Family {
    Graph pattern;
    std::set<std::string> first_shapes{};
    std::weak_ptr<Executable> general{};
  };
  /// Eager mode makes a subgraph of each layer and shape, so their number has no other bound.
  static constexpr size_t max_families = 4096;

  /// Null if the pattern is too wide for one model.
  std::shared_ptr<Executable> build(const Graph& pattern, const Graph& example, const char* digest) {
    std::optional<Translation> translation = Translator::translate(pattern, example);
    if (!translation) return nullptr;
    std::string key;
    if (cache_) key = digest + numbers_of(pattern) + translation->choices;
    const auto executable = std::make_shared<Executable>(*std::move(translation), restored(key));
    if (!executable->model) {
      executable->model = core_.compile_model(executable->translation.model, target_, properties_);
      if (cache_) {
        std::ostringstream blob;
        executable->model.export_model(blob);
        cache_.store(key, blob.view());
      }
    }
    executable->translation.model = nullptr;
    return executable;
  }

  ov::CompiledModel restored(const std::string& key) {
    std::optional<std::string> entry = cache_.load(key);
    if (!entry) return {};
    try {
      std::istringstream blob(*std::move(entry));
      return core_.import_model(blob, target_, properties_);
    } catch (const ov::Exception&) {
      return {};
    }
  }

  backend::Cache cache_;
  std::string target_, identity_;
  int static_shapes_;
  ov::Core core_ = core_unless_forked();
  ov::AnyMap properties_;
  std::map<uint64_t, Family> families_;
};

}  // namespace
}  // namespace sampan::openvino

const sampan_dev_plugin* sampan_dev_entry() {
  return sampan::backend::plugin<sampan::openvino::Device>("1", SAMPAN_DEV_CONCURRENT_RUNS);
}
