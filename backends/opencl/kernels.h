// Builds the files of kernels/, each when it is first needed. Sizes are arguments, so no new shape needs a
// build.
#pragma once

#include "opencl/context.h"

namespace sampan::backend::opencl {

/// The kernel `elementwise`, with the rare functions too.
inline constexpr std::string_view rare_elementwise = "elementwise+rare";

struct Kernel {
  /// Its name and a digest of its source.
  std::string key;
  Handle<cl_kernel> handle;
  /// The most work-items in a group.
  size_t group_limit = 1;
};

class Kernels {
 public:
  Kernels(const Context& context, const Cache& cache) : context_(context), cache_(cache) {}

  /// It comes from the cache if it can, and lasts as long as this object.
  const Kernel& get(std::string_view name);

 private:
  std::string source_of(const std::string& file, bool with_rare) const;
  Handle<cl_kernel> from_binary(const std::string& binary, const std::string& name) const;
  Handle<cl_kernel> from_source(const std::string& source, const std::string& name,
                                const std::string& key) const;

  const Context& context_;
  Cache cache_;
  std::map<std::string, Kernel, std::less<>> built_;
};

}  // namespace sampan::backend::opencl
