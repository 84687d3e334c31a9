#include "eager/settings.h"

#include <random>

#include "core/memory.h"
#include "eager/offload.h"
#include "eager/recycler.h"
#include "kernels/dispatch.h"
#include "runtime/engine.h"

namespace sampan::eager {

Settings& Settings::current() {
  thread_local Settings settings;
  return settings;
}

Settings::Settings() : random_state_(std::random_device()()) {}

Context& Settings::context() {
  if (!context_) set_threads(0);
  return *context_;
}

void Settings::set_threads(int threads) {
  auto pool = std::make_unique<ThreadPool>(threads_for({.threads = threads}));
  auto memory = context_ ? context_->memory().shared_from_this()
                         : std::make_shared<Memory>(std::make_shared<Recycler>());
  context_ = std::make_unique<Context>(std::move(memory), kernels::best(), pool.get());
  pool_ = std::move(pool);
  if (offload) offload = Offload::open(offload->name(), pool_->threads());
}

uint64_t Settings::next_seed() {
  // SplitMix64.
  uint64_t z = random_state_ += 0x9E3779B97F4A7C15;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return (z ^ z >> 31) | 1;
}

}  // namespace sampan::eager
