#include "cuda/schedule/hand-over.h"

#include "cuda/runtime/streams.h"

bool cif_hand_over_suits(const CifJob *job) {
  const CifPlan *plan = job->plan;
  return job->output.stream && (job->input.stream || plan->input.n_planes == 0) &&
         !plan->n_measured && !plan->may_be_abandoned;
}

/* Sleeps now and then, before the driver's queue fills up and launches start to spin. */
static gboolean limit_lead(CifHandOver *self, GError **error) {
  enum { JOBS_BETWEEN_WAITS = 32 }; /* enough of the smallest to cover a wake-up */
  cudaEvent_t event = self->slot.done;
  return ++self->n_jobs % JOBS_BETWEEN_WAITS != 0 ||
         (cif_cuda_check(cudaEventSynchronize(event), "finish a frame", error) &&
          cif_cuda_check(cudaEventRecord(event, self->stream), "finish a frame", error));
}

/* The stream that the slot was last used on may be gone, so this waits for all of them. */
static gboolean use_stream(CifHandOver *self, cudaStream_t stream, GError **error) {
  if (self->stream && self->stream != stream &&
      !cif_cuda_check(cudaDeviceSynchronize(), "change streams", error))
    return FALSE;
  self->stream = stream;
  return TRUE;
}

gboolean cif_hand_over(CifHandOver *self, CifSender *sender, const CifJob *job, GError **error) {
  cudaStream_t stream = job->output.stream;
  if (cif_slot_open(&self->slot, error) && use_stream(self, stream, error) &&
      cif_sender_send(sender, &self->slot, job, NULL, &stream, error) &&
      cif_streams_order(self->slot.order, stream, job->input.stream, error) &&
      limit_lead(self, error))
    return TRUE;
  cudaStreamSynchronize(stream);
  return FALSE;
}

void cif_hand_over_close(CifHandOver *self) {
  use_stream(self, NULL, NULL);
  cif_slot_close(&self->slot);
}
