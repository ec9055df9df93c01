/* Runs cudaimgtensor, and reads what it makes. */
#pragma once

#include "tests/support/job.h"

#define TENSOR_CAPS "other/tensors"
#define CUDA_TENSOR_CAPS "other/tensors(memory:CUDAMemory)"

/* A playing element, given properties as in a launch line. Downstream takes system memory. */
Rig *tensor_rig_new(const char *backend, const char *properties);

/* One frame through a new element on the back end under test. On CUDA it must have the CPU's bytes.
 * It uses the job's `properties`, `fields` and `input`. */
GstSample *tensor_run(const Job *job, const Image *input);

/* These compare the bytes. */
gboolean tensors_are_same(GstSample *a, GstSample *b);
void assert_same_tensors(GstSample *got, GstSample *expected);

typedef struct {
  const char *type;
  int n_items, channels, height, width;
  double *numbers; /* in that order, whatever the layout */
} Tensor;

Tensor tensor_read(GstSample *sample, gboolean is_nhwc);
void tensor_clear(Tensor *tensor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tensor, tensor_clear)

#define NUMBER(tensor, item, channel, x, y)                                                        \
  ((tensor)->numbers[(((gsize)(item) * (tensor)->channels + (channel)) * (tensor)->height + (y)) * \
                         (tensor)->width +                                                         \
                     (x)])

/* One of the arrays in its CudaImgItemsMeta. */
const GValue *items_field(GstSample *sample, const char *name);
