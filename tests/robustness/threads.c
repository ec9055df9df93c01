/* The frame queue and the worker threads by themselves, so that ThreadSanitizer sees every lock. */
#include "core/workers.h"
#include "gst/common/frame-queue.h"
#include "tests/support/runner.h"

#include <pthread.h>
#include <stdatomic.h>

enum { N_FRAMES = 20000, DEPTH = 4 };

/* Fields that are not atomic are guarded by nothing but the queue's promises. */
typedef struct {
  CifFrameQueue *queue;
  GstBuffer *buffer;
  int n_finished, n_pushed;
  atomic_int n_unfinished;
  atomic_bool is_over;
  pthread_mutex_t stream_lock;
} Stream;

static GstBuffer *finish(gpointer frame, gboolean is_wanted, gpointer data) {
  Stream *stream = data;
  g_autofree int *number = frame;
  g_assert_cmpint(*number, ==, stream->n_finished++);
  stream->n_unfinished--;
  return gst_buffer_ref(stream->buffer);
}

static GstFlowReturn push(GstBuffer *buffer, gpointer data) {
  ((Stream *)data)->n_pushed++;
  gst_buffer_unref(buffer);
  return GST_FLOW_OK;
}

static void add_frames(Stream *stream) {
  for (int i = 0; i < N_FRAMES; i++) {
    pthread_mutex_lock(&stream->stream_lock);
    if (cif_frame_queue_wait_for_room(stream->queue, DEPTH) == GST_FLOW_OK)
      g_assert_cmpint(stream->n_unfinished, <, DEPTH);
    stream->n_unfinished++;
    (i % 7 ? cif_frame_queue_add : cif_frame_queue_deliver)(stream->queue, g_memdup2(&i, sizeof i));
    if (i % 11 == 0) {
      cif_frame_queue_drain(stream->queue);
      g_assert_cmpint(stream->n_finished, ==, i + 1);
    }
    if (i % 1000 == 500) {
      cif_frame_queue_drain(stream->queue);
      cif_frame_queue_stop(stream->queue);
      cif_frame_queue_set_flushing(stream->queue, FALSE);
    }
    cif_frame_queue_take_flow(stream->queue);
    pthread_mutex_unlock(&stream->stream_lock);
  }
}

static void *flush_again_and_again(void *data) {
  Stream *stream = data;
  while (!stream->is_over) {
    cif_frame_queue_forget_refusal(stream->queue);
    cif_frame_queue_set_flushing(stream->queue, TRUE);
    pthread_mutex_lock(&stream->stream_lock);
    cif_frame_queue_drain(stream->queue);
    g_assert_cmpint(stream->n_pushed, <=, stream->n_finished);
    cif_frame_queue_set_flushing(stream->queue, FALSE);
    pthread_mutex_unlock(&stream->stream_lock);
    g_usleep(50);
  }
  return NULL;
}

/* Returns how many frames were pushed. */
static int run_stream(gboolean is_flushed) {
  Stream stream = {
      .buffer = gst_buffer_new(), .is_over = !is_flushed, .stream_lock = PTHREAD_MUTEX_INITIALIZER};
  stream.queue = cif_frame_queue_new((CifFrameCallbacks){finish, push, &stream});
  pthread_t flusher;
  g_assert_cmpint(pthread_create(&flusher, NULL, flush_again_and_again, &stream), ==, 0);
  add_frames(&stream);
  stream.is_over = TRUE;
  pthread_join(flusher, NULL);
  cif_frame_queue_drain(stream.queue);
  cif_frame_queue_stop(stream.queue);
  cif_frame_queue_free(stream.queue);
  g_assert_cmpint(stream.n_finished, ==, N_FRAMES);
  g_assert_true(gst_buffer_is_writable(stream.buffer));
  gst_buffer_unref(stream.buffer);
  return stream.n_pushed;
}

CPU_TEST(the_queue_pushes_every_frame_in_order) {
  g_assert_cmpint(run_stream(FALSE), ==, N_FRAMES);
}

CPU_TEST(a_flushed_queue_still_finishes_every_frame_in_order) {
  g_assert_cmpint(run_stream(TRUE), <=, N_FRAMES);
}

enum { MAX_THREADS = 5, MAX_TASKS = 13 };

typedef struct {
  int n_threads;
  int runs[MAX_TASKS], by_worker[MAX_THREADS];
} Batch;

static void count_run(int task, int worker, void *data) {
  Batch *batch = data;
  g_assert_cmpint(worker, <, batch->n_threads);
  batch->runs[task]++;
  batch->by_worker[worker]++;
  g_thread_yield();
}

static void *run_batches(void *unused) {
  for (int i = 0; i < 2000; i++) {
    Batch batch = {.n_threads = 1 + i % MAX_THREADS};
    int n_tasks = i % MAX_TASKS, total = 0;
    cif_workers_run(batch.n_threads, n_tasks, count_run, &batch);
    for (int task = 0; task < MAX_TASKS; task++)
      g_assert_cmpint(batch.runs[task], ==, task < n_tasks);
    FOR_EACH (count, batch.by_worker)
      total += *count;
    g_assert_cmpint(total, ==, n_tasks);
  }
  return NULL;
}

CPU_TEST(callers_share_the_workers_and_each_task_runs_once) {
  pthread_t callers[3];
  FOR_EACH (caller, callers)
    g_assert_cmpint(pthread_create(caller, NULL, run_batches, NULL), ==, 0);
  FOR_EACH (caller, callers)
    pthread_join(*caller, NULL);
}
