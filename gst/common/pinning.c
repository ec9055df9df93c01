#include "gst/common/pinning.h"

#include <pthread.h>

/* For the whole process. */
enum { MAX_PINNED_BYTES = 1 << 30 };

/* What is known of one GstMemory. */
typedef struct {
  gconstpointer first_visitor; /* NULL once pinning has been tried */
  CifContext *context;         /* NULL unless it is pinned */
  guint8 *start;
  gsize size;
} Record;

G_DEFINE_QUARK(cif_pinning, record)

/* No CUDA call is made under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gsize pinned_bytes;

static void return_allowance(gsize size) {
  pthread_mutex_lock(&lock);
  pinned_bytes -= size;
  pthread_mutex_unlock(&lock);
}

/* GStreamer calls this before it frees the bytes. */
static void forget(gpointer data) {
  g_autofree Record *record = data;
  if (!record->context)
    return;
  cif_unpin_in_place(record->context, record->start);
  cif_context_unref(record->context);
  return_allowance(record->size);
}

/* Other kinds may be mapped to other pages each time. */
static gboolean stays_in_place(GstMemory *memory) {
  return !memory->parent && (gst_memory_is_type(memory, GST_ALLOCATOR_SYSMEM) ||
                             gst_memory_is_type(memory, "V4l2Memory"));
}

/* Returns the record, with its allowance taken, if the memory is due to be pinned. */
static Record *note_visit(GstMemory *memory, gconstpointer visitor) {
  pthread_mutex_lock(&lock);
  Record *record = gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), record_quark());
  gboolean is_due = record && record->first_visitor == visitor &&
                    pinned_bytes + memory->maxsize <= MAX_PINNED_BYTES;
  if (!record)
    gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), record_quark(),
                              g_memdup2(&(Record){.first_visitor = visitor}, sizeof(Record)),
                              forget);
  if (is_due) {
    record->first_visitor = NULL;
    pinned_bytes += memory->maxsize;
  }
  pthread_mutex_unlock(&lock);
  return is_due ? record : NULL;
}

void cif_pin_if_recurring(GstBuffer *buffer, const GstMapInfo *map, CifContext *context,
                          gconstpointer visitor) {
  /* Planes that are pinned one by one could not go in one copy. */
  gboolean suits = buffer->pool && gst_buffer_n_memory(buffer) == 1 && stays_in_place(map->memory);
  Record *record = suits ? note_visit(map->memory, visitor) : NULL;
  if (!record)
    return;
  record->start = map->data - map->memory->offset;
  record->size = map->memory->maxsize;
  if (cif_pin_in_place(context, record->start, record->size))
    record->context = cif_context_ref(context);
  else
    return_allowance(record->size);
}
