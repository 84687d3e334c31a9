// oneDNN as a plug-in device.
#include <unistd.h>

#include "onednn/builder.h"

namespace sampan::onednn {
namespace {

/// GNU OpenMP's threads do not come through a fork, and a child that asked for them would wait for ever.
int usable_threads(int wanted) {
  if (wanted == 1) return 1;
  static const auto owner = getpid();
  return getpid() == owner ? wanted : 1;
}

bool has_avx512() {
  constexpr int wanted = static_cast<int>(dnnl::cpu_isa::avx512_core);
  return (static_cast<int>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

class Device final : public backend::Device {
 public:
  explicit Device(const backend::Settings& settings) {
    settings.allow_only({"layout"});
    if (settings.choice("layout", "auto", "blocked", false)) shared_.block = has_avx512() ? 16 : 8;
    shared_.threads = usable_threads(settings.threads);
    if (settings.precision == "bf16") shared_.arithmetic = dnnl::fpmath_mode::bf16;
    if (settings.precision == "fp16") shared_.arithmetic = dnnl::fpmath_mode::f16;
    const dnnl::version_t& version = *dnnl::version();
    identity_ = "oneDNN " + std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
                std::to_string(version.patch);
  }

  const std::string& identity() const override { return identity_; }
  void check(const backend::Graph& graph, const Node& node) override { Builder::check(graph, node); }

  std::unique_ptr<backend::Program> compile(const sampan_dev_job& job) override {
    const OnThreads threads(shared_.threads);
    const backend::Graph graph(*job.graph);
    return Builder(graph, shared_).finish();
  }

 private:
  Shared shared_;
  std::string identity_;
};

}  // namespace
}  // namespace sampan::onednn

const sampan_dev_plugin* sampan_dev_entry() {
  return sampan::backend::plugin<sampan::onednn::Device>("1", SAMPAN_DEV_CONCURRENT_RUNS);
}

#if defined(__GLIBCXX__) && _GLIBCXX_RELEASE < 14
/// All that conda-forge's oneDNN needs beyond this C++ library; see relax_version.py.
extern "C" SAMPAN_DEV_EXPORT void __cxa_call_terminate(void* /*exception*/) noexcept {  // NOLINT
  std::terminate();
}
#endif
