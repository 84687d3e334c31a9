// `sampan opt --int8`: which layers compute in int8, and the report on them.
#pragma once

#include "optimize/recipe.h"
#include "optimize/report.h"

namespace sampan::optimize {

/// Quantizes a portable float network, and stores its other weights as the recipe says.
Report quantize(Network& network, const Recipe& recipe, Context& context);

}  // namespace sampan::optimize
