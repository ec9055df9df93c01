#include "gst/common/tensor-pool.h"

#include "gst/common/caps.h"
#include "gst/common/interop.h"

/* GStreamer's CUDA memory is always a picture. One row of RGBA has no padding inside. */
enum { PIXEL_BYTES = 4 };

typedef struct {
  GstBufferPool parent;
  GstBufferPool *rows; /* active, and the source of CUDA memory; NULL for system memory */
  gsize bytes;
} CifTensorPool;

typedef GstBufferPoolClass CifTensorPoolClass;

G_DEFINE_TYPE(CifTensorPool, cif_tensor_pool, GST_TYPE_BUFFER_POOL)

static GstFlowReturn alloc_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                  GstBufferPoolAcquireParams *params) {
  CifTensorPool *self = (CifTensorPool *)pool;
  if (!self->rows)
    return GST_BUFFER_POOL_CLASS(cif_tensor_pool_parent_class)->alloc_buffer(pool, buffer, params);
  g_autoptr(GstBuffer) row = NULL;
  GstFlowReturn flow = gst_buffer_pool_acquire_buffer(self->rows, &row, NULL);
  if (flow != GST_FLOW_OK)
    return flow;
  GstMemory *memory = gst_buffer_get_memory(row, 0);
  gst_buffer_remove_all_memory(row);
  *buffer = gst_buffer_new();
  gst_buffer_append_memory(*buffer, memory);
  gst_buffer_set_size(*buffer, (gssize)self->bytes);
  return GST_FLOW_OK;
}

static gboolean remove_meta(GstBuffer *buffer, GstMeta **meta, gpointer unused) {
  GST_META_FLAG_UNSET(*meta, GST_META_FLAG_LOCKED);
  *meta = NULL;
  return TRUE;
}

/* The parent restores the length, which it cannot do to memory that a GstTensorMeta or a copy of
 * the buffer still shares. The tag makes it drop such a buffer. */
static void reset_buffer(GstBufferPool *pool, GstBuffer *buffer) {
  gst_buffer_foreach_meta(buffer, remove_meta, NULL);
  if (!gst_buffer_is_all_memory_writable(buffer))
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_TAG_MEMORY);
  GST_BUFFER_POOL_CLASS(cif_tensor_pool_parent_class)->reset_buffer(pool, buffer);
}

static void finalize(GObject *object) {
  CifTensorPool *self = (CifTensorPool *)object;
  if (self->rows)
    gst_buffer_pool_set_active(self->rows, FALSE);
  gst_clear_object(&self->rows);
  G_OBJECT_CLASS(cif_tensor_pool_parent_class)->finalize(object);
}

static void cif_tensor_pool_class_init(CifTensorPoolClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  klass->alloc_buffer = alloc_buffer;
  klass->reset_buffer = reset_buffer;
}

static void cif_tensor_pool_init(CifTensorPool *self) {}

static gboolean open_rows(CifTensorPool *self, CifEngine *engine, GstBufferPool *like) {
  g_autoptr(GstCaps) row = gst_caps_new_simple(CIF_RAW, "format", G_TYPE_STRING, "RGBA", NULL);
  cif_caps_set_size(gst_caps_get_structure(row, 0), (int)(self->bytes / PIXEL_BYTES), 1);
  self->rows = cif_interop_pool_new(engine->element, engine->context, row, like, 0, 0, FALSE);
  return self->rows && gst_buffer_pool_set_active(self->rows, TRUE);
}

GstBufferPool *cif_tensor_pool_new(CifEngine *engine, GstCaps *caps, const CifVideo *largest,
                                   GstBufferPool *like) {
  g_autoptr(GstBufferPool) pool =
      gst_object_ref_sink(g_object_new(cif_tensor_pool_get_type(), NULL));
  CifTensorPool *self = (CifTensorPool *)pool;
  self->bytes = GST_ROUND_UP_N(largest->info.size, PIXEL_BYTES);
  GstStructure *config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, caps, (guint)self->bytes, 0, 0);
  gst_buffer_pool_config_set_allocator(config, engine->allocator, NULL);
  if (!gst_buffer_pool_set_config(pool, config) ||
      (largest->is_cuda_memory && !open_rows(self, engine, like)))
    return NULL;
  return g_steal_pointer(&pool);
}

/* CUDA memory's copy on the host is as long as the memory is at its first map there, yet always
 * gets the whole row. So that map must come before the first cut. */
static gboolean make_host_copy(GstMemory *memory) {
  GQuark has_copy = g_quark_from_static_string("cif-has-host-copy");
  GstMapInfo map;
  if (gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), has_copy))
    return TRUE;
  if (!gst_memory_map(memory, &map, GST_MAP_READ))
    return FALSE;
  gst_memory_unmap(memory, &map);
  gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), has_copy, memory, NULL);
  return TRUE;
}

gboolean cif_tensor_pool_cut(GstBuffer *buffer, gsize bytes) {
  const CifTensorPool *self = (CifTensorPool *)buffer->pool;
  if (self->rows && bytes < self->bytes && !make_host_copy(gst_buffer_peek_memory(buffer, 0)))
    return FALSE;
  gst_buffer_set_size(buffer, (gssize)bytes);
  return TRUE;
}
