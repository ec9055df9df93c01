#include "gst/common/interop.h"

#include "core/error.h"
#include "cuda/runtime/context.h"
#include "cuda/runtime/streams.h"
#include "gst/common/stand-in.h"

#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>

/* Memory has had streams since 1.24. A binary built on 1.22 must heed them too when a later
 * GStreamer loads it, so these are weak symbols, which are NULL where they do not exist. */
#if !GST_CHECK_VERSION(1, 24, 0)
typedef struct _GstCudaStream GstCudaStream;
GstCudaStream *gst_cuda_stream_new(GstCudaContext *context);
CUstream gst_cuda_stream_get_handle(GstCudaStream *stream);
GstCudaStream *gst_cuda_memory_get_stream(GstCudaMemory *memory);
GstCudaStream *gst_buffer_pool_config_get_cuda_stream(GstStructure *config);
void gst_buffer_pool_config_set_cuda_stream(GstStructure *config, GstCudaStream *stream);
#define GST_CUDA_MEMORY_TRANSFER_NEED_SYNC (GST_MEMORY_FLAG_LAST << 2)
#pragma weak gst_cuda_stream_new
#pragma weak gst_cuda_stream_get_handle
#pragma weak gst_cuda_memory_get_stream
#pragma weak gst_buffer_pool_config_get_cuda_stream
#pragma weak gst_buffer_pool_config_set_cuda_stream
#define HAS_STREAMS (gst_cuda_stream_new != NULL)
#else
#define HAS_STREAMS TRUE
#endif

gboolean cif_interop_is_built(void) {
  return TRUE;
}

/* Every context that this file hands out has one. */
static GstCudaContext *wrapper_of(CifContext *context) {
  return GST_CUDA_CONTEXT(context->wrapper);
}

static CifContext *get_shared_and_wrapped(int device, GError **error) {
  static GMutex lock;
  CifContext *context = cif_context_get_shared(device, error);
  if (!context)
    return NULL;
  g_mutex_lock(&lock);
  if (!context->wrapper && gst_cuda_load_library() &&
      (context->wrapper = GST_OBJECT(gst_cuda_context_new_wrapped(context->handle, device))))
    GST_OBJECT_FLAG_SET(context->wrapper, GST_OBJECT_FLAG_MAY_BE_LEAKED);
  if (!context->wrapper) {
    g_set_error(error, CIF_ERROR, CIF_ERROR_DEVICE,
                "GStreamer's CUDA library cannot use this driver");
    g_clear_pointer(&context, cif_context_unref);
  }
  g_mutex_unlock(&lock);
  return context;
}

/* NULL, with no error, if it is on another device than the one asked for. */
static CifContext *adopt(GstCudaContext *wrapper, int device, GError **error) {
  guint its_device = 0;
  g_object_get(wrapper, "cuda-device-id", &its_device, NULL);
  if (device >= 0 && (guint)device != its_device)
    return NULL;
  return cif_context_new_wrapped(gst_cuda_context_get_handle(wrapper), (int)its_device,
                                 GST_OBJECT(wrapper), error);
}

static gboolean ask_peer(GstElement *element, GstPad *pad, gpointer unused) {
  g_autoptr(GstQuery) query = gst_query_new_context(GST_CUDA_CONTEXT_TYPE);
  GstContext *context = NULL;
  if (gst_pad_peer_query(pad, query))
    gst_query_parse_context(query, &context);
  if (context)
    gst_element_set_context(element, context);
  return context == NULL;
}

/* GStreamer's own helper would make a new context for each pipeline, at hundreds of megabytes each.
 */
static GstContext *pipeline_context(GstElement *element) {
  GstContext *context = gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE);
  if (context)
    return context;
  if (gst_element_foreach_pad(element, ask_peer, NULL))
    gst_element_post_message(
        element, gst_message_new_need_context(GST_OBJECT(element), GST_CUDA_CONTEXT_TYPE));
  return gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE);
}

