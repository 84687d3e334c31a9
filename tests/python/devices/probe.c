/* The sample device with counters, and with options that make it choosy or faulty:
 *   declines=OPS   it declines these ops
 *   fails=WHEN     "absent", "open", "supports", "compile", "memory" or "run"
 *   fails=odd      it declines to compile for an input with an odd number of elements */
#define _POSIX_C_SOURCE 200809L
#include <time.h>

#define sampan_dev_entry sample_entry
#include "device.c"
#undef sampan_dev_entry

#ifndef ABI_MAJOR
#define ABI_MAJOR SAMPAN_DEV_ABI_MAJOR
#endif
#ifndef ABI_MINOR
#define ABI_MINOR SAMPAN_DEV_ABI_MINOR
#endif
#ifndef FLAGS
#define FLAGS 0
#endif

/* Plug-ins in the field have these layouts. A new member goes after the ones named here. */
#define STAYS_AT(type, member, offset) \
  _Static_assert(sizeof(void*) != 8 || offsetof(sampan_dev_##type, member) == offset, #type " has changed")
STAYS_AT(tensor, weight_id, 32);
STAYS_AT(attribute, reals, 24);
STAYS_AT(node, attributes, 48);
STAYS_AT(graph, outputs, 40);
STAYS_AT(cache, store, 16);
STAYS_AT(settings, cache, 40);
STAYS_AT(job, general_key, 32);
STAYS_AT(plugin, release, 72);

SAMPAN_DEV_EXPORT long compiles, cache_hits, programs, runs, overlaps, int8_weights, devices, reused_ids;
static int callers;

struct Probe {
  sampan_dev_device sample;
  const char *declines, *fails;
  /* The first weights that it has been shown, and their first bytes. */
  uint64_t weight_ids[64];
  char first_bytes[64];
};
static const char* failing_run;

static int fails(sampan_dev_device* device, const char* when) {
  return !strcmp(((struct Probe*)device)->fails, when);
}

static void note_weights(sampan_dev_device* device, const sampan_dev_graph* graph) {
  struct Probe* probe = (struct Probe*)device;
  for (int i = 0; i < graph->tensor_count; ++i) {
    const sampan_dev_tensor* tensor = graph->tensors[i];
    if (tensor->role != SAMPAN_DEV_WEIGHT) continue;
    size_t k = 0;
    while (k < sizeof probe->first_bytes && probe->weight_ids[k] && probe->weight_ids[k] != tensor->weight_id)
      ++k;
    if (k == sizeof probe->first_bytes) continue;
    reused_ids += probe->weight_ids[k] && probe->first_bytes[k] != *(const char*)tensor->data;
    probe->weight_ids[k] = tensor->weight_id;
    probe->first_bytes[k] = *(const char*)tensor->data;
  }
}

static sampan_dev_status probe_open(const sampan_dev_settings* settings, sampan_dev_device** device,
                                    sampan_dev_message* message) {
  struct Probe probe = {{settings->cache}, "", ""};
  for (int i = 0; i < settings->option_count; ++i)
    *(strcmp(settings->option_names[i], "fails") ? &probe.declines : &probe.fails) =
        settings->option_values[i];
  if (fails(&probe.sample, "absent")) return report(message, SAMPAN_DEV_DECLINED, "there is no card");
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
  note_weights(device, graph);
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
  note_weights(device, graph);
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
  static const sampan_dev_plugin plugin = {ABI_MAJOR,     ABI_MINOR,   "1",          FLAGS,
                                           probe_open,    probe_close, identity,     probe_supports,
                                           probe_compile, probe_run,   probe_release};
  return &plugin;
}
