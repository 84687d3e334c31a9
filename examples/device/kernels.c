#include "kernels.h"

#include <string.h>

#define KERNEL(name) \
  static void name(const sampan_dev_graph* graph, const sampan_dev_node* node, void* const* memory)
#define TENSOR(list, i) (graph->tensors[node->list[i]])
#define FLOATS(list, i) ((float*)memory[node->list[i]])

/* An op always has all of its attributes. */
static const sampan_dev_attribute* attribute(const sampan_dev_node* node, const char* name) {
  int i = 0;
  while (strcmp(node->attributes[i]->name, name) != 0) ++i;
  return node->attributes[i];
}

/* The number of elements from one place along `axis` to the next. */
static int64_t stride_of(const sampan_dev_tensor* tensor, int64_t axis) {
  int64_t stride = 1;
  while (++axis < tensor->rank) stride *= tensor->sizes[axis];
  return stride;
}

int64_t count_of(const sampan_dev_tensor* tensor) { return stride_of(tensor, -1); }

/* The element of `from` that broadcasting puts at `index` of `to`. */
static int64_t broadcast_index(const sampan_dev_tensor* from, const sampan_dev_tensor* to, int64_t index) {
  int64_t place = 0, stride = 1;
  for (int back = 1; back <= from->rank; ++back) {
    place += index % to->sizes[to->rank - back] % from->sizes[from->rank - back] * stride;
    index /= to->sizes[to->rank - back];
    stride *= from->sizes[from->rank - back];
  }
  return place;
}

KERNEL(relu) {
  const float* x = FLOATS(inputs, 0);
  for (int64_t i = count_of(TENSOR(outputs, 0)); i-- > 0;) FLOATS(outputs, 0)[i] = x[i] < 0 ? 0 : x[i];
}

KERNEL(arithmetic) {
  const sampan_dev_tensor* out = TENSOR(outputs, 0);
  const int adds = strcmp(node->op, "add") == 0;
  for (int64_t i = count_of(out); i-- > 0;) {
    const float x = FLOATS(inputs, 0)[broadcast_index(TENSOR(inputs, 0), out, i)];
    const float y = FLOATS(inputs, 1)[broadcast_index(TENSOR(inputs, 1), out, i)];
    FLOATS(outputs, 0)[i] = adds ? x + y : x * y;
  }
}

KERNEL(reshape) {
  memcpy(FLOATS(outputs, 0), FLOATS(inputs, 0), count_of(TENSOR(outputs, 0)) * sizeof(float));
}

KERNEL(transpose) {
  const sampan_dev_tensor *in = TENSOR(inputs, 0), *out = TENSOR(outputs, 0);
  const int64_t* order = attribute(node, "order")->integers;
  for (int64_t i = count_of(out); i-- > 0;) {
    int64_t place = 0, rest = i;
    for (int axis = out->rank; axis-- > 0; rest /= out->sizes[axis])
      place += rest % out->sizes[axis] * stride_of(in, order[axis]);
    FLOATS(outputs, 0)[i] = FLOATS(inputs, 0)[place];
  }
}

KERNEL(dequantize) {
  const sampan_dev_tensor* q = TENSOR(inputs, 0);
  const int64_t steps = count_of(TENSOR(inputs, 1));
  const int64_t run = steps == 1 ? 1 : stride_of(q, *attribute(node, "axis")->integers);
  const int8_t* codes = memory[node->inputs[0]];
  float* out = FLOATS(outputs, 0);
  for (int64_t i = count_of(q); i-- > 0;) out[i] = (float)codes[i] * FLOATS(inputs, 1)[i / run % steps];
}

KERNEL(matmul) {
  const int64_t terms = TENSOR(inputs, 1)->sizes[0], columns = TENSOR(inputs, 1)->sizes[1];
  for (int64_t i = count_of(TENSOR(outputs, 0)); i-- > 0;) {
    const float *a = FLOATS(inputs, 0) + i / columns * terms, *b = FLOATS(inputs, 1) + i % columns;
    float sum = 0;
    for (int64_t k = 0; k < terms; ++k) sum += a[k] * b[k * columns];
    FLOATS(outputs, 0)[i] = sum;
  }
}

KERNEL(conv) {
  const int64_t *in = TENSOR(inputs, 0)->sizes, *filter = TENSOR(inputs, 1)->sizes,
                *out = TENSOR(outputs, 0)->sizes;
  const int64_t *strides = attribute(node, "strides")->integers,
                *dilations = attribute(node, "dilations")->integers;
  const int64_t *before = attribute(node, "before")->integers, groups = *attribute(node, "groups")->integers;
  const int64_t taps = filter[2] * filter[3];
  for (int64_t i = count_of(TENSOR(outputs, 0)); i-- > 0;) {
    const int64_t channel = i % out[3], pixel = i / out[3], first = channel / (out[3] / groups) * filter[1];
    float sum = 0;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t y = pixel / out[2] % out[1] * strides[0] - before[0] + tap / filter[3] * dilations[0];
      const int64_t x = pixel % out[2] * strides[1] - before[1] + tap % filter[3] * dilations[1];
      if (y < 0 || y >= in[1] || x < 0 || x >= in[2]) continue;
      const float* cells =
          FLOATS(inputs, 0) + ((pixel / (out[1] * out[2]) * in[1] + y) * in[2] + x) * in[3] + first;
      const float* weights = FLOATS(inputs, 1) + channel * filter[1] * taps + tap;
      for (int64_t c = 0; c < filter[1]; ++c) sum += cells[c] * weights[c * taps];
    }
    FLOATS(outputs, 0)[i] = sum;
  }
}

Kernel find_kernel(const sampan_dev_graph* graph, const sampan_dev_node* node, const char** why) {
  static const struct {
    const char* op;
    Kernel kernel;
  } table[] = {
      {"relu", relu},           {"add", arithmetic},        {"multiply", arithmetic}, {"reshape", reshape},
      {"transpose", transpose}, {"dequantize", dequantize}, {"matmul", matmul},       {"conv", conv}};
  Kernel kernel = NULL;
  for (size_t i = 0; i < sizeof table / sizeof *table; ++i) {
    if (strcmp(table[i].op, node->op) == 0) kernel = table[i].kernel;
  }
  if (!kernel) {
    *why = "it has no such op";
  } else if (TENSOR(outputs, 0)->dtype != SAMPAN_DEV_F32) {
    *why = "it computes in float32 only";
  } else if (kernel == dequantize && (TENSOR(inputs, 0)->dtype != SAMPAN_DEV_I8 || node->inputs[2] >= 0)) {
    *why = "it takes only symmetric int8";
  } else if (kernel == conv && TENSOR(inputs, 0)->rank != 4) {
    *why = "it convolves planes only";
  } else if (kernel == matmul && (TENSOR(inputs, 1)->rank != 2 || *attribute(node, "transpose_a")->integers ||
                                  *attribute(node, "transpose_b")->integers)) {
    *why = "it multiplies by one plain matrix only";
  } else {
    return kernel;
  }
  return NULL;
}
