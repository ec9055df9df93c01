#include "gst/common/frame-queue.h"

#include <pthread.h>

/* Frames that wait behind quicker pushes do not grow stale, and holding upstream back for each
 * would cost a wake-up. */
enum { SLOW_PUSH_MICROSECONDS = 1000 };

typedef struct {
  gpointer frame;
  gint64 added_at;
} Entry;

struct CifFrameQueue {
  CifFrameCallbacks callbacks;
  GThread *thread; /* started by the first frame added */

  /* POSIX locks rather than GLib's, which ThreadSanitizer cannot see. */
  pthread_mutex_t lock;
  pthread_cond_t added, progressed;
  GQueue waiting; /* Entry */

  /* Frames so far. Those numbered below `wanted_from` are discarded. */
  guint64 n_added, n_finished, n_delivered, wanted_from;
  GThread *deliverer; /* the thread that is delivering a frame */
  GstFlowReturn flow;
  gboolean is_flushing, has_failed, is_closing, is_held_back;

  /* In microseconds. */
  gint64 pushing_since; /* 0 between pushes */
  gint64 push_time;     /* that downstream has lately taken over a frame */
  gint64 work_time;     /* that a frame has lately taken from being added to being finished */
};

CifFrameQueue *cif_frame_queue_new(CifFrameCallbacks callbacks) {
  CifFrameQueue *queue = g_new0(CifFrameQueue, 1);
  queue->callbacks = callbacks;
  pthread_mutex_init(&queue->lock, NULL);
  pthread_cond_init(&queue->added, NULL);
  pthread_cond_init(&queue->progressed, NULL);
  return queue;
}

static gboolean is_wanted(const CifFrameQueue *queue) {
  return queue->n_delivered >= queue->wanted_from && !queue->is_flushing && !queue->has_failed;
}

/* A frame that was done before its turn does not show how long it took, so then the estimate sinks
 * until downstream has to wait again. */
static void note_work(CifFrameQueue *queue, gint64 since_added, gint64 awaited) {
  if (awaited > queue->push_time / 4)
    queue->work_time = since_added;
  else
    queue->work_time = MIN(queue->work_time * 7 / 8, since_added);
}

/* Called with the lock held, which it lets go of around the callbacks. */
static void deliver(CifFrameQueue *queue, gpointer frame, gint64 added_at) {
  CifFrameCallbacks callbacks = queue->callbacks;
  gboolean wanted = is_wanted(queue);
  queue->deliverer = g_thread_self();
  pthread_mutex_unlock(&queue->lock);
  gint64 awaited_at = g_get_monotonic_time();
  GstBuffer *buffer = callbacks.finish(frame, wanted, callbacks.data);
  gint64 finished_at = g_get_monotonic_time();

  pthread_mutex_lock(&queue->lock);
  note_work(queue, finished_at - added_at, finished_at - awaited_at);
  queue->pushing_since = finished_at;
  queue->n_finished++;
  queue->has_failed |= wanted && !buffer;
  wanted = is_wanted(queue);
  pthread_mutex_unlock(&queue->lock);
  pthread_cond_broadcast(&queue->progressed);
  GstFlowReturn flow = GST_FLOW_OK;
  if (wanted)
    flow = callbacks.push(buffer, callbacks.data);
  else
    gst_clear_buffer(&buffer);

  pthread_mutex_lock(&queue->lock);
  if (is_wanted(queue))
    queue->flow = MIN(queue->flow, flow);
  /* One quick push, as into a sink that has just been emptied, does not make downstream fast. */
  queue->push_time = MAX(g_get_monotonic_time() - finished_at, queue->push_time / 2);
  queue->pushing_since = 0;
  queue->deliverer = NULL;
  if (++queue->n_delivered == queue->n_added || queue->is_held_back)
    pthread_cond_broadcast(&queue->progressed);
}

static _Thread_local const CifFrameQueue *own_queue;

gboolean cif_frame_queue_is_output_thread(const CifFrameQueue *queue) {
  return own_queue == queue;
}

static gpointer deliver_all(gpointer data) {
  CifFrameQueue *queue = data;
  own_queue = queue;
  pthread_mutex_lock(&queue->lock);
  while (!queue->is_closing || queue->waiting.length > 0) {
    g_autofree Entry *entry = g_queue_pop_head(&queue->waiting);
    if (entry)
      deliver(queue, entry->frame, entry->added_at);
    else
      pthread_cond_wait(&queue->added, &queue->lock);
  }
  pthread_mutex_unlock(&queue->lock);
  return NULL;
}

void cif_frame_queue_stop(CifFrameQueue *queue) {
  pthread_mutex_lock(&queue->lock);
  queue->is_flushing = queue->is_closing = TRUE;
  pthread_cond_signal(&queue->added);
  pthread_mutex_unlock(&queue->lock);
  g_clear_pointer(&queue->thread, g_thread_join);
  queue->is_closing = FALSE;
}

