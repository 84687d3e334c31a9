/* The interface between Sampan and a plug-in device. It is plain C, and a plug-in links with nothing of
 * Sampan's. docs/reference/plug-ins.md is the guide, and lists the ops and their attributes.
 *
 * A plug-in is a shared library, libsampan_NAME.so, that exports `sampan_dev_entry`. When a model loads,
 * Sampan opens the device and asks which ops it takes. When inputs of new shapes come, it has each subgraph
 * compiled for exactly those shapes, with the arithmetic on shapes already done. The latest few programs are
 * kept.
 *
 * Sampan loads a plug-in of its own major version, whatever the minor one. A new minor version only adds:
 * - members at the ends of structs, none of which is held in an array by value. Each side reads only those
 *   that the other's `abi_minor` has;
 * - ops, which a plug-in that has never heard of them declines;
 * - dtypes, roles, precisions, attributes and their values, which Sampan never shows to an older plug-in;
 * - flags, which an older Sampan ignores, and statuses, which it takes for SAMPAN_DEV_FAILED. */
#ifndef SAMPAN_DEVICE_H
#define SAMPAN_DEVICE_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SAMPAN_DEV_ABI_MAJOR 1
#define SAMPAN_DEV_ABI_MINOR 0

#if defined(_WIN32)
#define SAMPAN_DEV_EXPORT __declspec(dllexport)
#else
#define SAMPAN_DEV_EXPORT __attribute__((visibility("default")))
#endif

/* What a call returns. With any but the first, it also writes the reason to its `message`. */
typedef int32_t sampan_dev_status;
enum {
  SAMPAN_DEV_OK = 0,
  SAMPAN_DEV_DECLINED = 1,  /* not this op, these shapes or this precision; from `open`, not this machine */
  SAMPAN_DEV_BAD_INPUT = 2, /* the user's fault: an unknown option, or an index out of range */
  SAMPAN_DEV_NO_MEMORY = 3,
  SAMPAN_DEV_FAILED = 4
};

typedef struct sampan_dev_message {
  char text[1024]; /* UTF-8, ending with a zero */
} sampan_dev_message;

/* A boolean is one byte, 0 or 1. */
typedef int32_t sampan_dev_dtype;
enum {
  SAMPAN_DEV_BOOL = 0,
  SAMPAN_DEV_I8 = 1,
  SAMPAN_DEV_U8 = 2,
  SAMPAN_DEV_I16 = 3,
  SAMPAN_DEV_I32 = 4,
  SAMPAN_DEV_I64 = 5,
  SAMPAN_DEV_F16 = 6,
  SAMPAN_DEV_BF16 = 7,
  SAMPAN_DEV_F32 = 8,
  SAMPAN_DEV_F64 = 9
};

/* Where a tensor's elements come from. */
typedef int32_t sampan_dev_role;
enum {
  SAMPAN_DEV_INPUT = 0,    /* each run brings them */
  SAMPAN_DEV_COMPUTED = 1, /* a node makes them */
  SAMPAN_DEV_WEIGHT = 2,   /* `data`: the same for all shapes */
  SAMPAN_DEV_DERIVED = 3   /* `data`: worked out from the shapes, as position ids and anchors are */
};

/* In a general graph, what depends on the inputs' shapes is marked: a size by the first of these, an element
 * of an integer attribute by the second, and an element of a real attribute by NaN. */
#define SAMPAN_DEV_DYNAMIC (-1)
#define SAMPAN_DEV_UNKNOWN INT64_MIN

typedef struct sampan_dev_tensor {
  sampan_dev_dtype dtype;
  sampan_dev_role role;
  int32_t rank;         /* 0 to 9 */
  const int64_t* sizes; /* never 0 */
  /* Row-major with no gaps, and aligned for the dtype. It stays valid and unchanged until the program is
   * released, and a weight until every program of its subgraph is. Null for inputs and computed tensors, and
   * for derived ones in a general graph. */
  const void* data;
  /* For a weight, a number other than 0 that stands for these elements until the device is closed. By it, the
   * programs for several shapes can share one uploaded or packed copy. */
  uint64_t weight_id;
} sampan_dev_tensor;

/* A list of integers or of reals; the other pointer is null. One number is a list of one. */
typedef struct sampan_dev_attribute {
  const char* name;
  int32_t count;
  const int64_t* integers;
  const double* reals;
} sampan_dev_attribute;

typedef struct sampan_dev_node {
  const char* op;     /* such as "conv" or "relu" */
  const char* origin; /* its place in the model's file, for messages */
  int32_t input_count, output_count, attribute_count;
  const int32_t* inputs; /* indices of tensors; -1 is an optional input that was left out */
  const int32_t* outputs;
  const sampan_dev_attribute* const* attributes;
} sampan_dev_node;

