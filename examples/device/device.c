/* A whole plug-in device, to start your own from. Its "compiler" only gives each tensor a place in one
 * buffer, but it keeps that result in the cache as a real one would keep its binary. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

struct sampan_dev_device {
  const sampan_dev_cache* cache;
};

struct sampan_dev_program {
  const sampan_dev_graph* graph; /* Sampan keeps it, and its weights, until `release` */
  size_t plan_bytes;
  int64_t* plan; /* where each computed tensor starts in `buffer`, and then the buffer's length */
  float* buffer;
  void** memory;
  int is_planned;
};

static sampan_dev_status report(sampan_dev_message* message, sampan_dev_status status, const char* reason) {
  snprintf(message->text, sizeof message->text, "%s", reason);
  return status;
}

static sampan_dev_status open_device(const sampan_dev_settings* settings, sampan_dev_device** device,
                                     sampan_dev_message* message) {
  if (settings->option_count > 0) {
    snprintf(message->text, sizeof message->text, "there is no option \"%s\"", settings->option_names[0]);
    return SAMPAN_DEV_BAD_INPUT;
  }
  *device = malloc(sizeof **device);
  if (!*device) return report(message, SAMPAN_DEV_NO_MEMORY, "out of memory");
  (*device)->cache = settings->cache;
  return SAMPAN_DEV_OK;
}

static void close_device(sampan_dev_device* device) { free(device); }

static const char* identity(sampan_dev_device* device) {
  (void)device;
  return "plain loops on the host";
}

static sampan_dev_status supports(sampan_dev_device* device, const sampan_dev_graph* graph,
                                  sampan_dev_message* message) {
  const char* why = NULL;
  (void)device;
  if (find_kernel(graph, graph->nodes[graph->node_count - 1], &why)) return SAMPAN_DEV_OK;
  return report(message, SAMPAN_DEV_DECLINED, why);
}

static void release(sampan_dev_program* program) {
  free(program->plan);
  free(program->buffer);
  free(program->memory);
  free(program);
}

/* An entry that does not suit is no error: the program is then compiled afresh. */
static void receive_plan(void* context, const void* bytes, size_t size) {
  sampan_dev_program* program = context;
  program->is_planned = size == program->plan_bytes;
  if (program->is_planned) memcpy(program->plan, bytes, size);
}

static void make_plan(sampan_dev_program* program) {
  const sampan_dev_graph* graph = program->graph;
  for (int32_t i = 0; i < graph->tensor_count; ++i) {
    const sampan_dev_tensor* tensor = graph->tensors[i];
    program->plan[i + 1] = program->plan[i] + (tensor->role == SAMPAN_DEV_COMPUTED ? count_of(tensor) : 0);
  }
}

static sampan_dev_status compile(sampan_dev_device* device, const sampan_dev_job* job,
                                 sampan_dev_program** result, sampan_dev_message* message) {
  const sampan_dev_cache* cache = device->cache;
  const size_t count = (size_t)job->graph->tensor_count;
  sampan_dev_program* program = calloc(1, sizeof *program);
  if (!program) return report(message, SAMPAN_DEV_NO_MEMORY, "out of memory");
  program->graph = job->graph;
  program->plan_bytes = (count + 1) * sizeof(int64_t);
  program->plan = calloc(1, program->plan_bytes);
  program->memory = calloc(count, sizeof(void*));
  if (program->plan && program->memory) {
    if (cache) cache->load(cache->self, job->key, receive_plan, program);
    if (!program->is_planned) {
      make_plan(program);
      if (cache) cache->store(cache->self, job->key, program->plan, program->plan_bytes);
    }
    program->buffer = calloc((size_t)program->plan[count], sizeof(float));
  }
  if (!program->buffer) {
    release(program);
    return report(message, SAMPAN_DEV_NO_MEMORY, "out of memory");
  }
  *result = program;
  return SAMPAN_DEV_OK;
}

/* The plug-in does not set SAMPAN_DEV_CONCURRENT_RUNS, so one buffer for each program is enough. */
static sampan_dev_status run(sampan_dev_program* program, const void* const* inputs, void* const* outputs,
                             sampan_dev_message* message) {
  const sampan_dev_graph* graph = program->graph;
  for (int32_t i = 0; i < graph->tensor_count; ++i) {
    const void* constant = graph->tensors[i]->data;
    program->memory[i] = constant ? (void*)constant : program->buffer + program->plan[i];
  }
  for (int32_t i = 0; i < graph->input_count; ++i) program->memory[graph->inputs[i]] = (void*)inputs[i];
  for (int32_t i = 0; i < graph->output_count; ++i) program->memory[graph->outputs[i]] = outputs[i];
  for (int32_t i = 0; i < graph->node_count; ++i) {
    const char* why = NULL;
    const Kernel kernel = find_kernel(graph, graph->nodes[i], &why);
    if (!kernel) return report(message, SAMPAN_DEV_FAILED, why);
    kernel(graph, graph->nodes[i], program->memory);
  }
  return SAMPAN_DEV_OK;
}

const sampan_dev_plugin* sampan_dev_entry(void) {
  static const sampan_dev_plugin plugin = {.abi_major = SAMPAN_DEV_ABI_MAJOR,
                                           .abi_minor = SAMPAN_DEV_ABI_MINOR,
                                           .version = "1",
                                           .open = open_device,
                                           .close = close_device,
                                           .identity = identity,
                                           .supports = supports,
                                           .compile = compile,
                                           .run = run,
                                           .release = release};
  return &plugin;
}
