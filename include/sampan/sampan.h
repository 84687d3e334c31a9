#pragma once

#include <sampan/error.h>
#include <sampan/model.h>
#include <sampan/ocr.h>
#include <sampan/picture.h>
#include <sampan/tensor.h>