/* Each tensor is written once, and the nodes stand in an order in which they can run. The outputs are
 * distinct computed tensors, which later nodes may read too. A computed tensor of which only the shape was
 * wanted has no reader. */
typedef struct sampan_dev_graph {
  int32_t tensor_count, node_count, input_count, output_count;
  const sampan_dev_tensor* const* tensors;
  const sampan_dev_node* const* nodes;
  const int32_t* inputs;
  const int32_t* outputs;
} sampan_dev_graph;

/* Bytes that outlast the process, on disk or in the user's memory. Sampan keeps apart the entries of
 * different devices, versions, identities and precisions, and hides damaged ones. A device that cannot use an
 * entry builds it again and stores that. Both functions may be called from any thread, from the return of
 * `open` until the device is closed. */
typedef struct sampan_dev_cache {
  void* self;
  /* Returns 0 if there is no entry. Otherwise it calls `receive` once, with bytes that last for that call,
   * and returns 1. */
  int32_t (*load)(void* self, const char* key, void (*receive)(void* context, const void* bytes, size_t size),
                  void* context);
  void (*store)(void* self, const char* key, const void* bytes, size_t size);
} sampan_dev_cache;

/* All of it stays valid until the device is closed. */
typedef struct sampan_dev_settings {
  uint32_t abi_minor;    /* Sampan's */
  int32_t threads;       /* for a device that computes on the CPU; at least 1 */
  const char* precision; /* "fp32", "fp16" or "bf16": the least that arithmetic on float32 tensors may have */
  int32_t option_count;  /* the user's options for this device, which refuses any that it does not know */
  const char* const* option_names;
  const char* const* option_values;
  const sampan_dev_cache* cache; /* null if the user asked for none */
} sampan_dev_settings;

/* All of it stays valid until the program is released. */
typedef struct sampan_dev_job {
  /* Every size and attribute is known. */
  const sampan_dev_graph* graph;
  /* The same nodes and tensors for any input shapes. A device that compiles slowly may build one program from
   * this, and read the rest from `graph`. A window's `after` may be larger in `graph` even if it is known
   * here, when the window is wider than the padded map. */
  const sampan_dev_graph* general;
  /* The same for every shape of one subgraph, and never again used for another. */
  uint64_t subgraph_id;
  /* Keys for the cache, or null if there is none: digests of `graph` and of `general`, with the weights. */
  const char* key;
  const char* general_key;
} sampan_dev_job;

/* The plug-in defines these two. */
typedef struct sampan_dev_device sampan_dev_device;
typedef struct sampan_dev_program sampan_dev_program;

enum {
  /* `run` may be called at any time from any number of threads, for one program too. Without this flag, and
   * for the other functions even with it, a device gets one call at a time, though from any thread. */
  SAMPAN_DEV_CONCURRENT_RUNS = 1
};

/* No function may throw or end the process. Each model opens a device of its own. */
typedef struct sampan_dev_plugin {
  uint32_t abi_major, abi_minor; /* the two macros above */
  const char* version;           /* changes whenever cached entries go stale */
  uint32_t flags;

  /* Declines if the hardware or its driver is missing. */
  sampan_dev_status (*open)(const sampan_dev_settings* settings, sampan_dev_device** device,
                            sampan_dev_message* message);
  /* After the last of its programs has been released. */
  void (*close)(sampan_dev_device* device);
  /* One line, for people and for the cache: the hardware, the driver, and any option that changes programs.
   * It has to last until the next call. */
  const char* (*identity)(sampan_dev_device* device);

  /* Whether the device takes the last node of a general graph, which lasts for the call only. Any nodes
   * before it are the "dequantize" nodes that make its inputs. A device declines the ops that it has never
   * heard of. */
  sampan_dev_status (*supports)(sampan_dev_device* device, const sampan_dev_graph* graph,
                                sampan_dev_message* message);
  /* If this declines, the CPU runs the subgraph at these shapes, slowly, unless the user forbade that. */
  sampan_dev_status (*compile)(sampan_dev_device* device, const sampan_dev_job* job,
                               sampan_dev_program** program, sampan_dev_message* message);
  /* Host memory, laid out as `data` is, in the order of the graph's inputs and outputs. The inputs must not
   * be written. The outputs overlap nothing, and are complete on return. */
  sampan_dev_status (*run)(sampan_dev_program* program, const void* const* inputs, void* const* outputs,
                           sampan_dev_message* message);
  void (*release)(sampan_dev_program* program);
} sampan_dev_plugin;

/* The one function that a plug-in exports. Its result lasts for good: a plug-in is never unloaded. */
SAMPAN_DEV_EXPORT const sampan_dev_plugin* sampan_dev_entry(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif
