#pragma once

#include <list>

#include "devices/compiled.h"

namespace sampan::eager {

/// Hands eager mode's layers, forward and backward, to a plug-in device, each as a graph of its own.
class Offload {
 public:
  static constexpr size_t kept_programs = 512;

  /// Null for "cpu".
  static std::shared_ptr<Offload> open(const std::string& device, int threads);
  Offload(std::string name, devices::Devices devices)
      : name_(std::move(name)), devices_(std::move(devices)) {}

  /// As it was given to `open`.
  const std::string& name() const { return name_; }
  /// Returns false, having done nothing, if the op is too light to be worth the trip or no device takes it.
  bool run(const Op& op, const Call& call);

 private:
  /// Null if no device takes the op.
  using Program = std::unique_ptr<devices::Compiled>;

  Program compile(const Op& op, const Types& inputs) const;

  std::string name_;
  devices::Devices devices_;
  /// The latest first, each under the bytes of its op's description and its tensors' types.
  std::list<std::pair<std::string, Program>> programs_;
};

}  // namespace sampan::eager
