/* Runs jobs on the GPU. Each job in flight has a slot with its own stream and memory, so that one
 * frame's upload overlaps another's kernels and a third's download. */
#include "cuda/backend.h"

#include "core/workers.h"
#include "cuda/schedule/boxes.h"
#include "cuda/schedule/portions.h"

/* One of a job's two frames, on its way between the caller's memory and the kernels'. */
typedef struct {
  CifBlock device, staging;
  CifFrame for_kernels;
  CifFrame staged; /* if `is_staged` */
  bool is_copied, is_staged;
} Route;

typedef struct {
  gint is_busy;
  cudaStream_t stream;
  cudaEvent_t nearly_done, done; /* waited for asleep; the first only if `wakes_early` */
  bool wakes_early;
  cudaEvent_t order; /* makes one stream wait for another */
  Route input, output;
  CifBlock scratch, tables, stats, host_stats;
  CifDeviceBoxes boxes;
  guint tables_plan; /* the id of the plan whose tables are on the device */
} Slot;

typedef struct {
  CifBackend interface;
  CifContext *context;
  CifGpu gpu;
  int n_threads;
  CifProgram *program;
  CifBoxTables box_tables;
  Slot slots[CIF_MAX_JOBS];
  gint n_busy;
  Slot *recent[CIF_MAX_JOBS]; /* by the number of the job, wrapping around */
  guint64 n_started;

  /* For a frame in portions, whose slot's stream takes the uploads. */
  cudaStream_t lone_kernels, lone_downloads;

  /* Jobs that are handed over run one after another on their output's stream, so share a slot. */
  Slot shared_slot;
  cudaStream_t shared_stream;
  guint n_handed_over;
} Backend;

static gboolean open_stream(cudaStream_t *stream, GError **error) {
  return *stream || cif_cuda_check(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking),
                                   "create a stream", error);
}

static void close_stream(cudaStream_t stream) {
  if (stream)
    cudaStreamDestroy(stream);
}

static gboolean open_slot(Slot *slot, GError **error) {
  cudaError_t status = cudaSuccess;
  if (!slot->done)
    status = cudaEventCreateWithFlags(&slot->done, cudaEventBlockingSync | cudaEventDisableTiming);
  if (!status && !slot->nearly_done)
    status = cudaEventCreateWithFlags(&slot->nearly_done,
                                      cudaEventBlockingSync | cudaEventDisableTiming);
  if (!status && !slot->order)
    status = cudaEventCreateWithFlags(&slot->order, cudaEventDisableTiming);
  return cif_cuda_check(status, "create an event", error) && open_stream(&slot->stream, error);
}

static void close_slot(Slot *slot) {
  CifBlock *blocks[] = {&slot->input.device,   &slot->input.staging, &slot->output.device,
                        &slot->output.staging, &slot->scratch,       &slot->tables,
                        &slot->stats,          &slot->host_stats};
  for (gsize i = 0; i < G_N_ELEMENTS(blocks); i++)
    cif_block_clear(blocks[i]);
  cif_device_boxes_clear(&slot->boxes);
  cudaEvent_t events[] = {slot->order, slot->nearly_done, slot->done};
  for (gsize i = 0; i < G_N_ELEMENTS(events); i++)
    if (events[i])
      cudaEventDestroy(events[i]);
  close_stream(slot->stream);
}

/* Makes `later` wait for what is on `earlier` now. */
static gboolean order_streams(Slot *slot, cudaStream_t earlier, cudaStream_t later,
                              GError **error) {
  if (!earlier || !later || earlier == later)
    return TRUE;
  return cif_cuda_check(cudaEventRecord(slot->order, earlier), "order streams", error) &&
         cif_cuda_check(cudaStreamWaitEvent(later, slot->order, 0), "order streams", error);
}

/* The padding of a row in host memory may be someone else's pixels. */
static bool suits_kernels_on_host(const CifFrame *frame, const CifFrameSize *size) {
  for (int i = 0; i < size->n_planes; i++)
    if (size->planes[i].row_bytes % CIF_ROW_ALIGNMENT != 0)
      return false;
  return !frame->on_device && cif_frame_is_aligned(frame, size) &&
         cif_frame_is_reachable(frame, size);
}

/* Kernels reading and writing host memory themselves use both directions of the bus at once, which
 * saves a third of a lone frame's time. With more frames, the copy engines do as much, faster. */
static bool runs_over_bus(const Backend *self, const CifJob *job) {
  return g_atomic_int_get(&self->n_busy) == 0 && cif_program_streams_rows(self->program) &&
         suits_kernels_on_host(&job->input, &job->plan->input) &&
         suits_kernels_on_host(&job->output, &job->plan->output);
}