CifContext *cif_interop_find_context(GstElement *element, int device, GError **error) {
  g_autoptr(GstContext) offered = pipeline_context(element);
  GstCudaContext *wrapper = NULL;
  if (offered && gst_structure_get(gst_context_get_structure(offered), GST_CUDA_CONTEXT_TYPE,
                                   GST_TYPE_CUDA_CONTEXT, &wrapper, NULL)) {
    CifContext *adopted = adopt(wrapper, device, error);
    gst_object_unref(wrapper);
    if (adopted || *error)
      return adopted;
  }
  CifContext *shared = get_shared_and_wrapped(MAX(device, 0), error);
  if (shared && !offered)
    gst_element_post_message(
        element, gst_message_new_have_context(GST_OBJECT(element),
                                              gst_context_new_cuda_context(wrapper_of(shared))));
  return shared;
}

gboolean cif_interop_answer_query(GstElement *element, GstQuery *query, CifContext *context) {
  return gst_cuda_handle_context_query(element, query, wrapper_of(context));
}

static GstCudaMemory *cuda_memory_of(GstBuffer *buffer) {
  GstMemory *memory = gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : NULL;
  return gst_is_cuda_memory(memory) ? GST_CUDA_MEMORY_CAST(memory) : NULL;
}

static gboolean is_same_context(GstCudaContext *wrapper, const CifContext *context) {
  return gst_cuda_context_get_handle(wrapper) == context->handle;
}

CifContext *cif_interop_other_context(GstBuffer *buffer, CifContext *current, int device) {
  GstCudaMemory *memory = cuda_memory_of(buffer);
  return memory && !is_same_context(memory->context, current) ? adopt(memory->context, device, NULL)
                                                              : NULL;
}

/* Marks the memory that these elements write to. */
G_DEFINE_QUARK(cif_written_here, written_here)

/* Other writers take our return for the end of their own work on the stream. A decoder then frees
 * the surface that it is still copying, if the size changes; a host writes over what a map is
 * still uploading. */
static void await_other_writer(GstCudaMemory *memory, CifContext *context, cudaStream_t stream) {
  GstMapInfo map;
  gboolean is_pending = GST_MEMORY_FLAG_IS_SET(memory, GST_CUDA_MEMORY_TRANSFER_NEED_UPLOAD) ||
                        (GST_MEMORY_FLAG_IS_SET(memory, GST_CUDA_MEMORY_TRANSFER_NEED_SYNC) &&
                         !gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), written_here_quark()));
  if (!is_pending || !gst_memory_map(GST_MEMORY_CAST(memory), &map, GST_MAP_READ | GST_MAP_CUDA))
    return;
  if (cif_context_push(context, NULL)) {
    cif_stream_await(stream);
    cif_context_pop();
    GST_MEMORY_FLAG_UNSET(memory, GST_CUDA_MEMORY_TRANSFER_NEED_SYNC);
  }
  gst_memory_unmap(GST_MEMORY_CAST(memory), &map);
}

gboolean cif_interop_is_on_device(GstBuffer *buffer, CifContext *context, GstMapFlags *access,
                                  CifFrame *frame) {
  GstCudaMemory *memory = cuda_memory_of(buffer);
  if (!memory || !is_same_context(memory->context, context))
    return FALSE;
  *access |= GST_MAP_CUDA;
  GstCudaStream *stream = HAS_STREAMS ? gst_cuda_memory_get_stream(memory) : NULL;
  frame->stream = stream ? gst_cuda_stream_get_handle(stream) : NULL;
  frame->stream_owner = GST_MINI_OBJECT_CAST(stream);
  if (stream && *access & GST_MAP_WRITE)
    gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), written_here_quark(), memory, NULL);
  if (stream)
    await_other_writer(memory, context, frame->stream);
  return TRUE;
}

