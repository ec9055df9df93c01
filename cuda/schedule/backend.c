/* Runs jobs on the GPU. Each job in flight has a slot with its own stream and memory, so that one
 * frame's upload overlaps another's kernels and a third's download.
 *
 * Each file here calls only those below it:
 *
 *   backend.c    the jobs in flight, and their turns
 *   hand-over.c  jobs that are left to their frames' streams
 *   sender.c     a job's copies and launches, in order
 *   portions.c   the pieces of a lone frame
 *   slot.c       a job's stream, events and memory
 *   route.c      where a frame is copied
 *   boxes.c      a job's boxes, for the kernels
 *   program.c    a plan's launches */
#include "cuda/backend.h"

#include "core/workers.h"
#include "cuda/runtime/memory.h"
#include "cuda/runtime/streams.h"
#include "cuda/schedule/hand-over.h"

typedef struct {
  CifBackend interface;
  CifContext *context;
  CifSender sender;
  CifHandOver hand_over;

  CifSlot slots[CIF_MAX_JOBS];
  gint is_busy[CIF_MAX_JOBS], n_busy;
  CifSlot *recent[CIF_MAX_JOBS]; /* by the number of the job, wrapping around */
  guint64 n_started;
} Backend;

/* The GPU starts a job that is one too many by itself, the moment that the oldest ends. Leaving
 * that to the threads would idle the bus for two wake-ups, each as long as a 1080p frame's copy. */
static cudaEvent_t turn_of(const Backend *self, const CifJob *job) {
  if (job->max_active == 0 || g_atomic_int_get(&self->n_busy) < job->max_active)
    return NULL;
  return self->recent[(self->n_started - job->max_active) % CIF_MAX_JOBS]->done;
}

/* Takes the first free slot, so a stream that never has frames waiting pays for only one. */
static gboolean start_in_slot(Backend *self, CifJob *job, GError **error) {
  int index = 0;
  while (g_atomic_int_get(&self->is_busy[index]))
    index++;
  CifSlot *slot = &self->slots[index];
  bool is_urgent = cif_sender_is_urgent(&self->sender);
  if (!cif_slot_open(slot, error) ||
      (is_urgent && !cif_stream_open(&self->sender.urgent, true, error)))
    return FALSE;
  cudaStream_t stream = is_urgent ? self->sender.urgent : slot->stream;
  if (!cif_sender_send(&self->sender, slot, job, turn_of(self, job), &stream, error) ||
      !cif_cuda_check(cudaEventRecord(slot->done, stream), "finish a frame", error)) {
    cif_sender_abandon(&self->sender, slot);
    return FALSE;
  }
  g_atomic_int_set(&self->is_busy[index], TRUE);
  g_atomic_int_inc(&self->n_busy);
  job->ticket = self->recent[self->n_started++ % CIF_MAX_JOBS] = slot;
  job->progress = slot->input.is_staged ? CIF_JOB_WRITING : CIF_JOB_READING;
  return TRUE;
}

static gboolean hand_over(Backend *self, CifJob *job, GError **error) {
  job->progress = CIF_JOB_HANDED_OVER;
  return cif_hand_over(&self->hand_over, &self->sender, job, error);
}

static gboolean submit(CifBackend *backend, CifJob *job, GError **error) {
  Backend *self = (Backend *)backend;
  bool is_alone = g_atomic_int_get(&self->n_busy) == 0;
  if (!cif_sender_adopt(&self->sender, job->plan, is_alone, error) ||
      !cif_context_push(self->context, error))
    return FALSE;
  gboolean started = (cif_hand_over_suits(job) ? hand_over : start_in_slot)(self, job, error);
  cif_context_pop();
  return started;
}

static gboolean wait(CifBackend *backend, CifJob *job, GError **error) {
  Backend *self = (Backend *)backend;
  CifSlot *slot = job->ticket;
  if (job->progress == CIF_JOB_HANDED_OVER)
    return TRUE;
  gboolean finished = cif_context_push(self->context, error);
  if (finished) {
    finished = cif_slot_wait(slot, g_atomic_int_get(&self->n_busy) > 1, error);
    if (!finished)
      cif_sender_abandon(&self->sender, slot);
    cif_context_pop();
  }
  if (finished)
    cif_slot_collect(slot, job, self->sender.n_threads);
  g_atomic_int_set(&self->is_busy[slot - self->slots], FALSE);
  g_atomic_int_add(&self->n_busy, -1);
  return finished;
}

static void free_backend(CifBackend *backend) {
  Backend *self = (Backend *)backend;
  if (cif_context_push(self->context, NULL)) {
    cif_hand_over_close(&self->hand_over);
    cif_sender_close(&self->sender);
    for (int i = 0; i < CIF_MAX_JOBS; i++)
      cif_slot_close(&self->slots[i]);
    cif_context_pop();
  }
  cif_sender_clear(&self->sender);
  cif_hand_over_clear(&self->hand_over);
  cif_memory_leave(self->context);
  cif_context_unref(self->context);
  g_free(self);
}

CifBackend *cif_cuda_backend_new(CifContext *context, guint n_threads) {
  Backend *self = g_new0(Backend, 1);
  self->interface = (CifBackend){submit, wait, free_backend};
  self->context = cif_context_ref(context);
  cif_memory_join(context);
  enum { STAGING_THREADS = 12 }; /* one core copies about a tenth of what the bus takes */
  self->sender = (CifSender){
      .gpu = context->gpu, .n_threads = cif_workers_count(n_threads ? n_threads : STAGING_THREADS)};
  self->sender.gpu.general_only = g_strcmp0(g_getenv("CUDAIMGFILTER_KERNELS"), "general") == 0;
  return &self->interface;
}