static gboolean find_route(Route *route, const CifFrame *frame, const CifFrameSize *size,
                           bool over_bus, cudaStream_t stream, GError **error) {
  route->for_kernels = *frame;
  route->is_copied =
      size->n_planes > 0 && !over_bus && !(frame->on_device && cif_frame_is_aligned(frame, size));
  route->is_staged = route->is_copied && !cif_frame_is_reachable(frame, size);
  if (!route->is_copied)
    return TRUE;
  size_t bytes = cif_frame_bytes(size);
  if (!cif_block_reserve_device(&route->device, bytes, stream, error) ||
      (route->is_staged && !cif_block_reserve_host(&route->staging, bytes, error)))
    return FALSE;
  cif_frame_lay_out(&route->for_kernels, size, route->device.data);
  if (route->is_staged)
    cif_frame_lay_out(&route->staged, size, route->staging.data);
  return TRUE;
}

/* Workers are worth waking for a small frame only if there is a backlog. */
static int staging_threads(const Backend *self, const CifFrameSize *size) {
  bool is_small = cif_frame_bytes(size) <= CIF_SMALL_FRAME_BYTES;
  return is_small && g_atomic_int_get(&self->n_busy) == 0 ? 1 : self->n_threads;
}

/* A staged frame has the device's layout, so its whole rows go in one piece, padding and all. */
static cudaError_t copy_area(const Route *route, CifFrame to, CifFrame from,
                             const CifFrameSize *size, CifArea area, cudaStream_t stream) {
  for (int i = 0; i < size->n_planes; i++)
    if (route->is_staged && area.planes[i].width == size->planes[i].row_bytes)
      area.planes[i].width = (int)route->staged.planes[i].stride;
  CifFrameSize cropped = cif_frame_crop(&to, &from, &area);
  return route->is_copied ? cif_frame_copy_async(&to, &from, &cropped, stream) : cudaSuccess;
}

static void stage(Backend *self, const Route *route, const CifJob *job) {
  const CifFrameSize *size = &job->plan->input;
  if (route->is_staged)
    cif_frame_copy_on_host(&route->staged, &job->input, size, staging_threads(self, size));
}

static gboolean upload(const Route *route, const CifJob *job, const CifArea *area,
                       cudaStream_t stream, GError **error) {
  return cif_cuda_check(copy_area(route, route->for_kernels,
                                  route->is_staged ? route->staged : job->input, &job->plan->input,
                                  *area, stream),
                        "upload a frame", error);
}

static gboolean download(const Route *route, const CifJob *job, const CifArea *area,
                         cudaStream_t stream, GError **error) {
  return cif_cuda_check(copy_area(route, route->is_staged ? route->staged : job->output,
                                  route->for_kernels, &job->plan->output, *area, stream),
                        "download a frame", error);
}

static gboolean load_program(Backend *self, Slot *slot, cudaStream_t stream, GError **error) {
  const CifProgram *program = self->program;
  GByteArray *tables = program->tables;
  if (slot->tables_plan == program->plan->id)
    return TRUE;
  slot->tables_plan = 0;
  /* A copy from ordinary memory has read its source by the time it returns. */
  if (!cif_block_reserve_device(&slot->scratch, program->scratch_bytes, stream, error) ||
      !cif_block_reserve_device(&slot->tables, tables->len, stream, error) ||
      (tables->len > 0 &&
       !cif_cuda_check(cudaMemcpyAsync(slot->tables.data, tables->data, tables->len,
                                       cudaMemcpyHostToDevice, stream),
                       "upload the filter's tables", error)))
    return FALSE;
  slot->tables_plan = program->plan->id;
  return TRUE;
}

static gboolean run_kernels(Backend *self, Slot *slot, const CifArea *made, bool over_bus,
                            cudaStream_t stream, GError **error) {
  size_t stats_bytes = self->program->plan->n_measured * sizeof(CifComponentStats);
  if (stats_bytes > 0 && !(cif_block_reserve_device(&slot->stats, stats_bytes, stream, error) &&
                           cif_block_reserve_host(&slot->host_stats, stats_bytes, error) &&
                           cif_cuda_check(cudaMemsetAsync(slot->stats.data, 0, stats_bytes, stream),
                                          "measure a frame", error)))
    return FALSE;
  CifProgramMemory memory = {.input = slot->input.for_kernels,
                             .output = slot->output.for_kernels,
                             .made = made->planes,
                             .over_bus = over_bus,
                             .scratch = slot->scratch.data,
                             .tables = slot->tables.data,
                             .boxes = slot->boxes.lists,
                             .stats = (CifComponentStats *)slot->stats.data};
  return cif_cuda_check(cif_program_run(self->program, &self->gpu, &memory, stream),
                        "start a kernel", error) &&
         (stats_bytes == 0 ||
          cif_cuda_check(cudaMemcpyAsync(slot->host_stats.data, slot->stats.data, stats_bytes,
                                         cudaMemcpyDeviceToHost, stream),
                         "measure a frame", error));
}

