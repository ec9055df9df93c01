/* A pool of buffers that are cut to the length of each tensor. */
#pragma once

#include "gst/common/engine.h"

/* Configured, for tensors of up to that one's size. `like` is as for cif_interop_pool_new().
 * NULL if it cannot be made. */
GstBufferPool *cif_tensor_pool_new(CifEngine *engine, GstCaps *caps, const CifVideo *largest,
                                   GstBufferPool *like);

/* For a buffer fresh from such a pool. Fails if memory runs out. */
gboolean cif_tensor_pool_cut(GstBuffer *buffer, gsize bytes);