void cif_frame_queue_free(CifFrameQueue *queue) {
  pthread_cond_destroy(&queue->progressed);
  pthread_cond_destroy(&queue->added);
  pthread_mutex_destroy(&queue->lock);
  g_free(queue);
}

static GstFlowReturn standing_flow(const CifFrameQueue *queue) {
  return queue->is_flushing ? GST_FLOW_FLUSHING : queue->has_failed ? GST_FLOW_ERROR : GST_FLOW_OK;
}

GstFlowReturn cif_frame_queue_wait_for_room(CifFrameQueue *queue, guint limit) {
  pthread_mutex_lock(&queue->lock);
  while (queue->n_added - queue->n_finished >= limit && !queue->is_flushing)
    pthread_cond_wait(&queue->progressed, &queue->lock);
  GstFlowReturn flow = standing_flow(queue);
  pthread_mutex_unlock(&queue->lock);
  return flow;
}

/* Whether downstream has enough frames before it to stay busy until one more is done. */
static gboolean is_ahead_of_downstream(const CifFrameQueue *queue) {
  gint64 so_far = queue->pushing_since ? g_get_monotonic_time() - queue->pushing_since : 0;
  gint64 push_time = MAX(queue->push_time, so_far);
  gint64 in_line = (gint64)(queue->n_added - queue->n_delivered) - 1;
  return push_time >= SLOW_PUSH_MICROSECONDS && in_line * push_time > queue->work_time;
}

void cif_frame_queue_keep_pace(CifFrameQueue *queue) {
  pthread_mutex_lock(&queue->lock);
  while ((queue->is_held_back = !queue->is_flushing && is_ahead_of_downstream(queue)))
    pthread_cond_wait(&queue->progressed, &queue->lock);
  pthread_mutex_unlock(&queue->lock);
}

void cif_frame_queue_add(CifFrameQueue *queue, gpointer frame) {
  if (!queue->thread)
    queue->thread = g_thread_try_new("cif-output", deliver_all, queue, NULL);
  if (!queue->thread) {
    cif_frame_queue_deliver(queue, frame);
    return;
  }
  pthread_mutex_lock(&queue->lock);
  g_queue_push_tail(&queue->waiting,
                    g_memdup2(&(Entry){frame, g_get_monotonic_time()}, sizeof(Entry)));
  queue->n_added++;
  if (queue->is_flushing)
    queue->wanted_from = queue->n_added;
  pthread_mutex_unlock(&queue->lock);
  pthread_cond_signal(&queue->added);
}

/* A push can lead back here, as when downstream seeks; it must not wait for itself. */
static void drain_locked(CifFrameQueue *queue) {
  while (queue->n_delivered < queue->n_added && queue->deliverer != g_thread_self())
    pthread_cond_wait(&queue->progressed, &queue->lock);
}

void cif_frame_queue_drain(CifFrameQueue *queue) {
  pthread_mutex_lock(&queue->lock);
  drain_locked(queue);
  pthread_mutex_unlock(&queue->lock);
}

void cif_frame_queue_deliver(CifFrameQueue *queue, gpointer frame) {
  pthread_mutex_lock(&queue->lock);
  drain_locked(queue);
  queue->n_added++;
  deliver(queue, frame, g_get_monotonic_time());
  pthread_mutex_unlock(&queue->lock);
}

void cif_frame_queue_set_flushing(CifFrameQueue *queue, gboolean flushing) {
  pthread_mutex_lock(&queue->lock);
  queue->is_flushing = flushing;
  queue->wanted_from = queue->n_added;
  queue->flow = GST_FLOW_OK;
  queue->has_failed = FALSE;
  pthread_cond_broadcast(&queue->progressed);
  pthread_mutex_unlock(&queue->lock);
}

gboolean cif_frame_queue_is_flushing(CifFrameQueue *queue) {
  pthread_mutex_lock(&queue->lock);
  gboolean is_flushing = queue->is_flushing;
  pthread_mutex_unlock(&queue->lock);
  return is_flushing;
}

gboolean cif_frame_queue_fail(CifFrameQueue *queue) {
  pthread_mutex_lock(&queue->lock);
  drain_locked(queue);
  gboolean is_first = !queue->has_failed;
  queue->has_failed = TRUE;
  pthread_mutex_unlock(&queue->lock);
  return is_first;
}

GstFlowReturn cif_frame_queue_take_flow(CifFrameQueue *queue) {
  pthread_mutex_lock(&queue->lock);
  GstFlowReturn flow = MIN(standing_flow(queue), queue->flow);
  queue->flow = GST_FLOW_OK;
  pthread_mutex_unlock(&queue->lock);
  return flow;
}

void cif_frame_queue_forget_refusal(CifFrameQueue *queue) {
  pthread_mutex_lock(&queue->lock);
  if (queue->flow >= GST_FLOW_EOS)
    queue->flow = GST_FLOW_OK;
  pthread_mutex_unlock(&queue->lock);
}