/* Where the three steps of each portion go. The job ends on the last. */
typedef struct {
  cudaStream_t uploads, kernels, downloads;
} Streams;

static gboolean send_portions(Backend *self, Slot *slot, const CifJob *job,
                              const CifPortions *portions, bool over_bus, Streams streams,
                              GError **error) {
  slot->wakes_early = portions->wake_after > 0;
  for (int i = 0; i < portions->count; i++) {
    const CifPortion *portion = &portions->at[i];
    bool runs_kernels = i == 0 || !cif_area_is_empty(&portion->made);
    if (!upload(&slot->input, job, &portion->input, streams.uploads, error) ||
        !order_streams(slot, streams.uploads, streams.kernels, error) ||
        (runs_kernels &&
         !run_kernels(self, slot, &portion->made, over_bus, streams.kernels, error)) ||
        !order_streams(slot, streams.kernels, streams.downloads, error) ||
        !download(&slot->output, job, &portion->output, streams.downloads, error) ||
        (i + 1 == portions->wake_after &&
         !cif_cuda_check(cudaEventRecord(slot->nearly_done, streams.downloads), "finish a frame",
                         error)))
      return FALSE;
  }
  return TRUE;
}

static gboolean send_frame(Backend *self, Slot *slot, const CifJob *job, bool over_bus,
                           cudaStream_t stream, GError **error) {
  stage(self, &slot->input, job);
  CifPortions portions;
  Streams streams = {stream, stream, stream};
  if (g_atomic_int_get(&self->n_busy) > 0 || job->output.on_device)
    cif_portions_whole(&portions, job->plan);
  else
    cif_portions_cut(&portions, self->program,
                     over_bus               ? CIF_TRIP_OVER_BUS
                     : job->input.on_device ? CIF_TRIP_BACK
                                            : CIF_TRIP_BOTH_WAYS);
  if (portions.overlap) {
    if (!open_stream(&self->lone_kernels, error) || !open_stream(&self->lone_downloads, error))
      return FALSE;
    streams = (Streams){stream, self->lone_kernels, self->lone_downloads};
  }
  return send_portions(self, slot, job, &portions, over_bus, streams, error) &&
         (slot == &self->shared_slot ||
          cif_cuda_check(cudaEventRecord(slot->done, streams.downloads), "finish a frame", error));
}

/* After a failure, so that nothing still uses the job's frames. */
static void abandon(Backend *self, Slot *slot) {
  cudaStream_t streams[] = {slot->stream, self->lone_kernels, self->lone_downloads};
  for (gsize i = 0; i < G_N_ELEMENTS(streams); i++)
    if (streams[i])
      cudaStreamSynchronize(streams[i]);
}

/* The GPU starts a job that is one too many by itself, the moment that the oldest ends. Leaving
 * that to the threads would idle the bus for two wake-ups, each as long as a 1080p frame's copy. */
static gboolean await_turn(Backend *self, Slot *slot, const CifJob *job, GError **error) {
  if (job->max_active == 0 || g_atomic_int_get(&self->n_busy) < job->max_active)
    return TRUE;
  Slot *oldest = self->recent[(self->n_started - job->max_active) % CIF_MAX_JOBS];
  return cif_cuda_check(cudaStreamWaitEvent(slot->stream, oldest->done, 0), "order streams", error);
}

static gboolean enqueue(Backend *self, Slot *slot, const CifJob *job, cudaStream_t stream,
                        GError **error) {
  bool over_bus = runs_over_bus(self, job);
  return load_program(self, slot, stream, error) &&
         cif_boxes_upload(&self->box_tables, &slot->boxes, job->plan, job->boxes, stream, error) &&
         (slot == &self->shared_slot || await_turn(self, slot, job, error)) &&
         order_streams(slot, job->input.stream, stream, error) &&
         order_streams(slot, job->output.stream, stream, error) &&
         find_route(&slot->input, &job->input, &job->plan->input, over_bus, stream, error) &&
         find_route(&slot->output, &job->output, &job->plan->output, over_bus, stream, error) &&
         send_frame(self, slot, job, over_bus, stream, error);
}

/* Sleeps now and then, before the driver's queue fills up and launches start to spin. */
static gboolean limit_lead(Backend *self, GError **error) {
  enum { JOBS_BETWEEN_WAITS = 32 }; /* enough of the smallest to cover a wake-up */
  cudaEvent_t event = self->shared_slot.done;
  return ++self->n_handed_over % JOBS_BETWEEN_WAITS != 0 ||
         (cif_cuda_check(cudaEventSynchronize(event), "finish a frame", error) &&
          cif_cuda_check(cudaEventRecord(event, self->shared_stream), "finish a frame", error));
}

