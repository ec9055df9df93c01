#include "core/workers.h"

#include <glib.h>
#include <pthread.h>

/* Beyond this many threads, memory bandwidth and wake-ups eat the gain. */
enum { DEFAULT_MAX_THREADS = 8 };

typedef struct {
  GList link; /* in `batches` while it has use for more workers */
  CifTask task;
  void *data;
  int n_tasks, next_task;
  int n_threads, joined, working;
  pthread_cond_t finished;
} Batch;

/* POSIX locks rather than GLib's, which ThreadSanitizer cannot see. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t batch_added = PTHREAD_COND_INITIALIZER;
static GQueue batches = G_QUEUE_INIT;
static int n_workers;

int cif_workers_count(unsigned n_threads) {
  return (int)MIN(n_threads ? n_threads : DEFAULT_MAX_THREADS, g_get_num_processors());
}

/* Takes part in a batch until it has no tasks left. Called with the lock held. */
static void join(Batch *batch) {
  int worker = batch->joined++;
  if (batch->joined == batch->n_threads)
    g_queue_unlink(&batches, &batch->link);
  batch->working++;
  pthread_mutex_unlock(&lock);
  /* The caller joins first, and wakes the others once they will not find the lock taken. */
  for (int i = 1; worker == 0 && i < batch->n_threads; i++)
    pthread_cond_signal(&batch_added);
  for (int task; (task = g_atomic_int_add(&batch->next_task, 1)) < batch->n_tasks;)
    batch->task(task, worker, batch->data);
  pthread_mutex_lock(&lock);
  if (batch->joined < batch->n_threads) {
    batch->joined = batch->n_threads;
    g_queue_unlink(&batches, &batch->link);
  }
  if (--batch->working == 0)
    pthread_cond_signal(&batch->finished);
}

static gpointer work(gpointer unused) {
  pthread_mutex_lock(&lock);
  for (;;) {
    while (g_queue_is_empty(&batches))
      pthread_cond_wait(&batch_added, &lock);
    join(g_queue_peek_head(&batches));
  }
  return NULL;
}

/* A child of fork() has none of the other threads: no workers, and no callers with batches. The old
 * condition would still count them as waiting, and block whoever signals it. */
static void forget_threads(void) {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  batch_added = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  g_queue_init(&batches);
  n_workers = 0;
}

__attribute__((constructor)) static void prepare_for_forks(void) {
  pthread_atfork(NULL, NULL, forget_threads);
}

/* If the system refuses a thread, the callers do more of the work themselves. */
static void start_workers(int count) {
  for (; n_workers < count; n_workers++) {
    GThread *thread = g_thread_try_new("cif-worker", work, NULL, NULL);
    if (!thread)
      return;
    g_thread_unref(thread);
  }
}

void cif_workers_run(int n_threads, int n_tasks, CifTask task, void *data) {
  Batch batch = {
      .link.data = &batch,
      .task = task,
      .data = data,
      .n_tasks = n_tasks,
      .n_threads = MIN(n_threads, n_tasks),
      .finished = PTHREAD_COND_INITIALIZER,
  };
  if (batch.n_threads <= 1) {
    for (int i = 0; i < n_tasks; i++)
      task(i, 0, data);
    return;
  }
  pthread_mutex_lock(&lock);
  start_workers(batch.n_threads - 1);
  g_queue_push_tail_link(&batches, &batch.link);
  join(&batch);
  while (batch.working > 0)
    pthread_cond_wait(&batch.finished, &lock);
  pthread_mutex_unlock(&lock);
  pthread_cond_destroy(&batch.finished);
}
