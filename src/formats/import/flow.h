// Branches and loops over mutable variables, as If and While nodes. Neither is told which variables its body
// changes: it translates the body in a scope of its own and looks.
#pragma once

#include "formats/import/importer.h"

namespace sampan::formats {

/// Calls both functions, and leaves in each variable that either wrote what the chosen one left there. Only
/// one is called if the condition is known. A branch whose types do not fit fails when it is taken, not now.
void branch(Importer& importer, Value condition, FunctionRef<void()> if_true, FunctionRef<void()> if_false);

/// Repeats `body`, which gives the next condition, while the condition holds.
void loop(Importer& importer, Value condition, FunctionRef<Value()> body);

}  // namespace sampan::formats
