// Many programs for Paddle Inference include this header too.
#include "paddle_inference_api.h"
