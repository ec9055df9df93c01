#include "gst/common/frame-queue.h"

#include <pthread.h>

struct CifFrameQueue {
  CifFrameCallbacks callbacks;
  GThread *thread; /* started by the first frame added */

  /* POSIX locks rather than GLib's, which ThreadSanitizer cannot see. */
  pthread_mutex_t lock;
  pthread_cond_t added, progressed;
  GQueue waiting;

  /* Frames so far. Those numbered below `wanted_from` are discarded. */
  guint64 n_added, n_finished, n_delivered, wanted_from;
  GThread *deliverer; /* the thread that is delivering a frame */
  GstFlowReturn flow;
  gboolean is_flushing, has_failed, is_closing;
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

/* Called with the lock held, which it lets go of around the callbacks. */
static void deliver(CifFrameQueue *queue, gpointer frame) {
  CifFrameCallbacks callbacks = queue->callbacks;
  gboolean wanted = is_wanted(queue);
  queue->deliverer = g_thread_self();
  pthread_mutex_unlock(&queue->lock);
  GstBuffer *buffer = callbacks.finish(frame, wanted, callbacks.data);

  pthread_mutex_lock(&queue->lock);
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
  queue->deliverer = NULL;
  if (++queue->n_delivered == queue->n_added)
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
    if (queue->waiting.length > 0)
      deliver(queue, g_queue_pop_head(&queue->waiting));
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

void cif_frame_queue_add(CifFrameQueue *queue, gpointer frame) {
  if (!queue->thread)
    queue->thread = g_thread_try_new("cif-output", deliver_all, queue, NULL);
  if (!queue->thread) {
    cif_frame_queue_deliver(queue, frame);
    return;
  }
  pthread_mutex_lock(&queue->lock);
  g_queue_push_tail(&queue->waiting, frame);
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
  deliver(queue, frame);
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
