/* backend.h for a build without CUDA. There is never a context, so nothing else gets called. */
#include "cuda/backend.h"

#include "core/error.h"

CifContext *cif_context_get_shared(int device, GError **error) {
  g_set_error(error, CIF_ERROR, CIF_ERROR_DEVICE, "This plugin was built without CUDA");
  return NULL;
}

CifContext *cif_context_ref(CifContext *context) {
  g_assert_not_reached();
}

void cif_context_unref(CifContext *context) {
  g_assert_not_reached();
}

void *cif_pinned_alloc(CifContext *context, size_t size) {
  g_assert_not_reached();
}

void cif_pinned_free(CifContext *context, void *memory, size_t size) {
  g_assert_not_reached();
}

bool cif_pin_in_place(CifContext *context, void *memory, size_t size) {
  g_assert_not_reached();
}

void cif_unpin_in_place(CifContext *context, void *memory) {
  g_assert_not_reached();
}

CifBackend *cif_cuda_backend_new(CifContext *context, guint n_threads) {
  g_assert_not_reached();
}
