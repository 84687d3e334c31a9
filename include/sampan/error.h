#pragma once

#include <stdexcept>

// What the shared library exports. Everything else in it is hidden.
#if defined(_WIN32)
#define SAMPAN_API
#else
#define SAMPAN_API __attribute__((visibility("default")))
#endif

namespace sampan {

/// The base of every error that Sampan throws. The message names the place and the cause.
class SAMPAN_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A model's files are missing, damaged or do not belong together.
class SAMPAN_API ModelError : public Error {
 public:
  using Error::Error;
};

/// A model or an option is well formed, but needs something that Sampan lacks.
class SAMPAN_API UnsupportedError : public Error {
 public:
  using Error::Error;
};

/// An input or an argument has the wrong name, type, shape or value.
class SAMPAN_API InputError : public Error {
 public:
  using Error::Error;
};

/// The memory limit was reached, or the allocator had no more. The model stays usable.
class SAMPAN_API MemoryError : public Error {
 public:
  using Error::Error;
};

/// The caller asked for a run to stop.
class SAMPAN_API Interrupted : public Error {
 public:
  using Error::Error;
};

}  // namespace sampan
