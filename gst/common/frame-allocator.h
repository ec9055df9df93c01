/* Host memory for frames: pinned while a budget lasts, so that a downstream element that hoards
 * buffers cannot lock memory without bound, and ordinary after that. Unlike GStreamer's default
 * allocator, it returns NULL when memory runs out. */
#pragma once

#include "cuda/backend.h"

/* With no context, nothing is pinned. Its memory keeps it, and so the context, alive. */
GstAllocator *cif_frame_allocator_new(CifContext *context);

/* Whether it is one of the pinned memories that such an allocator has made. */
gboolean cif_frame_memory_is_pinned(GstMemory *memory);
