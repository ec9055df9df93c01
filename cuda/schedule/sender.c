#include "cuda/schedule/sender.h"

#include "cuda/runtime/streams.h"
#include "cuda/schedule/portions.h"

gboolean cif_sender_adopt(CifSender *self, CifPlan *plan, bool is_alone, GError **error) {
  self->is_alone = is_alone;
  if (self->program && self->program->plan == plan)
    return TRUE;
  if (!cif_plan_check(plan, error))
    return FALSE;
  self->program = cif_program_new(plan, &self->gpu, self->program);
  return TRUE;
}

static bool frames_fit(const CifSender *self, size_t bytes) {
  return cif_frame_bytes(&self->program->input) <= bytes &&
         cif_frame_bytes(&self->program->plan->output) <= bytes;
}

/* Its trip over the bus is about as short as a thread's wake-up. */
static bool is_brief(const CifSender *self) {
  return frames_fit(self, 2 << 20);
}

/* Kernels reading and writing host memory themselves use both directions of the bus at once, which
 * saves a third of a lone frame's time. Among several frames the copy engines do as much, faster,
 * but for a pause of some microseconds at each. */
static CifBusUse bus_use(const CifSender *self, const CifJob *job) {
  bool crosses = (self->is_alone || is_brief(self)) && cif_program_streams_rows(self->program) &&
                 cif_route_can_cross_bus(&job->input, &self->program->input) &&
                 cif_route_can_cross_bus(&job->output, &job->plan->output);
  return !crosses ? CIF_BUS_UNUSED : self->is_alone ? CIF_BUS_ALONE : CIF_BUS_SHARED;
}

bool cif_sender_is_urgent(const CifSender *self) {
  return self->is_alone && frames_fit(self, CIF_SMALL_FRAME_BYTES);
}

/* Workers are worth waking for a small frame only if upstream is in a hurry. A camera is not. */
static void stage_input(CifSender *self, const CifRoute *input) {
  enum { HURRIED_MICROSECONDS = 1000 };
  if (!input->is_staged)
    return;
  bool is_small = cif_frame_bytes(&self->program->input) <= CIF_SMALL_FRAME_BYTES;
  bool is_hurried = g_get_monotonic_time() - self->staged_at < HURRIED_MICROSECONDS;
  cif_route_stage(input, is_small && !is_hurried ? 1 : self->n_threads);
  self->staged_at = g_get_monotonic_time();
}

/* Where the three steps of each portion go. The job ends on the last. */
typedef struct {
  cudaStream_t uploads, kernels, downloads;
} Streams;

static gboolean send_portions(const CifSender *self, CifSlot *slot, const CifPortions *portions,
                              CifBusUse bus, Streams streams, GError **error) {
  slot->wakes_early = portions->wake_after > 0;
  for (int i = 0; i < portions->count; i++) {
    const CifPortion *portion = &portions->at[i];
    bool runs_kernels = i == 0 || !cif_area_is_empty(&portion->made);
    if (!cif_route_upload(&slot->input, &portion->input, streams.uploads, error) ||
        !cif_streams_order(slot->order, streams.uploads, streams.kernels, error) ||
        (runs_kernels && !cif_slot_run(slot, self->program, &self->gpu, &portion->made, bus,
                                       streams.kernels, error)) ||
        !cif_streams_order(slot->order, streams.kernels, streams.downloads, error) ||
        !cif_route_download(&slot->output, &portion->output, streams.downloads, error) ||
        (i + 1 == portions->wake_after &&
         !cif_cuda_check(cudaEventRecord(slot->nearly_done, streams.downloads), "finish a frame",
                         error)))
      return FALSE;
  }
  return TRUE;
}

static gboolean send_frame(CifSender *self, CifSlot *slot, const CifJob *job, CifBusUse bus,
                           cudaStream_t *stream, GError **error) {
  stage_input(self, &slot->input);
  CifPortions portions;
  Streams streams = {*stream, *stream, *stream};
  if (!self->is_alone || job->output.on_device)
    cif_portions_whole(&portions, self->program);
  else
    cif_portions_cut(&portions, self->program,
                     bus != CIF_BUS_UNUSED  ? CIF_TRIP_OVER_BUS
                     : job->input.on_device ? CIF_TRIP_BACK
                                            : CIF_TRIP_BOTH_WAYS);
  if (portions.overlap) {
    if (!cif_stream_open(&self->lone_kernels, false, error) ||
        !cif_stream_open(&self->lone_downloads, false, error))
      return FALSE;
    streams = (Streams){*stream, self->lone_kernels, self->lone_downloads};
  }
  *stream = streams.downloads;
  return send_portions(self, slot, &portions, bus, streams, error);
}

gboolean cif_sender_send(CifSender *self, CifSlot *slot, const CifJob *job, cudaEvent_t turn,
                         cudaStream_t *stream, GError **error) {
  CifBusUse bus = bus_use(self, job);
  slot->is_brief = is_brief(self);
  cudaStream_t first = *stream;
  const CifGpu *by_kernel = first == self->urgent ? &self->gpu : NULL;
  /* Copies from ordinary memory come first, since they may block behind a stream that waits. */
  return cif_slot_load(slot, self->program, first, error) &&
         cif_boxes_upload(&self->box_tables, &slot->boxes, job->plan, job->boxes, first, error) &&
         (!turn || cif_cuda_check(cudaStreamWaitEvent(first, turn, 0), "order streams", error)) &&
         cif_streams_order(slot->order, job->input.stream, first, error) &&
         cif_streams_order(slot->order, job->output.stream, first, error) &&
         cif_route_find(&slot->input, &job->input, &self->program->input, bus, by_kernel, first,
                        error) &&
         cif_route_find(&slot->output, &job->output, &job->plan->output, bus, by_kernel, first,
                        error) &&
         send_frame(self, slot, job, bus, stream, error);
}

void cif_sender_abandon(const CifSender *self, const CifSlot *slot) {
  cudaStream_t streams[] = {slot->stream, self->urgent, self->lone_kernels, self->lone_downloads};
  for (gsize i = 0; i < G_N_ELEMENTS(streams); i++)
    if (streams[i])
      cudaStreamSynchronize(streams[i]);
}

void cif_sender_close(CifSender *self) {
  cif_stream_close(self->urgent);
  cif_stream_close(self->lone_kernels);
  cif_stream_close(self->lone_downloads);
}

void cif_sender_clear(CifSender *self) {
  g_clear_pointer(&self->program, cif_program_free);
  cif_box_tables_clear(&self->box_tables);
}
