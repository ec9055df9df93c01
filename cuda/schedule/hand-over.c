#include "cuda/schedule/hand-over.h"

#include "cuda/runtime/streams.h"

bool cif_hand_over_suits(const CifJob *job) {
  const CifPlan *plan = job->plan;
  return job->output.stream && (job->input.stream || plan->input.n_planes == 0) &&
         !plan->n_measured && !plan->may_be_abandoned;
}

static gboolean mark_batch(CifHandOver *self, GError **error) {
  return cif_cuda_check(cudaEventRecord(self->slot.done, self->stream), "finish a frame", error);
}

static gboolean await_batch(CifHandOver *self, GError **error) {
  return cif_cuda_check(cudaEventSynchronize(self->slot.done), "finish a frame", error);
}

/* Whoever frees memory in the context waits for all that is queued, and a full queue makes launches
 * spin. So a batch is sized to take about half a millisecond, going by the one before. */
static gboolean limit_lead(CifHandOver *self, double cost, GError **error) {
  enum {
    BATCH_MICROSECONDS = 500, /* enough to cover a wake-up */
    MOST_JOBS = 32,
    LEAST_ALLOWANCE = 32 << 20, /* that the slowest GPU gets through in that time */
  };
  self->work += cost;
  if (++self->n_jobs < MOST_JOBS && self->work < MAX(self->allowance, LEAST_ALLOWANCE))
    return TRUE;
  if (!await_batch(self, error) || !mark_batch(self, error))
    return FALSE;
  gint64 now = g_get_monotonic_time();
  double pace = self->last_work / (double)MAX(now - self->started, 1);
  self->allowance = MIN(pace * BATCH_MICROSECONDS, 2 * self->work);
  self->last_work = self->work;
  self->started = now;
  self->work = self->n_jobs = 0;
  return TRUE;
}

static gboolean use_stream(CifHandOver *self, const CifFrame *frame, GError **error) {
  if (self->stream == frame->stream)
    return TRUE;
  if (self->stream && !(mark_batch(self, error) && await_batch(self, error)))
    return FALSE;
  self->stream = frame->stream;
  gst_mini_object_replace(&self->stream_owner, frame->stream_owner);
  return TRUE;
}

gboolean cif_hand_over(CifHandOver *self, CifSender *sender, const CifJob *job, GError **error) {
  cudaStream_t stream = job->output.stream;
  self->slot.is_shared = true;
  if (cif_slot_open(&self->slot, error) && use_stream(self, &job->output, error) &&
      cif_sender_send(sender, &self->slot, job, NULL, &stream, error) &&
      cif_streams_order(self->slot.order, stream, job->input.stream, error) &&
      limit_lead(self, sender->program->cost, error))
    return TRUE;
  cudaStreamSynchronize(stream);
  return FALSE;
}

void cif_hand_over_close(CifHandOver *self) {
  if (self->stream && !(mark_batch(self, NULL) && await_batch(self, NULL)))
    cudaStreamSynchronize(self->stream);
  cif_slot_close(&self->slot);
}

void cif_hand_over_clear(CifHandOver *self) {
  gst_clear_mini_object(&self->stream_owner);
}
