/* Every call of the CUDA runtime that the elements make. */
#include "wrap-runtime.h"

#include "ledger.h"

#include "cuda/kernels/kernels.h"

#define WRAP(name, ...)                                                                            \
  __typeof__(name) __real_##name;                                                                  \
  cudaError_t __wrap_##name(__VA_ARGS__)

#define FAILS(kind) ledger_fails(__func__ + strlen("__wrap_"), kind)
#define UNLESS_IT_FAILS(call) (FAILS(CALL_ON_GPU) ? cudaErrorLaunchFailure : (call))

/* A GPU that reports a fault has stopped working, and what is given back to it is gone. */
#define EVEN_IF_IT_FAILS(call) (cudaError_t)((call) ?: UNLESS_IT_FAILS(cudaSuccess))

WRAP(cudaGetDeviceCount, int *count) {
  return UNLESS_IT_FAILS(__real_cudaGetDeviceCount(count));
}

WRAP(cudaDeviceGetAttribute, int *value, enum cudaDeviceAttr attribute, int device) {
  return UNLESS_IT_FAILS(__real_cudaDeviceGetAttribute(value, attribute, device));
}

WRAP(cudaFuncGetAttributes, struct cudaFuncAttributes *attributes, const void *kernel) {
  return UNLESS_IT_FAILS(__real_cudaFuncGetAttributes(attributes, kernel));
}

WRAP(cudaFuncSetAttribute, const void *kernel, enum cudaFuncAttribute attribute, int value) {
  return UNLESS_IT_FAILS(__real_cudaFuncSetAttribute(kernel, attribute, value));
}

WRAP(cudaPointerGetAttributes, struct cudaPointerAttributes *attributes, const void *pointer) {
  return UNLESS_IT_FAILS(__real_cudaPointerGetAttributes(attributes, pointer));
}

/* Things that are held. */

WRAP(cudaMalloc, void **memory, size_t bytes) {
  cudaError_t status =
      FAILS(CALL_ON_HOST) ? cudaErrorMemoryAllocation : __real_cudaMalloc(memory, bytes);
  if (status == cudaSuccess)
    ledger_hold(HELD_DEVICE_BYTES, *memory, bytes);
  return status;
}

WRAP(cudaFree, void *memory) {
  ledger_release(HELD_DEVICE_BYTES, memory);
  ledger_add(COUNT_DEVICE_WAITS, 1);
  return EVEN_IF_IT_FAILS(__real_cudaFree(memory));
}

WRAP(cudaHostAlloc, void **memory, size_t bytes, unsigned flags) {
  cudaError_t status = FAILS(CALL_ON_HOST) || !ledger_can_pin(bytes)
                           ? cudaErrorMemoryAllocation
                           : __real_cudaHostAlloc(memory, bytes, flags);
  if (status == cudaSuccess)
    ledger_hold(HELD_PINNED_BYTES, *memory, bytes);
  return status;
}

WRAP(cudaFreeHost, void *memory) {
  ledger_release(HELD_PINNED_BYTES, memory);
  ledger_add(COUNT_DEVICE_WAITS, 1);
  return EVEN_IF_IT_FAILS(__real_cudaFreeHost(memory));
}

WRAP(cudaHostRegister, void *memory, size_t bytes, unsigned flags) {
  cudaError_t status = FAILS(CALL_ON_HOST) || !ledger_can_pin(bytes)
                           ? cudaErrorMemoryAllocation
                           : __real_cudaHostRegister(memory, bytes, flags);
  if (status == cudaSuccess)
    ledger_hold(HELD_PINNED_BYTES, memory, bytes);
  return status;
}

WRAP(cudaHostUnregister, void *memory) {
  ledger_release(HELD_PINNED_BYTES, memory);
  ledger_add(COUNT_DEVICE_WAITS, 1);
  return EVEN_IF_IT_FAILS(__real_cudaHostUnregister(memory));
}

WRAP(cudaStreamCreateWithPriority, cudaStream_t *stream, unsigned flags, int priority) {
  cudaError_t status =
      UNLESS_IT_FAILS(__real_cudaStreamCreateWithPriority(stream, flags, priority));
  if (status == cudaSuccess)
    ledger_hold(HELD_HANDLES, *stream, 1);
  return status;
}

WRAP(cudaStreamDestroy, cudaStream_t stream) {
  ledger_release(HELD_HANDLES, stream);
  return EVEN_IF_IT_FAILS(__real_cudaStreamDestroy(stream));
}

static GMutex lock;
static GHashTable *spinning_events;
static GHashTable *unlaunched_kernels; /* their names */

WRAP(cudaEventCreateWithFlags, cudaEvent_t *event, unsigned flags) {
  cudaError_t status = UNLESS_IT_FAILS(__real_cudaEventCreateWithFlags(event, flags));
  if (status != cudaSuccess)
    return status;
  ledger_hold(HELD_HANDLES, *event, 1);
  g_mutex_lock(&lock);
  if (!spinning_events)
    spinning_events = g_hash_table_new(NULL, NULL);
  (flags & cudaEventBlockingSync ? g_hash_table_remove(spinning_events, *event)
                                 : g_hash_table_add(spinning_events, *event));
  g_mutex_unlock(&lock);
  return status;
}

