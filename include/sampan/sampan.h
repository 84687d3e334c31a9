#pragma once

#include <sampan/device_cache.h>
#include <sampan/error.h>
#include <sampan/model.h>
#include <sampan/ocr.h>
#include <sampan/picture.h>
#include <sampan/tasks.h>
#include <sampan/tensor.h>
