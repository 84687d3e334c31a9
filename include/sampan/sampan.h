#pragma once

#include <sampan/error.h>
#include <sampan/model.h>
#include <sampan/tensor.h>