WRAP(cudaEventDestroy, cudaEvent_t event) {
  ledger_release(HELD_HANDLES, event);
  return EVEN_IF_IT_FAILS(__real_cudaEventDestroy(event));
}

/* Waits. */

WRAP(cudaEventRecord, cudaEvent_t event, cudaStream_t stream) {
  return UNLESS_IT_FAILS(__real_cudaEventRecord(event, stream));
}

WRAP(cudaStreamWaitEvent, cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return UNLESS_IT_FAILS(__real_cudaStreamWaitEvent(stream, event, flags));
}

WRAP(cudaEventSynchronize, cudaEvent_t event) {
  g_mutex_lock(&lock);
  ledger_add(COUNT_SPINNING_WAITS, g_hash_table_contains(spinning_events, event));
  g_mutex_unlock(&lock);
  return EVEN_IF_IT_FAILS(__real_cudaEventSynchronize(event));
}

WRAP(cudaEventQuery, cudaEvent_t event) {
  return UNLESS_IT_FAILS(__real_cudaEventQuery(event));
}

WRAP(cudaStreamSynchronize, cudaStream_t stream) {
  ledger_add(COUNT_SPINNING_WAITS, 1);
  return EVEN_IF_IT_FAILS(__real_cudaStreamSynchronize(stream));
}

/* Work. */

static gboolean is_on_device(const void *pointer) {
  struct cudaPointerAttributes attributes;
  return __real_cudaPointerGetAttributes(&attributes, pointer) == cudaSuccess &&
         attributes.type == cudaMemoryTypeDevice;
}

static void count_copy(const void *to, const void *from, size_t bytes) {
  if (is_on_device(to) != is_on_device(from))
    ledger_add(COUNT_BUS_BYTES, (gint64)bytes);
}

WRAP(cudaMemcpyAsync, void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
     cudaStream_t stream) {
  count_copy(to, from, bytes);
  return UNLESS_IT_FAILS(__real_cudaMemcpyAsync(to, from, bytes, kind, stream));
}

WRAP(cudaMemcpy2DAsync, void *to, size_t to_stride, const void *from, size_t from_stride,
     size_t row_bytes, size_t rows, enum cudaMemcpyKind kind, cudaStream_t stream) {
  count_copy(to, from, row_bytes * rows);
  return UNLESS_IT_FAILS(
      __real_cudaMemcpy2DAsync(to, to_stride, from, from_stride, row_bytes, rows, kind, stream));
}

WRAP(cif_launch_copy, const CifGpu *gpu, cudaStream_t stream, CifRows to, CifRows from,
     int row_bytes, int rows) {
  count_copy(to.data, from.data, (size_t)row_bytes * rows);
  return __real_cif_launch_copy(gpu, stream, to, from, row_bytes, rows);
}

WRAP(cudaMemsetAsync, void *memory, int value, size_t bytes, cudaStream_t stream) {
  return UNLESS_IT_FAILS(__real_cudaMemsetAsync(memory, value, bytes, stream));
}

WRAP(cudaLaunchKernelExC, const cudaLaunchConfig_t *config, const void *kernel, void **arguments) {
  g_mutex_lock(&lock);
  g_hash_table_remove(unlaunched_kernels, kernel);
  g_mutex_unlock(&lock);
  return UNLESS_IT_FAILS(__real_cudaLaunchKernelExC(config, kernel, arguments));
}

typedef void RegisterKernel(void **binary, const void *kernel, char *entry, const char *name,
                            int thread_limit, void *thread, void *block, void *block_size,
                            void *grid_size, int *warp_size);
RegisterKernel __real___cudaRegisterFunction;

/* nvcc's generated code calls this for each kernel, before main(). */
void __wrap___cudaRegisterFunction(void **binary, const void *kernel, char *entry, const char *name,
                                   int thread_limit, void *thread, void *block, void *block_size,
                                   void *grid_size, int *warp_size) {
  if (!unlaunched_kernels)
    unlaunched_kernels = g_hash_table_new(NULL, NULL);
  g_hash_table_insert(unlaunched_kernels, (gpointer)kernel, (gpointer)name);
  __real___cudaRegisterFunction(binary, kernel, entry, name, thread_limit, thread, block,
                                block_size, grid_size, warp_size);
}

static void append_name(gpointer kernel, gpointer name, gpointer text) {
  g_string_append_printf(text, "%s\n", (const char *)name);
}

char *kernels_not_launched(void) {
  GString *text = g_string_new(NULL);
  g_hash_table_foreach(unlaunched_kernels, append_name, text);
  return g_string_free(text, text->len == 0);
}
