#include "gst/common/pools.h"

#include "core/error.h"
#include "gst/common/interop.h"
#include "gst/common/tensor-pool.h"
#include "gst/plugin.h"

/* What a pool is asked for. */
typedef struct {
  GstCaps *caps;
  CifVideo video;
  guint size, min, max;
  GstAllocator *allocator;
  GstAllocationParams params;
  gboolean with_meta;
} Request;

static gboolean configure(GstBufferPool *pool, const Request *request) {
  GstStructure *config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, request->caps, request->size, request->min,
                                    request->max);
  if (request->allocator)
    gst_buffer_pool_config_set_allocator(config, request->allocator, &request->params);
  if (request->with_meta)
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (gst_buffer_pool_set_config(pool, config))
    return TRUE;

  /* A pool refuses by offering what it can do instead. */
  config = gst_buffer_pool_get_config(pool);
  if (gst_buffer_pool_config_validate_params(config, request->caps, request->size, request->min,
                                             request->max))
    return gst_buffer_pool_set_config(pool, config);
  gst_structure_free(config);
  return FALSE;
}

/* A video pool would give Bayer buffers a meta with no planes, on which their writers fail. */
static GstBufferPool *host_pool_new(const Request *request) {
  GstBufferPool *pool =
      request->video.format.is_mosaic ? gst_buffer_pool_new() : gst_video_buffer_pool_new();
  if (!configure(pool, request))
    gst_clear_object(&pool);
  return pool;
}

static gboolean is_special(GstAllocator *allocator) {
  return allocator && g_strcmp0(allocator->mem_type, GST_ALLOCATOR_SYSMEM) != 0;
}

/* Whether any ordinary memory will do for a pool. */
static gboolean is_plain(GstBufferPool *pool) {
  g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
  GstAllocator *allocator = NULL;
  gst_buffer_pool_config_get_allocator(config, &allocator, NULL);
  GType type = G_OBJECT_TYPE(pool);
  return (type == GST_TYPE_VIDEO_BUFFER_POOL || type == GST_TYPE_BUFFER_POOL) &&
         !is_special(allocator);
}

/* Memory that can be sent to another process, as unixfdsink must. All such allocators are flagged
 * as having an allocation of their own, even those that have the usual one. */
static gboolean gives_descriptors(GstAllocator *allocator) {
  return g_type_is_a(G_OBJECT_TYPE(allocator), g_type_from_name("GstFdAllocator")) &&
         GST_ALLOCATOR_GET_CLASS(allocator)->alloc;
}

/* Our allocator goes wherever it may: it is pinned, and it fails where GStreamer's would abort. */
static GstBufferPool *choose_pool(CifEngine *engine, GstBufferPool *offered, Request request) {
  if (request.video.item_bytes)
    return cif_tensor_pool_new(engine, request.caps, &request.video, offered);
  if (request.video.is_cuda_memory)
    return cif_interop_pool_new(engine->element, engine->context, request.caps, offered,
                                request.min, request.max, FALSE);
  Request ours = request;
  if (!is_special(request.allocator) ||
      (GST_OBJECT_FLAG_IS_SET(request.allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC) &&
       !gives_descriptors(request.allocator)))
    ours.allocator = engine->allocator;
  if (offered && configure(offered, is_plain(offered) ? &ours : &request))
    return gst_object_ref(offered);
  /* An allocator that comes without a pool may have room for a few frames only. Our pool would keep
   * all of it, and shmsink then wait for ever for room to copy the next frame to. */
  if (!gives_descriptors(ours.allocator))
    ours.allocator = engine->allocator;
  return host_pool_new(&ours);
}

static gboolean start_request(Request *request, GstQuery *query, gboolean *needs_pool) {
  *request = (Request){0};
  gst_query_parse_allocation(query, &request->caps, needs_pool);
  return request->caps && cif_video_from_caps(&request->video, request->caps, "frame", NULL);
}

