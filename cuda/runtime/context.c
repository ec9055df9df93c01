#include "cuda/runtime/context.h"

#include "core/error.h"

#include <gmodule.h>

/* The runtime has no calls for these. They are looked up, so the plugin loads without a driver. */
static struct {
  CUresult (*get_device)(CUdevice *device, int ordinal);
  CUresult (*retain_primary)(CUcontext *context, CUdevice device);
  CUresult (*release_primary)(CUdevice device);
  CUresult (*push)(CUcontext context);
  CUresult (*pop)(CUcontext *context);
  __typeof__(cuTensorMapEncodeTiled) *encode_map;
} driver;

static gpointer load_driver(gpointer unused) {
  GModule *module = g_module_open("libcuda.so.1", G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
  gboolean complete =
      module && g_module_symbol(module, "cuDeviceGet", (gpointer *)&driver.get_device) &&
      g_module_symbol(module, "cuDevicePrimaryCtxRetain", (gpointer *)&driver.retain_primary) &&
      g_module_symbol(module, "cuDevicePrimaryCtxRelease_v2",
                      (gpointer *)&driver.release_primary) &&
      g_module_symbol(module, "cuCtxPushCurrent_v2", (gpointer *)&driver.push) &&
      g_module_symbol(module, "cuCtxPopCurrent_v2", (gpointer *)&driver.pop) &&
      g_module_symbol(module, "cuTensorMapEncodeTiled", (gpointer *)&driver.encode_map);
  return complete ? module : NULL;
}

static gboolean find_driver(GError **error) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, load_driver, NULL) ||
         cif_fail(error, CIF_ERROR_DEVICE,
                  "CUDA needs the NVIDIA driver (libcuda.so.1), which is missing or too old");
}

gboolean cif_cuda_check(cudaError_t status, const char *action, GError **error) {
  return status == cudaSuccess ||
         cif_fail(error, status == cudaErrorMemoryAllocation ? CIF_ERROR_MEMORY : CIF_ERROR_DEVICE,
                  "CUDA could not %s: %s", action, cudaGetErrorString(status));
}

/* The driver and the runtime number their errors alike. */
static gboolean check_driver(CUresult result, const char *action, GError **error) {
  return cif_cuda_check((cudaError_t)result, action, error);
}

static _Thread_local CUcontext pushed;

gboolean cif_context_push(CifContext *context, GError **error) {
  gboolean is_in = check_driver(driver.push(context->handle), "enter its context", error);
  pushed = is_in ? context->handle : NULL;
  return is_in;
}

CUcontext cif_context_pushed(void) {
  return pushed;
}

void cif_context_pop(void) {
  pushed = NULL;
  driver.pop(&(CUcontext){NULL});
}

CifContext *cif_context_new_wrapped(CUcontext handle, int device, GstObject *wrapper,
                                    GError **error) {
  CifContext context = {.handle = handle, .device = device};
  if (!find_driver(error) || !cif_context_push(&context, error))
    return NULL;
  context.gpu.encode_map = driver.encode_map;
  cudaError_t status = cif_kernels_init(&context.gpu, device);
  cif_context_pop();
  if (!cif_cuda_check(status, "load the kernels", error))
    return NULL;
  context.wrapper = wrapper ? gst_object_ref(wrapper) : NULL;
  return g_atomic_rc_box_dup(sizeof context, &context);
}

static CifContext *primary_context_new(int ordinal, GError **error) {
  int count = 0;
  CUdevice device = 0;
  CUcontext handle = NULL;
  if (!find_driver(error) || !cif_cuda_check(cudaGetDeviceCount(&count), "find a GPU", error))
    return NULL;
  if (ordinal >= count) {
    g_set_error(error, CIF_ERROR, CIF_ERROR_DEVICE, "There is no CUDA device %d; the last is %d",
                ordinal, count - 1);
    return NULL;
  }
  if (!check_driver(driver.get_device(&device, ordinal), "open the GPU", error) ||
      !check_driver(driver.retain_primary(&handle, device), "open the GPU", error))
    return NULL;
  CifContext *context = cif_context_new_wrapped(handle, ordinal, NULL, error);
  if (!context)
    driver.release_primary(device);
  return context;
}

CifContext *cif_context_get_shared(int device, GError **error) {
  static GMutex lock;
  static GHashTable *contexts; /* by device */
  g_mutex_lock(&lock);
  if (!contexts)
    contexts = g_hash_table_new(NULL, NULL);
  CifContext *context = g_hash_table_lookup(contexts, GINT_TO_POINTER(device));
  if (!context && (context = primary_context_new(device, error)))
    g_hash_table_insert(contexts, GINT_TO_POINTER(device), context);
  g_mutex_unlock(&lock);
  return context ? cif_context_ref(context) : NULL;
}

CifContext *cif_context_ref(CifContext *context) {
  return g_atomic_rc_box_acquire(context);
}

static void clear_context(gpointer context) {
  gst_clear_object(&((CifContext *)context)->wrapper);
}

void cif_context_unref(CifContext *context) {
  g_atomic_rc_box_release_full(context, clear_context);
}
