/* NVIDIA's NPP doing the work of the kernel table. */
#pragma once

#include "work.h"

/* NPP has up to this many ways to do one work; the benchmark reports the fastest. */
enum { NPP_WAYS = 3 };

/* Starts one frame; FALSE if NPP has no such way. `scratch` holds an input frame and a kernel. */
gboolean npp_run(int way, const Prepared *prepared, const CifRows *input, const CifRows *output,
                 uint8_t *scratch, cudaStream_t stream);