static guint buffer_size(GstBufferPool *pool) {
  g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
  guint size = 0;
  gst_buffer_pool_config_get_params(config, NULL, &size, NULL, NULL);
  return size;
}

static gboolean decide(CifEngine *engine, GstQuery *query, Request request, GError **error) {
  g_autoptr(GstBufferPool) offered = NULL;
  g_autoptr(GstAllocator) offered_allocator = NULL;
  gboolean has_entry = gst_query_get_n_allocation_pools(query) > 0;
  if (has_entry)
    gst_query_parse_nth_allocation_pool(query, 0, &offered, &request.size, &request.min,
                                        &request.max);
  if (gst_query_get_n_allocation_params(query) > 0)
    gst_query_parse_nth_allocation_param(query, 0, &offered_allocator, &request.params);
  request.allocator = offered_allocator;
  request.size = MAX(request.size, (guint)request.video.info.size);
  request.with_meta = gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);

  g_autoptr(GstBufferPool) pool = choose_pool(engine, offered, request);
  if (!pool)
    return cif_fail(error, CIF_ERROR_MEMORY, "Could not allocate %s memory for output frames",
                    request.video.is_cuda_memory ? "CUDA" : "system");
  GST_INFO_OBJECT(engine->element, "output comes from %s pool",
                  pool == offered ? "downstream's" : "our");
  if (has_entry)
    gst_query_set_nth_allocation_pool(query, 0, pool, buffer_size(pool), request.min, request.max);
  else
    gst_query_add_allocation_pool(query, pool, buffer_size(pool), request.min, request.max);
  return TRUE;
}

gboolean cif_pools_decide(CifEngine *engine, GstQuery *query, GError **error) {
  Request request;
  if (!start_request(&request, query, NULL))
    return cif_fail(error, CIF_ERROR_INPUT, "The output caps do not describe valid video");
  return decide(engine, query, request, error);
}

gboolean cif_pools_decide_for_tensor(CifEngine *engine, GstQuery *query, const CifVideo *tensor,
                                     GError **error) {
  Request request = {.video = *tensor};
  gst_query_parse_allocation(query, &request.caps, NULL);
  return decide(engine, query, request, error);
}

gboolean cif_pools_propose(CifEngine *engine, GstQuery *query, guint held) {
  Request request;
  gboolean needs_pool = FALSE;
  if (!start_request(&request, query, &needs_pool))
    return FALSE;
  request.size = (guint)request.video.info.size;
  request.min = held;
  request.allocator = engine->allocator;

  g_autoptr(GstBufferPool) pool = NULL;
  if (request.video.is_cuda_memory) {
    if (needs_pool && engine->context)
      pool = cif_interop_pool_new(engine->element, engine->context, request.caps, NULL, 0, 0, TRUE);
  } else {
    pool = needs_pool ? host_pool_new(&request) : NULL;
    gst_query_add_allocation_param(query, request.allocator, &request.params);
  }
  gst_query_add_allocation_pool(query, pool, pool ? buffer_size(pool) : request.size, held, 0);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  return TRUE;
}

GstFlowReturn cif_pools_acquire(GstBufferPool *pool, const CifVideo *video, gboolean wait,
                                GstBuffer **buffer, GError **error) {
  GstBufferPoolAcquireParams params = {.flags = wait ? 0 : GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT};
  GstFlowReturn flow = gst_buffer_pool_acquire_buffer(pool, buffer, &params);
  if (flow == GST_FLOW_OK && video->item_bytes && !cif_tensor_pool_cut(*buffer, video->info.size)) {
    gst_clear_buffer(buffer);
    flow = GST_FLOW_ERROR;
  }
  if (flow == GST_FLOW_OK && video->is_cuda_memory)
    cif_interop_describe(*buffer, &video->info);
  if (flow == GST_FLOW_ERROR)
    g_set_error(error, CIF_ERROR, CIF_ERROR_MEMORY,
                "Out of %s memory for an output frame of %zu bytes",
                video->is_cuda_memory ? "CUDA" : "system", video->info.size);
  return flow;
}
