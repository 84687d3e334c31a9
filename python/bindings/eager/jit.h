#pragma once

#include "bindings.h"

namespace sampan::python {

/// What `sampan.jit` needs: tracing to files, and running files op by op.
void bind_jit(nb::module_& module);

}  // namespace sampan::python
