#include "python/native/device.h"

#include <cuda.h>
#include <gmodule.h>
#include <gst/cuda/gstcudamemory.h>

/* Memory has had streams since 1.24, which may load a module that was built on 1.22. */
#if !GST_CHECK_VERSION(1, 24, 0)
gpointer gst_cuda_memory_get_stream(GstCudaMemory *memory);
CUstream gst_cuda_stream_get_handle(gpointer stream);
#endif
#pragma weak gst_cuda_memory_get_stream
#pragma weak gst_cuda_stream_get_handle

/* A consumer that queues work faster than the GPU does it would otherwise fill the GPU's memory. */
enum { MOST_OUTSTANDING = 32 };

/* cuda.h gives some of these names a version, by macros. */
#define DRIVER_CALLS(CALL)                                                                         \
  CALL(cuCtxPopCurrent)                                                                            \
  CALL(cuCtxPushCurrent)                                                                           \
  CALL(cuCtxSynchronize)                                                                           \
  CALL(cuDevicePrimaryCtxRetain)                                                                   \
  CALL(cuEventCreate)                                                                              \
  CALL(cuEventDestroy)                                                                             \
  CALL(cuEventRecord)                                                                              \
  CALL(cuEventSynchronize)                                                                         \
  CALL(cuPointerGetAttribute)                                                                      \
  CALL(cuStreamWaitEvent)
#define DECLARE(name) __typeof__(name) *(name);
#define LOOK_UP(name)                                                                              \
  is_complete &= g_module_symbol(module, G_STRINGIFY(name), (gpointer *)&driver.name);

static struct {
  DRIVER_CALLS(DECLARE)
  CUresult (*record_context)(CUcontext context, CUevent event); /* NULL before CUDA 12.5 */
} driver;

static gpointer load_driver(gpointer unused) {
  GModule *module = g_module_open("libcuda.so.1", G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
  if (!module)
    return NULL;
  gboolean is_complete = TRUE;
  DRIVER_CALLS(LOOK_UP)
  g_module_symbol(module, "cuCtxRecordEvent", (gpointer *)&driver.record_context);
  return is_complete ? module : NULL;
}

static gboolean has_driver(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, load_driver, NULL) != NULL;
}

static GstCudaMemory *cuda_memory_of(GstBuffer *buffer) {
  GstMemory *memory = gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : NULL;
  return gst_is_cuda_memory(memory) ? GST_CUDA_MEMORY_CAST(memory) : NULL;
}

int device_of(GstBuffer *buffer, GstMapFlags *flags) {
  GstCudaMemory *memory = cuda_memory_of(buffer);
  if (!memory || !has_driver())
    return NO_DEVICE;
  guint device = 0;
  g_object_get(memory->context, "cuda-device-id", &device, NULL);
  *flags |= GST_MAP_CUDA;
  return (int)device;
}

int device_of_pinned(const void *data) {
  int device = NO_DEVICE;
  return has_driver() && driver.cuPointerGetAttribute(&device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                                      (CUdeviceptr)data) == CUDA_SUCCESS
             ? MAX(device, NO_DEVICE)
             : NO_DEVICE;
}

/* Kept for the life of the process. NULL if it cannot be made. */
static CUcontext primary_context(int device) {
  static GMutex lock;
  static GHashTable *contexts; /* by device */
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  if (!contexts)
    contexts = g_hash_table_new(NULL, NULL);
  CUcontext context = g_hash_table_lookup(contexts, GINT_TO_POINTER(device));
  if (!context && driver.cuDevicePrimaryCtxRetain(&context, device) == CUDA_SUCCESS)
    g_hash_table_insert(contexts, GINT_TO_POINTER(device), context);
  return context;
}

static void leave_context(void) {
  driver.cuCtxPopCurrent(&(CUcontext){NULL});
}

