#include "gst/common/frame-allocator.h"

#include "gst/plugin.h"

#include <pthread.h>

/* Room for a decoder's references and an encoder's look-ahead beside the frames in flight. */
enum { MAX_PINNED_BLOCKS = 64, MAX_PINNED_BYTES = 1 << 30 };

/* Pinning takes milliseconds, and a pool discards a buffer whenever a copy still shares its memory.
 */
enum { MAX_SPARE_BLOCKS = 8 };

/* A cache line, less one. */
enum { MIN_ALIGNMENT_MASK = 63 };

G_DECLARE_FINAL_TYPE(CifFrameAllocator, cif_frame_allocator, CIF, FRAME_ALLOCATOR, GstAllocator)

struct _CifFrameAllocator {
  GstAllocator parent;
  CifContext *context;
  pthread_mutex_t lock;
  GQueue spare; /* Block, oldest first */
  guint pinned_blocks;
  gsize pinned_bytes;
};

G_DEFINE_TYPE(CifFrameAllocator, cif_frame_allocator, GST_TYPE_ALLOCATOR)

typedef struct {
  CifFrameAllocator *allocator;
  guint8 *data;
  gsize size;
} Block;

/* This and the next two run under the lock. */
static void unpin_oldest_spare(CifFrameAllocator *self) {
  Block *block = g_queue_pop_head(&self->spare);
  self->pinned_blocks--;
  self->pinned_bytes -= block->size;
  cif_pinned_free(self->context, block->data, block->size);
  g_free(block);
}

static gboolean can_pin(const CifFrameAllocator *self, gsize size) {
  return self->pinned_blocks < MAX_PINNED_BLOCKS && self->pinned_bytes + size <= MAX_PINNED_BYTES;
}

static Block *take_pinned(CifFrameAllocator *self, gsize size) {
  for (GList *link = self->spare.head; link; link = link->next) {
    Block *block = link->data;
    if (block->size == size) {
      g_queue_delete_link(&self->spare, link);
      return block;
    }
  }
  while (!can_pin(self, size) && self->spare.length > 0)
    unpin_oldest_spare(self);
  guint8 *data = can_pin(self, size) ? cif_pinned_alloc(self->context, size) : NULL;
  if (!data) {
    GST_INFO_OBJECT(self, "cannot pin %zu more bytes; using ordinary memory", size);
    return NULL;
  }
  memset(data, 0, size);
  self->pinned_blocks++;
  self->pinned_bytes += size;
  return g_memdup2(&(Block){self, data, size}, sizeof(Block));
}

static void return_pinned(gpointer block) {
  CifFrameAllocator *self = ((Block *)block)->allocator;
  pthread_mutex_lock(&self->lock);
  g_queue_push_tail(&self->spare, block);
  if (self->spare.length > MAX_SPARE_BLOCKS)
    unpin_oldest_spare(self);
  pthread_mutex_unlock(&self->lock);
  gst_object_unref(self);
}

G_DEFINE_QUARK(cif_pinned_block, block)

gboolean cif_frame_memory_is_pinned(GstMemory *memory) {
  return gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), block_quark()) != NULL;
}

/* New memory is zeroed, so that the padding of rows is the same from run to run. */
static GstMemory *alloc(GstAllocator *allocator, gsize size, GstAllocationParams *params) {
  CifFrameAllocator *self = CIF_FRAME_ALLOCATOR(allocator);
  gsize mask = params->align | MIN_ALIGNMENT_MASK,
        max_size = params->prefix + size + params->padding;
  pthread_mutex_lock(&self->lock);
  Block *block = self->context ? take_pinned(self, max_size + mask) : NULL;
  pthread_mutex_unlock(&self->lock);
  guint8 *data = block ? block->data : g_try_malloc0(max_size + mask);
  if (!data)
    return NULL;
  if (block)
    gst_object_ref(self);
  guint8 *start = data + (-(guintptr)data & mask);
  memset(start, 0, params->prefix);
  memset(start + params->prefix + size, 0, params->padding);
  GstMemory *memory =
      gst_memory_new_wrapped(params->flags, start, max_size, params->prefix, size,
                             block ? (gpointer)block : data, block ? return_pinned : g_free);
  gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), block_quark(), block, NULL);
  return memory;
}

static void finalize(GObject *object) {
  CifFrameAllocator *self = CIF_FRAME_ALLOCATOR(object);
  while (self->spare.length > 0)
    unpin_oldest_spare(self);
  g_clear_pointer(&self->context, cif_context_unref);
  pthread_mutex_destroy(&self->lock);
  G_OBJECT_CLASS(cif_frame_allocator_parent_class)->finalize(object);
}

static void cif_frame_allocator_class_init(CifFrameAllocatorClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  GST_ALLOCATOR_CLASS(klass)->alloc = alloc;
}

static void cif_frame_allocator_init(CifFrameAllocator *self) {
  GST_ALLOCATOR(self)->mem_type = GST_ALLOCATOR_SYSMEM;
  pthread_mutex_init(&self->lock, NULL);
}

GstAllocator *cif_frame_allocator_new(CifContext *context) {
  CifFrameAllocator *self = g_object_new(cif_frame_allocator_get_type(), NULL);
  self->context = context ? cif_context_ref(context) : NULL;
  return gst_object_ref_sink(self);
}
