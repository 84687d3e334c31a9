/* The sample device with counters, and with options that make it choosy or faulty:
 *   declines=OPS   it declines these ops
 *   fails=WHEN     "open", "supports", "compile", "memory" or "run"
 *   fails=odd      it declines to compile for an input with an odd number of elements */
#define _POSIX_C_SOURCE 200809L
#include <time.h>

#define sampan_dev_entry sample_entry
#include "device.c"
#undef sampan_dev_entry

#ifndef ABI_MAJOR
#define ABI_MAJOR SAMPAN_DEV_ABI_MAJOR
#endif

SAMPAN_DEV_EXPORT long compiles, cache_hits, programs, runs, overlaps, int8_weights, devices;
static int callers;

struct Probe {
  sampan_dev_device sample;
  const char *declines, *fails;
};
static const char* failing_run;

static int fails(sampan_dev_device* device, const char* when) {
  return !strcmp(((struct Probe*)device)->fails, when);
}

static sampan_dev_status probe_open(const sampan_dev_settings* settings, sampan_dev_device** device,
                                    sampan_dev_message* message) {
  struct Probe probe = {{settings->cache}, "", ""};
  for (int i = 0; i < settings->option_count; ++i)
    *(strcmp(settings->option_names[i], "fails") ? &probe.declines : &probe.fails) =
        settings->option_values[i];
  if (fails(&probe.sample, "open")) return report(message, SAMPAN_DEV_FAILED, "the card is not plugged in");
  *device = memcpy(malloc(sizeof probe), &probe, sizeof probe);
  failing_run = fails(*device, "run") ? "the card overheated" : NULL;
  ++devices;
  return SAMPAN_DEV_OK;
}

static void probe_close(sampan_dev_device* device) {
  --devices;
  close_device(device);
}

static sampan_dev_status probe_supports(sampan_dev_device* device, const sampan_dev_graph* graph,
                                        sampan_dev_message* message) {
  if (fails(device, "supports")) return report(message, SAMPAN_DEV_FAILED, "the driver is confused");
  if (strstr(((struct Probe*)device)->declines, graph->nodes[graph->node_count - 1]->op))
    return report(message, SAMPAN_DEV_DECLINED, "it was told not to");
  return supports(device, graph, message);
}

static sampan_dev_status probe_compile(sampan_dev_device* device, const sampan_dev_job* job,
                                       sampan_dev_program** program, sampan_dev_message* message) {
  const sampan_dev_graph* graph = job->graph;
  if (fails(device, "compile")) return report(message, SAMPAN_DEV_FAILED, "the compiler crashed");
  if (fails(device, "memory")) return report(message, SAMPAN_DEV_NO_MEMORY, "the card is full");
  if (fails(device, "odd") && count_of(graph->tensors[graph->inputs[0]]) % 2 == 1)
    return report(message, SAMPAN_DEV_DECLINED, "the size is odd");
  if (job->general->node_count != graph->node_count || job->general->tensor_count != graph->tensor_count)
    return report(message, SAMPAN_DEV_FAILED, "the general graph is another graph");
  for (int i = 0; i < graph->tensor_count; ++i)
    int8_weights += graph->tensors[i]->role == SAMPAN_DEV_WEIGHT && graph->tensors[i]->dtype == SAMPAN_DEV_I8;
  const sampan_dev_status status = compile(device, job, program, message);
  ++compiles, ++programs;
  cache_hits += (*program)->is_planned;
  return status;
}

static sampan_dev_status probe_run(sampan_dev_program* program, const void* const* inputs,
                                   void* const* outputs, sampan_dev_message* message) {
  const struct timespec pause = {0, 200000};
  const char* failure = failing_run;
  failing_run = NULL;
  if (failure) return report(message, SAMPAN_DEV_FAILED, failure);
  overlaps += __atomic_fetch_add(&callers, 1, __ATOMIC_SEQ_CST);
  ++runs;
  nanosleep(&pause, NULL);
  const sampan_dev_status status = run(program, inputs, outputs, message);
  __atomic_fetch_sub(&callers, 1, __ATOMIC_SEQ_CST);
  return status;
}

static void probe_release(sampan_dev_program* program) {
  --programs;
  release(program);
}

SAMPAN_DEV_EXPORT const sampan_dev_plugin* sampan_dev_entry(void) {
  static const sampan_dev_plugin plugin = {ABI_MAJOR,     0,           "1",          0,
                                           probe_open,    probe_close, identity,     probe_supports,
                                           probe_compile, probe_run,   probe_release};
  return &plugin;
}
