/* Whole pipelines, for tests that need real neighbours, a clock or seeking. */
#pragma once

#include <gst/app/app.h>

#define CUDA_CAPS "video/x-raw(memory:CUDAMemory)"

typedef struct {
  GstElement *bin;
  GstAppSrc *source; /* the appsrc named "in", if there is one */
  GstAppSink *sink;  /* the appsink named "out", if there is one */
} Pipeline;

/* Parses a launch line; the pipeline is not started. */
Pipeline *pipeline_new(const char *launch, ...) G_GNUC_PRINTF(1, 2);
void pipeline_free(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_free)

/* The element with this name, which the pipeline goes on owning. */
GstElement *pipeline_element(Pipeline *pipeline, const char *name);
/* The current caps on a pad of a named element. */
GstCaps *pipeline_caps(Pipeline *pipeline, const char *element, const char *pad);

/* These wait, and fail on an error message. */
void pipeline_set_state(Pipeline *pipeline, GstState state);
void pipeline_run_to_eos(Pipeline *pipeline);
/* The next frame at the sink, or NULL after the last. Starts the pipeline if it is stopped. */
GstSample *pipeline_pull(Pipeline *pipeline);

/* Plays the pipeline, which must fail with an error that contains `cause`. */
void pipeline_assert_fails(Pipeline *pipeline, const char *cause);

gboolean caps_have_cuda_memory(const GstCaps *caps);
