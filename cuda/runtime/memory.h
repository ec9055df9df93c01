/* Device and pinned memory. Freeing either waits for all of a context's work, and holds up every
 * thread that has more for it. So once back ends share a context, what they give back is kept for
 * the next to ask, up to a limit, until the last of them is gone. */
#pragma once

#include "cuda/runtime/context.h"

typedef enum { CIF_MEMORY_DEVICE, CIF_MEMORY_PINNED, CIF_N_MEMORY_KINDS } CifMemoryKind;

/* These two act on the context that is pushed. New memory may hold anything. */
cudaError_t cif_memory_take(CifMemoryKind kind, size_t size, void **memory);

/* With the size that was asked for. The GPU must have finished with it. */
void cif_memory_give_back(CifMemoryKind kind, size_t size, void *memory);

/* Whether the GPU can reach a byte of host memory, at the same address. */
bool cif_memory_is_pinned(const uint8_t *byte);

/* Around a back end's life. */
void cif_memory_join(CifContext *context);
void cif_memory_leave(CifContext *context);
