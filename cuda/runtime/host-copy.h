/* Copies within host memory, to and from what the GPU can reach. They need no context. */
#pragma once

#include "cuda/runtime/transfer.h"

/* Copies to the start of a block in host memory, for the GPU to read. */
void cif_block_fill(const CifBlock *block, const void *data, size_t size);

/* Between frames in host memory, on several threads. It is quicker if the target's padding may be
 * overwritten. */
void cif_frame_copy_on_host(const CifFrame *to, const CifFrame *from, const CifFrameSize *size,
                            bool owns_padding, int n_threads);
