// For libraries whose threads or driver do not survive a fork.
#pragma once

#ifndef _WIN32
#include <unistd.h>
#endif

#include "common/graph.h"

namespace sampan::backend {

/// Whether this process was forked from the one in which this plug-in first asked.
inline bool is_forked() {
#ifdef _WIN32
  return false;
#else
  static const pid_t first = getpid();
  return getpid() != first;
#endif
}

inline void refuse_fork(const char* library) {
  if (!is_forked()) return;
  throw Failure(SAMPAN_DEV_FAILED,
                std::string(library) +
                    " does not work in a process that was forked after using it; spawn the process instead");
}

}  // namespace sampan::backend
