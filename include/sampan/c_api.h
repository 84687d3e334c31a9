/* Sampan for C, and for any language that can call C. docs/reference/c.md is the guide.
 *
 * - A function that can fail returns an error, to be freed, or NULL if it went well. Whatever it was to make
 * is NULL after an error. A NULL where something is needed is an error too, and no exception gets out.
 * - Arguments are read only during the call. A pointer into an object lasts until that object is freed.
 * - Any number of threads may use one object at once. Strings are UTF-8.
 * - Later versions add members only at the end of a struct, where zero means what their absence did. So a
 *   struct that you fill in starts with its size, and lists of Sampan's own structs are lists of pointers. */
#ifndef SAMPAN_C_API_H
#define SAMPAN_C_API_H

/* NOLINTBEGIN(modernize-*) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(default)
#endif

typedef struct sampan_error sampan_error;
typedef struct sampan_model sampan_model;
typedef struct sampan_task sampan_task;
typedef struct sampan_result sampan_result;

/* Such as "0.1.0". */
const char* sampan_version(void);

/* The kinds of error, as in <sampan/error.h>. Later versions may add kinds. */
enum {
  SAMPAN_OTHER_ERROR = 1,
  SAMPAN_MODEL_ERROR = 2,
  SAMPAN_UNSUPPORTED_ERROR = 3,
  SAMPAN_INPUT_ERROR = 4,
  SAMPAN_MEMORY_ERROR = 5
};

/* 0 and "" for NULL. */
int32_t sampan_error_kind(const sampan_error* error);
const char* sampan_error_message(const sampan_error* error);
/* Like the other functions that free, it takes NULL too. */
void sampan_error_free(sampan_error* error);

enum {
  SAMPAN_BOOL = 0,
  SAMPAN_INT8 = 1,
  SAMPAN_UINT8 = 2,
  SAMPAN_INT16 = 3,
  SAMPAN_INT32 = 4,
  SAMPAN_INT64 = 5,
  SAMPAN_FLOAT16 = 6,
  SAMPAN_BFLOAT16 = 7,
  SAMPAN_FLOAT32 = 8,
  SAMPAN_FLOAT64 = 9
};

/* For one level of an old sequence model's input: where its sequences start, and then the end. This one
 * struct will never grow. */
typedef struct sampan_offsets {
  const int64_t* values;
  size_t count;
} sampan_offsets;

/* A view of row-major elements. */
typedef struct sampan_tensor {
  /* sizeof(sampan_tensor) */
  size_t struct_size;
  const char* name;
  int32_t dtype;
  int32_t rank;
  const int64_t* shape;
  const void* data;
  /* The size of `data`, which must be what the shape and the dtype take. */
  size_t bytes;
  /* Only for an input, and as a rule NULL and 0. */
  const sampan_offsets* lod;
  size_t lod_levels;
} sampan_tensor;

/* `options` is NULL, or a list of strings such as "threads=2" that ends with NULL. */
sampan_error* sampan_model_load(const char* path, const char* const* options, sampan_model** model);
/* From the bytes of a model's one file, or of its graph and its weights. They are not needed afterwards. */
sampan_error* sampan_model_load_bytes(const void* graph, size_t graph_bytes, const void* weights,
                                      size_t weights_bytes, const char* const* options, sampan_model** model);
void sampan_model_free(sampan_model* model);

/* These have no data. A size that each run chooses is -1. A NULL model has none, and `count` may be NULL. */
const sampan_tensor* const* sampan_model_inputs(const sampan_model* model, size_t* count);
const sampan_tensor* const* sampan_model_outputs(const sampan_model* model, size_t* count);

/* `inputs` is an array. An input whose name is NULL is the model's input at the same place. The result has
 * tensors. */
sampan_error* sampan_model_run(const sampan_model* model, const sampan_tensor* inputs, size_t count,
                               sampan_result** result);
/* Frees the scratch memory that is kept between runs. */
void sampan_model_release_scratch(const sampan_model* model);

/* NV12 and NV21 are as from Android's cameras: of full range, with the chroma right after the luma. */
enum {
  SAMPAN_RGB = 0,
  SAMPAN_BGR = 1,
  SAMPAN_NV12 = 2,
  SAMPAN_NV21 = 3,
  SAMPAN_RGBA = 4,
  SAMPAN_BGRA = 5,
  SAMPAN_GREY = 6
};

typedef struct sampan_picture {
  /* sizeof(sampan_picture) */
  size_t struct_size;
  const uint8_t* pixels;
  int32_t width, height;
  int32_t format;
  /* The bytes from one row to the next; 0 stands for rows with no gaps. */
  size_t stride;
} sampan_picture;

/* A class, something that was found, or a line of text. */
typedef struct sampan_answer {
  /* The label, or the line's text. */
  const char* text;
  /* -1 for a line of text. */
  int32_t class_id;
  float score;
  /* x and y of each corner, clockwise from the top left; a rotated box's are as in <sampan/tasks.h>. Zeros
   * for a classifier's answer. */
  float corners[8];
} sampan_answer;

/* `kind` is "ocr", "classify", "detect", "layout" or "segment". The options name the models too: "det=PATH"
 * and "rec=PATH" for OCR, and "model=PATH" for the others. */
sampan_error* sampan_task_load(const char* kind, const char* const* options, sampan_task** task);
void sampan_task_free(sampan_task* task);
/* The result has answers or, for "segment", one tensor: int32 [height, width]. */
sampan_error* sampan_task_run(const sampan_task* task, const sampan_picture* picture, sampan_result** result);

/* A result may outlive what made it. A NULL result has nothing, and `count` may be NULL. */
const sampan_tensor* const* sampan_result_tensors(const sampan_result* result, size_t* count);
const sampan_answer* const* sampan_result_answers(const sampan_result* result, size_t* count);
void sampan_result_free(sampan_result* result);

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
