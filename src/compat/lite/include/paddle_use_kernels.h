// Paddle Lite needs this to keep its kernels linked. Sampan does not.
#pragma once

#include "paddle_lite_factory_helper.h"
