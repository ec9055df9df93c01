/* Calls of the CUDA driver, which both the elements and GStreamer look up by name. */
#define _GNU_SOURCE
#include "ledger.h"

#include <cuda.h>
#include <dlfcn.h>
#include <gmodule.h>

#define WRAP(name, ...)                                                                            \
  static __typeof__(name) *real_##name;                                                            \
  static CUresult wrap_##name(__VA_ARGS__)

/* The header's macros add the version to a name, as in cuMemFree_v2. */
#define HOOK(name)                                                                                 \
  { G_STRINGIFY(name), (gpointer *)&real_##name, wrap_##name }

typedef struct {
  const char *name;
  gpointer *real;
  gpointer wrapper;
} Hook;

static gboolean reroute(const Hook *hook, const char *name, gpointer *symbol) {
  while (hook->name && strcmp(hook->name, name) != 0)
    hook++;
  if (hook->name) {
    *hook->real = *symbol;
    *symbol = hook->wrapper;
  }
  return TRUE;
}

WRAP(cuDeviceGet, CUdevice *device, int ordinal) {
  return ledger_fails("cuDeviceGet", CALL_ON_HOST) ? CUDA_ERROR_INVALID_DEVICE
                                                   : real_cuDeviceGet(device, ordinal);
}

WRAP(cuDevicePrimaryCtxRetain, CUcontext *context, CUdevice device) {
  return ledger_fails("cuDevicePrimaryCtxRetain", CALL_ON_HOST)
             ? CUDA_ERROR_OUT_OF_MEMORY
             : real_cuDevicePrimaryCtxRetain(context, device);
}

WRAP(cuCtxPushCurrent, CUcontext context) {
  return ledger_fails("cuCtxPushCurrent", CALL_ON_HOST) ? CUDA_ERROR_INVALID_CONTEXT
                                                        : real_cuCtxPushCurrent(context);
}

WRAP(cuTensorMapEncodeTiled, CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
     void *data, const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
     const cuuint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
     CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return ledger_fails("cuTensorMapEncodeTiled", CALL_ON_HOST)
             ? CUDA_ERROR_INVALID_VALUE
             : real_cuTensorMapEncodeTiled(map, type, rank, data, sizes, strides, box, steps,
                                           interleave, swizzle, promotion, fill);
}

__typeof__(g_module_symbol) __real_g_module_symbol;

/* The elements' own look-ups. */
gboolean __wrap_g_module_symbol(GModule *module, const gchar *name, gpointer *symbol) {
  static const Hook hooks[] = {HOOK(cuDeviceGet),
                               HOOK(cuDevicePrimaryCtxRetain),
                               HOOK(cuCtxPushCurrent),
                               HOOK(cuTensorMapEncodeTiled),
                               {0}};
  return __real_g_module_symbol(module, name, symbol) && reroute(hooks, name, symbol);
}

WRAP(cuMemAllocPitch, CUdeviceptr *memory, size_t *pitch, size_t row_bytes, size_t rows,
     unsigned element_bytes) {
  CUresult result = ledger_fails("cuMemAllocPitch", CALL_ON_HOST)
                        ? CUDA_ERROR_OUT_OF_MEMORY
                        : real_cuMemAllocPitch(memory, pitch, row_bytes, rows, element_bytes);
  if (result == CUDA_SUCCESS)
    ledger_hold(HELD_DEVICE_BYTES, (gpointer)*memory, *pitch * rows);
  return result;
}

WRAP(cuMemFree, CUdeviceptr memory) {
  ledger_release(HELD_DEVICE_BYTES, (gpointer)memory);
  return real_cuMemFree(memory);
}

static void count_copy(const CUDA_MEMCPY2D *copy) {
  if ((copy->srcMemoryType == CU_MEMORYTYPE_HOST) != (copy->dstMemoryType == CU_MEMORYTYPE_HOST))
    ledger_add(COUNT_BUS_BYTES, (gint64)(copy->WidthInBytes * copy->Height));
}

WRAP(cuMemcpy2D, const CUDA_MEMCPY2D *copy) {
  count_copy(copy);
  return real_cuMemcpy2D(copy);
}

WRAP(cuMemcpy2DAsync, const CUDA_MEMCPY2D *copy, CUstream stream) {
  count_copy(copy);
  return real_cuMemcpy2DAsync(copy, stream);
}

/* Defined in the program, this takes the place of GLib's for GStreamer's libraries too. */
gboolean g_module_symbol(GModule *module, const gchar *name, gpointer *symbol) {
  static const Hook hooks[] = {
      HOOK(cuMemAllocPitch), HOOK(cuMemFree), HOOK(cuMemcpy2D), HOOK(cuMemcpy2DAsync), {0}};
  __typeof__(g_module_symbol) *glibs = dlsym(RTLD_NEXT, "g_module_symbol");
  return glibs(module, name, symbol) && reroute(hooks, name, symbol);
}
