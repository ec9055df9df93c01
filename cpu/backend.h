#pragma once

#include "core/backend.h"

/* A back end that finishes each job within submit(). `n_threads` is as for cif_workers_count(). */
CifBackend *cif_cpu_backend_new(guint n_threads);

/* The instruction set in use: "baseline", "avx2" or "avx512". It is the best that the CPU has, up
 * to the one named by the variable CUDAIMGFILTER_CPU_ISA when the back end was made. */
const char *cif_cpu_backend_isa(const CifBackend *backend);