/* The stream that the shared slot was last used on may be gone, so this waits for all of them. */
static gboolean use_stream(Backend *self, cudaStream_t stream, GError **error) {
  if (self->shared_stream && self->shared_stream != stream &&
      !cif_cuda_check(cudaDeviceSynchronize(), "change streams", error))
    return FALSE;
  self->shared_stream = stream;
  return TRUE;
}

static gboolean hand_over(Backend *self, CifJob *job, GError **error) {
  Slot *slot = &self->shared_slot;
  cudaStream_t stream = job->output.stream;
  job->progress = CIF_JOB_HANDED_OVER;
  if (open_slot(slot, error) && use_stream(self, stream, error) &&
      enqueue(self, slot, job, stream, error) &&
      order_streams(slot, stream, job->input.stream, error) && limit_lead(self, error))
    return TRUE;
  cudaStreamSynchronize(stream);
  return FALSE;
}

/* Takes the first free slot, so a stream that never has frames waiting pays for only one. */
static gboolean start_in_slot(Backend *self, CifJob *job, GError **error) {
  Slot *slot = self->slots;
  while (g_atomic_int_get(&slot->is_busy))
    slot++;
  if (!open_slot(slot, error))
    return FALSE;
  if (!enqueue(self, slot, job, slot->stream, error)) {
    abandon(self, slot);
    return FALSE;
  }
  g_atomic_int_set(&slot->is_busy, TRUE);
  g_atomic_int_inc(&self->n_busy);
  job->ticket = self->recent[self->n_started++ % CIF_MAX_JOBS] = slot;
  job->progress = slot->input.is_staged ? CIF_JOB_WRITING : CIF_JOB_READING;
  return TRUE;
}

static gboolean submit(CifBackend *backend, CifJob *job, GError **error) {
  Backend *self = (Backend *)backend;
  const CifPlan *plan = job->plan;
  if (!self->program || self->program->plan != plan) {
    if (!cif_plan_check(plan, error))
      return FALSE;
    g_clear_pointer(&self->program, cif_program_free);
    self->program = cif_program_new(job->plan, &self->gpu);
  }
  if (!cif_context_push(self->context, error))
    return FALSE;
  bool is_ordered =
      job->output.stream && (job->input.stream || plan->input.n_planes == 0) && !plan->n_measured;
  gboolean started = is_ordered ? hand_over(self, job, error) : start_in_slot(self, job, error);
  cif_context_pop();
  return started;
}

static void collect(Backend *self, Slot *slot, CifJob *job) {
  const CifPlan *plan = job->plan;
  if (slot->output.is_staged)
    cif_frame_copy_on_host(&job->output, &slot->output.staged, &plan->output, self->n_threads);
  for (int i = 0; i < plan->n_measured; i++) {
    job->stats[i] = ((CifComponentStats *)slot->host_stats.data)[i];
    job->stats[i].min = cif_sample_max(plan->measured[i].layout) - job->stats[i].min;
  }
}

static gboolean wait(CifBackend *backend, CifJob *job, GError **error) {
  Backend *self = (Backend *)backend;
  Slot *slot = job->ticket;
  if (job->progress == CIF_JOB_HANDED_OVER)
    return TRUE;
  gboolean finished = cif_context_push(self->context, error);
  if (finished) {
    cudaError_t status = slot->wakes_early ? cudaEventSynchronize(slot->nearly_done) : cudaSuccess;
    finished =
        cif_cuda_check(status ? status : cudaEventSynchronize(slot->done), "finish a frame", error);
    if (!finished)
      abandon(self, slot);
    cif_context_pop();
  }
  if (finished)
    collect(self, slot, job);
  g_atomic_int_set(&slot->is_busy, FALSE);
  g_atomic_int_add(&self->n_busy, -1);
  return finished;
}

static void free_backend(CifBackend *backend) {
  Backend *self = (Backend *)backend;
  if (cif_context_push(self->context, NULL)) {
    use_stream(self, NULL, NULL);
    close_stream(self->lone_kernels);
    close_stream(self->lone_downloads);
    close_slot(&self->shared_slot);
    for (int i = 0; i < CIF_MAX_JOBS; i++)
      close_slot(&self->slots[i]);
    cif_context_pop();
  }
  g_clear_pointer(&self->program, cif_program_free);
  cif_box_tables_clear(&self->box_tables);
  cif_context_unref(self->context);
  g_free(self);
}

CifBackend *cif_cuda_backend_new(CifContext *context, guint n_threads) {
  Backend *self = g_new0(Backend, 1);
  self->interface = (CifBackend){submit, wait, free_backend};
  self->context = cif_context_ref(context);
  self->gpu = context->gpu;
  self->gpu.general_only = g_strcmp0(g_getenv("CUDAIMGFILTER_KERNELS"), "general") == 0;
  self->n_threads = cif_workers_count(n_threads);
  return &self->interface;
}