void cif_interop_describe(GstBuffer *buffer, const GstVideoInfo *info) {
  GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
  if (meta && meta->format != GST_VIDEO_INFO_FORMAT(info) && cuda_memory_of(buffer))
    cif_stand_in_describe(meta, info);
}

/* A decoder goes on using the first stream that it was offered, even once it has let go of it. So
 * an element keeps one for life, or until it moves to another context. */
typedef struct {
  GstMiniObject *stream;
  gpointer context; /* the handle, which the stream keeps alive */
} OwnStream;

G_DEFINE_QUARK(cif_own_stream, own_stream)

static void free_own_stream(gpointer own) {
  gst_mini_object_unref(((OwnStream *)own)->stream);
  g_free(own);
}

/* If the element has none yet, that is `neighbours`, or else a new one. NULL if none can be made.
 */
static GstCudaStream *own_stream(GstElement *element, CifContext *context,
                                 GstCudaStream *neighbours) {
  OwnStream *own = g_object_get_qdata(G_OBJECT(element), own_stream_quark());
  if (own && own->context == context->handle)
    return (GstCudaStream *)own->stream;
  GstMiniObject *stream = neighbours ? gst_mini_object_ref(GST_MINI_OBJECT(neighbours))
                                     : GST_MINI_OBJECT(gst_cuda_stream_new(wrapper_of(context)));
  if (stream)
    g_object_set_qdata_full(G_OBJECT(element), own_stream_quark(),
                            g_memdup2(&(OwnStream){stream, context->handle}, sizeof(OwnStream)),
                            free_own_stream);
  return (GstCudaStream *)stream;
}

void cif_interop_adopt_stream(GstElement *element, CifContext *context, GstBuffer *buffer) {
  GstCudaMemory *memory = cuda_memory_of(buffer);
  if (HAS_STREAMS && memory && is_same_context(memory->context, context))
    own_stream(element, context, gst_cuda_memory_get_stream(memory));
}

/* Neighbours on one stream need no waits between them. */
static void choose_stream(GstStructure *config, GstElement *element, CifContext *context,
                          GstBufferPool *like) {
  GstCudaStream *neighbours = NULL;
  if (like && GST_IS_CUDA_BUFFER_POOL(like) &&
      is_same_context(GST_CUDA_BUFFER_POOL(like)->context, context)) {
    g_autoptr(GstStructure) its_config = gst_buffer_pool_get_config(like);
    neighbours = gst_buffer_pool_config_get_cuda_stream(its_config);
  }
  GstCudaStream *own = own_stream(element, context, neighbours);
  if (neighbours || own)
    gst_buffer_pool_config_set_cuda_stream(config, neighbours ? neighbours : own);
  if (neighbours)
    gst_mini_object_unref(GST_MINI_OBJECT(neighbours));
}

GstBufferPool *cif_interop_pool_new(GstElement *element, CifContext *context, GstCaps *caps,
                                    GstBufferPool *like, guint min, guint max,
                                    gboolean for_others) {
  GstVideoInfo info, stand_in;
  if (!gst_video_info_from_caps(&info, caps) || GST_VIDEO_INFO_N_PLANES(&info) == 0 ||
      !cif_stand_in_find(&info, &stand_in))
    return NULL;
  gboolean stands_in = stand_in.finfo != info.finfo;
  if (stands_in && for_others)
    return NULL;
  g_autoptr(GstCaps) allocated = stands_in ? gst_video_info_to_caps(&stand_in) : gst_caps_ref(caps);

  gst_cuda_memory_init_once();
  GstBufferPool *pool = gst_cuda_buffer_pool_new(wrapper_of(context));
  GstStructure *config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, allocated, (guint)info.size, min, max);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (HAS_STREAMS)
    choose_stream(config, element, context, like);
  if (!gst_buffer_pool_set_config(pool, config))
    gst_clear_object(&pool);
  return pool;
}
