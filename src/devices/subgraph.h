#pragma once

#include "core/recent.h"
#include "devices/compiled.h"

namespace sampan::devices {

/// A part of a model that one device runs, with its programs for the latest input shapes.
class Part {
 public:
  /// `inputs` are what is known of the body's parameters at load. A new program is needed whenever a
  /// parameter has another shape or, if it is listed in `derived`, other elements. The body's constants must
  /// be dense, and its own.
  Part(std::shared_ptr<Device> device, std::shared_ptr<Graph> body, Inputs inputs,
       const std::vector<int>& derived, bool may_fall_back);

  const Device& device() const { return *device_; }
  Types infer(Inputs in) const;
  void run(const Call& call) const;
  void forget_programs() const { programs_.clear(); }

 private:
  struct Sized;

  /// The type of each of the body's values. With a context, the derived ones are computed in it.
  Types types_for(Inputs in, Context* context) const;
  std::shared_ptr<const Sized> sized_for(const Call& call) const;
  std::shared_ptr<const Sized> compile(const Call& call, Ints key) const;
  /// Op by op, for shapes that the device does not take.
  void run_on_cpu(const Call& call) const;

  std::shared_ptr<Device> device_;
  std::shared_ptr<Graph> body_;
  std::vector<bool> derived_;
  uint64_t id_;
  Listing general_;
  std::string general_key_;
  bool may_fall_back_;
  /// Few, since each may hold much of the device's memory.
  Recent<Sized, 8> programs_;
  /// Held while compiling, so that threads that bring the same new shapes compile them once.
  Guarded<bool> compiling_;
};

/// The op that stands for a part in the graph that the CPU runs.
struct Subgraph {
  static constexpr const char* name = "subgraph";
  std::shared_ptr<const Part> part;

  Types infer(Inputs in) const { return part->infer(in); }
  void run(const Call& call) const { part->run(call); }
  std::string describe() const { return part->device().name(); }
};

}  // namespace sampan::devices
