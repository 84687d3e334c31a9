// One table for each file here. all_functions() lists them.
#pragma once

#include "eager/function.h"

namespace sampan::eager {

Functions math_functions();
Functions shape_functions();
Functions convolution_functions();
Functions layer_functions();
Functions pool_functions();
Functions image_functions();
Functions activation_functions();
Functions selection_functions();
Functions statistic_functions();
Functions series_functions();
Functions loss_functions();
Functions training_functions();
Functions optimizer_functions();

}  // namespace sampan::eager
