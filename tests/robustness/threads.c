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
  int n_finished;
  int unflushed_from; /* the first frame since the latest flush ended */
  gboolean is_flushed, was_refused[N_FRAMES], was_pushed[N_FRAMES];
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
  Stream *stream = data;
  int number = stream->n_finished - 1;
  g_assert_false(stream->was_refused[number]);
  g_assert_false(stream->was_pushed[number]);
  stream->was_pushed[number] = TRUE;
  gst_buffer_unref(buffer);
  return GST_FLOW_OK;
}

/* These two need the stream lock, so no flush can end meanwhile. */
static void drain_and_check(Stream *stream, int n_added) {
  cif_frame_queue_drain(stream->queue);
  g_assert_cmpint(stream->n_finished, ==, n_added);
  if (!cif_frame_queue_is_flushing(stream->queue))
    for (int i = stream->unflushed_from; i < n_added; i++)
      g_assert_true(stream->was_pushed[i]);
}

static void end_flush(Stream *stream) {
  cif_frame_queue_drain(stream->queue);
  stream->unflushed_from = stream->n_finished;
  cif_frame_queue_set_flushing(stream->queue, FALSE);
}

static void add_frames(Stream *stream) {
  for (int i = 0; i < N_FRAMES; i++) {
    pthread_mutex_lock(&stream->stream_lock);
    /* Some frames are refused however the other thread is scheduled. */
    gboolean starts_flush = stream->is_flushed && i % 1000 == 490;
    if (starts_flush)
      cif_frame_queue_set_flushing(stream->queue, TRUE);
    stream->was_refused[i] = cif_frame_queue_wait_for_room(stream->queue, DEPTH) != GST_FLOW_OK;
    if (starts_flush || !stream->is_flushed)
      g_assert_cmpint(stream->was_refused[i], ==, starts_flush);
    if (!stream->was_refused[i])
      g_assert_cmpint(stream->n_unfinished, <, DEPTH);
    stream->n_unfinished++;
    (i % 7 ? cif_frame_queue_add : cif_frame_queue_deliver)(stream->queue, g_memdup2(&i, sizeof i));
    cif_frame_queue_keep_pace(stream->queue);
    if (i % 11 == 0)
      drain_and_check(stream, i + 1);
    if (i % 1000 == 500) {
      drain_and_check(stream, i + 1);
      cif_frame_queue_stop(stream->queue);
      end_flush(stream);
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
    end_flush(stream);
    pthread_mutex_unlock(&stream->stream_lock);
    g_usleep(50);
  }
  return NULL;
}

static void run_stream(gboolean is_flushed) {
  Stream stream = {.buffer = gst_buffer_new(),
                   .is_flushed = is_flushed,
                   .is_over = !is_flushed,
                   .stream_lock = PTHREAD_MUTEX_INITIALIZER};
  stream.queue = cif_frame_queue_new((CifFrameCallbacks){finish, push, &stream});
  pthread_t flusher;
  g_assert_cmpint(pthread_create(&flusher, NULL, flush_again_and_again, &stream), ==, 0);
  add_frames(&stream);
  stream.is_over = TRUE;
  pthread_join(flusher, NULL);
  drain_and_check(&stream, N_FRAMES);
  cif_frame_queue_stop(stream.queue);
  cif_frame_queue_free(stream.queue);
  g_assert_true(gst_buffer_is_writable(stream.buffer));
  gst_buffer_unref(stream.buffer);
}

CPU_TEST(the_queue_pushes_every_frame_in_order) {
  run_stream(FALSE);
}

CPU_TEST(a_flush_discards_its_own_frames_and_no_others) {
  run_stream(TRUE);
}

/* Like a GPU whose frames overlap: each is done a fixed time after it was added. */
enum { WORK_MICROSECONDS = 20000, PUSH_MICROSECONDS = 2000 };

static GstBuffer *finish_when_due(gpointer frame, gboolean is_wanted, gpointer n_unfinished) {
  g_autofree gint64 *due = frame;
  gint64 left = *due - g_get_monotonic_time();
  g_usleep(MAX(left, 0));
  --*(atomic_int *)n_unfinished;
  return gst_buffer_new();
}

static GstFlowReturn push_briskly(GstBuffer *buffer, gpointer unused) {
  g_usleep(PUSH_MICROSECONDS);
  gst_buffer_unref(buffer);
  return GST_FLOW_OK;
}

/* Keeping pace with downstream alone would leave one frame unfinished at a time, or none. */
CPU_TEST(frames_overlap_while_downstream_is_quicker_than_the_work) {
  enum { N_TIMED = 60 };
  atomic_int n_unfinished = 0;
  CifFrameQueue *queue =
      cif_frame_queue_new((CifFrameCallbacks){finish_when_due, push_briskly, &n_unfinished});
  int n_overlapped = 0;
  for (int i = 0; i < N_TIMED; i++) {
    n_overlapped += n_unfinished++ >= 2;
    gint64 due = g_get_monotonic_time() + WORK_MICROSECONDS;
    cif_frame_queue_add(queue, g_memdup2(&due, sizeof due));
    cif_frame_queue_wait_for_room(queue, DEPTH);
    cif_frame_queue_keep_pace(queue);
  }
  cif_frame_queue_stop(queue);
  cif_frame_queue_free(queue);
  g_assert_cmpint(n_overlapped, >, N_TIMED / 10);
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
