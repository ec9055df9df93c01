/* Contexts, memory and pools shared with GStreamer's own CUDA elements, through gstreamer-cuda-1.0.
 * A build without that library finds none of them. */
#pragma once

#include "cuda/backend.h"

gboolean cif_interop_is_built(void);

/* The context that the element's pipeline has on `device` (any, for -1). Failing that, the shared
 * one, which the pipeline is then told of. */
CifContext *cif_interop_find_context(GstElement *element, int device, GError **error);

gboolean cif_interop_answer_query(GstElement *element, GstQuery *query, CifContext *context);

/* The context of a buffer in CUDA memory, if it is not `current` and is on `device` (any, for -1).
 */
CifContext *cif_interop_other_context(GstBuffer *buffer, CifContext *current, int device);

/* Whether kernels in `context` can use a buffer's memory. If so, adds the flag that maps it for
 * them, and sets the frame's stream. It waits for another element that is still writing there. */
gboolean cif_interop_is_on_device(GstBuffer *buffer, CifContext *context, GstMapFlags *access,
                                  CifFrame *frame);

/* Makes the stream of a buffer in CUDA memory the element's own, unless it has one already. */
void cif_interop_adopt_stream(GstElement *element, CifContext *context, GstBuffer *buffer);

/* A configured pool of CUDA memory, on the stream of `like` if that is such a pool and has one,
 * and otherwise on the element's own.
 * NULL if it cannot be made, or if it is `for_others` and only cif_interop_describe() makes it
 * usable. GStreamer cannot describe Bayer frames, so there is none for them. */
GstBufferPool *cif_interop_pool_new(GstElement *element, CifContext *context, GstCaps *caps,
                                    GstBufferPool *like, guint min, guint max, gboolean for_others);

/* Corrects the video meta of a buffer from such a pool. */
void cif_interop_describe(GstBuffer *buffer, const GstVideoInfo *info);
