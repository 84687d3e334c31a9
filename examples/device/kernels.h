/* The sample's "hardware": a few float32 ops as plain loops. */
#ifndef SAMPLE_KERNELS_H
#define SAMPLE_KERNELS_H

#include <sampan/device.h>

/* Runs one node. `memory` has the elements of each of the graph's tensors. */
typedef void (*Kernel)(const sampan_dev_graph* graph, const sampan_dev_node* node, void* const* memory);

/* Null if there is none for the node, and `why` then says so. */
Kernel find_kernel(const sampan_dev_graph* graph, const sampan_dev_node* node, const char** why);

int64_t count_of(const sampan_dev_tensor* tensor);

#endif
