#include "tests/support/guard.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/runner.h"

enum { GUARD_BYTE = 0xa5, DIRTY_BYTE = 0x5b, MIN_GUARD_SIZE = 256 };

typedef struct {
  guint8 *start, *data, *data_end, *end;
} Region;

static void assert_guard_intact(const Region *region, const guint8 *from, const guint8 *to) {
  for (const guint8 *at = from; at < to; at++)
    if (*at != GUARD_BYTE)
      test_fail("a write at offset %td of a memory of %td bytes", at - region->data,
                region->data_end - region->data);
}

static void region_free(gpointer data) {
  g_autofree Region *region = data;
  assert_guard_intact(region, region->start, region->data);
  assert_guard_intact(region, region->data_end, region->end);
  munmap(region->start, region->end - region->start + getpagesize());
}

static GstMemory *guarded_memory_new(gsize size, int tail) {
  gsize page = getpagesize(), usable = GST_ROUND_UP_N(MIN_GUARD_SIZE + size + tail, page);
  Region *region = g_new(Region, 1);
  region->start =
      mmap(NULL, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  g_assert_true(region->start != MAP_FAILED);
  region->end = region->start + usable;
  region->data_end = region->end - tail;
  region->data = region->data_end - size;
  g_assert_no_errno(mprotect(region->end, page, PROT_NONE));
  memset(region->start, GUARD_BYTE, usable);
  memset(region->data, DIRTY_BYTE, size);
  return gst_memory_new_wrapped(0, region->data, size, 0, size, region, region_free);
}

GstBuffer *guarded_buffer_new(const Format *format, int width, int height, const Layout *layout) {
  GstBuffer *buffer = gst_buffer_new();
  GstVideoInfo info = format_video_info(format, width, height);
  if (!layout->custom) {
    gst_buffer_append_memory(buffer, guarded_memory_new(info.size, 0));
    return buffer;
  }

  gsize total = 0;
  for (int plane = 0; plane < format_n_planes(format); plane++) {
    info.stride[plane] = format_row_bytes(format, plane, width) + layout->padding;
    info.offset[plane] = total + layout->offset;
    gsize size = layout->offset + (gsize)info.stride[plane] * format_rows(format, plane, height) -
                 layout->padding;
    if (layout->separate)
      gst_buffer_append_memory(buffer, guarded_memory_new(size, layout->tail));
    total += size;
  }
  if (!layout->separate)
    gst_buffer_append_memory(buffer, guarded_memory_new(total, layout->tail));
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(&info),
                                 width, height, format_n_planes(format), info.offset, info.stride);
  return buffer;
}

GstBuffer *guarded_buffer_from_image(const Image *image, const Layout *layout) {
  GstBuffer *buffer = guarded_buffer_new(image->format, image->width, image->height, layout);
  image_write(image, buffer);
  return buffer;
}

G_DECLARE_FINAL_TYPE(GuardedPool, guarded_pool, GUARDED, POOL, GstBufferPool)

struct _GuardedPool {
  GstBufferPool parent;
  Layout layout;
  GstVideoInfo info;
};

G_DEFINE_TYPE(GuardedPool, guarded_pool, GST_TYPE_BUFFER_POOL)

static const char **guarded_pool_get_options(GstBufferPool *pool) {
  static const char *options[] = {GST_BUFFER_POOL_OPTION_VIDEO_META, NULL};
  return options;
}

static GstBuffer *guarded_pool_new_buffer(GuardedPool *self) {
  return guarded_buffer_new(format_named(GST_VIDEO_INFO_NAME(&self->info)), self->info.width,
                            self->info.height, &self->layout);
}

static gboolean guarded_pool_set_config(GstBufferPool *pool, GstStructure *config) {
  GuardedPool *self = GUARDED_POOL(pool);
  GstCaps *caps;
  guint min, max;
  if (!gst_buffer_pool_config_get_params(config, &caps, NULL, &min, &max) || !caps ||
      !gst_video_info_from_caps(&self->info, caps))
    return FALSE;
  /* A pool recycles only buffers of its configured size. */
  g_autoptr(GstBuffer) example = guarded_pool_new_buffer(self);
  gst_buffer_pool_config_set_params(config, caps, gst_buffer_get_size(example), min, max);
  return GST_BUFFER_POOL_CLASS(guarded_pool_parent_class)->set_config(pool, config);
}

static GstFlowReturn guarded_pool_alloc_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                               GstBufferPoolAcquireParams *params) {
  *buffer = guarded_pool_new_buffer(GUARDED_POOL(pool));
  return GST_FLOW_OK;
}

static void guarded_pool_class_init(GuardedPoolClass *klass) {
  GstBufferPoolClass *pool_class = GST_BUFFER_POOL_CLASS(klass);
  pool_class->get_options = guarded_pool_get_options;
  pool_class->set_config = guarded_pool_set_config;
  pool_class->alloc_buffer = guarded_pool_alloc_buffer;
}

static void guarded_pool_init(GuardedPool *self) {}

GstBufferPool *guarded_pool_new(const Layout *layout) {
  GuardedPool *self = gst_object_ref_sink(g_object_new(guarded_pool_get_type(), NULL));
  self->layout = *layout;
  return GST_BUFFER_POOL(self);
}