/* The handles of default streams mean those of the current context. */
static CUresult make_wait(int device, CUstream stream, CUevent event) {
  CUresult result = driver.cuCtxPushCurrent(primary_context(device));
  if (result != CUDA_SUCCESS)
    return result;
  result = driver.cuStreamWaitEvent(stream, event, 0);
  leave_context();
  return result;
}

static CUresult order_streams(CUcontext context, CUstream earlier, int device, CUstream later) {
  CUevent written = NULL;
  CUresult result = driver.cuCtxPushCurrent(context);
  if (result != CUDA_SUCCESS)
    return result;
  result = driver.cuEventCreate(&written, CU_EVENT_DISABLE_TIMING);
  if (result == CUDA_SUCCESS)
    result = driver.cuEventRecord(written, earlier);
  if (result == CUDA_SUCCESS)
    result = make_wait(device, later, written);
  if (written)
    driver.cuEventDestroy(written);
  leave_context();
  return result;
}

gboolean device_order(int device, GstBuffer *buffer, gpointer stream, GError **error) {
  GstCudaMemory *memory = cuda_memory_of(buffer);
  gpointer own = memory && gst_cuda_memory_get_stream ? gst_cuda_memory_get_stream(memory) : NULL;
  /* Memory without a stream is complete when it is pushed. */
  if (!own)
    return TRUE;
  CUresult result = order_streams(gst_cuda_context_get_handle(memory->context),
                                  gst_cuda_stream_get_handle(own), device, stream);
  if (result != CUDA_SUCCESS)
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
                "CUDA could not make the stream wait for the frame: error %d", result);
  return result == CUDA_SUCCESS;
}

typedef struct {
  CUcontext context;
  CUevent used; /* NULL if the driver recorded none */
  GDestroyNotify release;
  gpointer data;
} Release;

static struct {
  GMutex lock;
  GCond one_done;
  GThreadPool *thread;
  int outstanding;
  gboolean is_finished;
} releases;

static void wait_and_release(gpointer data, gpointer unused) {
  g_autofree Release *release = data;
  if (driver.cuCtxPushCurrent(release->context) == CUDA_SUCCESS) {
    if (release->used) {
      driver.cuEventSynchronize(release->used);
      driver.cuEventDestroy(release->used);
    } else {
      driver.cuCtxSynchronize();
    }
    leave_context();
  }
  release->release(release->data);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&releases.lock);
  releases.outstanding--;
  g_cond_broadcast(&releases.one_done);
}

/* Of the whole context, not of the consumer's stream: that may have been destroyed by now, and the
 * array may have gone on to others. */
static CUevent record_work(CUcontext context) {
  CUevent event = NULL;
  if (!driver.record_context || driver.cuCtxPushCurrent(context) != CUDA_SUCCESS)
    return NULL;
  if (driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC) ==
          CUDA_SUCCESS &&
      driver.record_context(context, event) != CUDA_SUCCESS)
    driver.cuEventDestroy(g_steal_pointer(&event));
  leave_context();
  return event;
}

void device_release_later(int device, GDestroyNotify release, gpointer data) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&releases.lock);
  if (releases.is_finished)
    return;
  if (!releases.thread)
    releases.thread = g_thread_pool_new(wait_and_release, NULL, 1, TRUE, NULL);
  CUcontext context = primary_context(device);
  Release later = {context, record_work(context), release, data};
  releases.outstanding++;
  g_thread_pool_push(releases.thread, g_memdup2(&later, sizeof later), NULL);
}

gboolean device_catch_up(GstClockTime timeout) {
  gint64 end = g_get_monotonic_time() + (gint64)GST_TIME_AS_USECONDS(timeout);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&releases.lock);
  while (releases.outstanding >= MOST_OUTSTANDING)
    if (!g_cond_wait_until(&releases.one_done, &releases.lock, end))
      return FALSE;
  return TRUE;
}

void device_finish(void) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&releases.lock);
  releases.is_finished = TRUE;
  while (releases.outstanding > 0)
    g_cond_wait(&releases.one_done, &releases.lock);
}
