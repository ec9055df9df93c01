/* The CUDA back end, as the elements see it. It needs no CUDA header. */
#pragma once

#include "core/backend.h"

/* A CUDA context; reference-counted. */
typedef struct CifContext CifContext;

/* The device's primary context, which all elements and the application's own CUDA code share. Once
 * made, it lasts as long as the process. */
CifContext *cif_context_get_shared(int device, GError **error);

CifContext *cif_context_ref(CifContext *context);
void cif_context_unref(CifContext *context);

/* Page-locked host memory that any context can copy from at full speed; NULL if none is left. */
void *cif_pinned_alloc(CifContext *context, size_t size);
void cif_pinned_free(CifContext *context, void *memory, size_t size);

/* Makes someone else's memory the same, for a back end of the context; FALSE if it is not done.
 * Undoing it holds up all threads until the context's work is finished, and cannot be put off. So
 * it is refused once back ends share the context. */
bool cif_pin_in_place(CifContext *context, void *memory, size_t size);
void cif_unpin_in_place(CifContext *context, void *memory);

/* `n_threads`, as for cif_workers_count(), copy frames that are not pinned. */
CifBackend *cif_cuda_backend_new(CifContext *context, guint n_threads);
