#pragma once

#include "core/backend.h"

/* A back end that finishes each job within submit(). `n_threads` is as for cif_workers_count(). */
CifBackend *cif_cpu_backend_new(guint n_threads);
