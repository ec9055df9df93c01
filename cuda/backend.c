/* Runs jobs on the GPU. Each job in flight has a slot with its own stream and memory, so that one
 * frame's upload overlaps another's kernels and a third's download. */
#include "cuda/backend.h"

#include "core/workers.h"
#include "cuda/program.h"
#include "cuda/transfer.h"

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
  guint tables_plan; /* the id of the plan whose tables are on the device */
} Slot;

typedef struct {
  CifBackend interface;
  CifContext *context;
  CifGpu gpu;
  int n_threads;
  CifProgram *program;
  Slot slots[CIF_MAX_JOBS];
  gint n_busy;
  Slot *recent[CIF_MAX_JOBS]; /* by the number of the job, wrapping around */
  guint64 n_started;

  /* Jobs that are handed over run one after another on their output's stream, so share a slot. */
  Slot shared_slot;
  cudaStream_t shared_stream;
  guint n_handed_over;
} Backend;

static gboolean open_slot(Slot *slot, GError **error) {
  cudaError_t status = cudaSuccess;
  if (!slot->stream)
    status = cudaStreamCreateWithFlags(&slot->stream, cudaStreamNonBlocking);
  if (!status && !slot->done)
    status = cudaEventCreateWithFlags(&slot->done, cudaEventBlockingSync | cudaEventDisableTiming);
  if (!status && !slot->nearly_done)
    status = cudaEventCreateWithFlags(&slot->nearly_done,
                                      cudaEventBlockingSync | cudaEventDisableTiming);
  if (!status && !slot->order)
    status = cudaEventCreateWithFlags(&slot->order, cudaEventDisableTiming);
  return cif_cuda_check(status, "create a stream", error);
}

static void close_slot(Slot *slot) {
  CifBlock *blocks[] = {&slot->input.device,   &slot->input.staging, &slot->output.device,
                        &slot->output.staging, &slot->scratch,       &slot->tables,
                        &slot->stats,          &slot->host_stats};
  for (gsize i = 0; i < G_N_ELEMENTS(blocks); i++)
    cif_block_clear(blocks[i]);
  cudaEvent_t events[] = {slot->order, slot->nearly_done, slot->done};
  for (gsize i = 0; i < G_N_ELEMENTS(events); i++)
    if (events[i])
      cudaEventDestroy(events[i]);
  if (slot->stream)
    cudaStreamDestroy(slot->stream);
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

/* Staged frames have the device's layout, so padding and all go in one piece. */
static cudaError_t copy_block(const CifBlock *to, const CifBlock *from, const CifFrameSize *size,
                              cudaStream_t stream) {
  return cudaMemcpyAsync(to->data, from->data, cif_frame_bytes(size), cudaMemcpyDefault, stream);
}

/* Waking workers costs more CPU time than they save on a small frame that has no backlog. */
static int staging_threads(const Backend *self, const CifFrameSize *size) {
  enum { SMALL_BYTES = 4 << 20 };
  bool is_small = cif_frame_bytes(size) <= SMALL_BYTES;
  return is_small && g_atomic_int_get(&self->n_busy) == 0 ? 1 : self->n_threads;
}

static cudaError_t upload(Backend *self, Route *route, const CifJob *job, cudaStream_t stream) {
  const CifFrameSize *size = &job->plan->input;
  if (!route->is_staged)
    return route->is_copied ? cif_frame_copy_async(&route->for_kernels, &job->input, size, stream)
                            : cudaSuccess;
  cif_frame_copy_on_host(&route->staged, &job->input, size, staging_threads(self, size));
  return copy_block(&route->device, &route->staging, size, stream);
}

static cudaError_t download(const Route *route, const CifJob *job, CifParts parts,
                            cudaStream_t stream) {
  if (route->is_staged)
    return copy_block(&route->staging, &route->device, &job->plan->output, stream);
  if (!route->is_copied)
    return cudaSuccess;
  CifFrame target = job->output, source = route->for_kernels;
  CifFrameSize size = cif_frame_slice(&target, &source, &job->plan->output, parts);
  return cif_frame_copy_async(&target, &source, &size, stream);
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

static gboolean run_kernels(Backend *self, Slot *slot, CifParts over_bus, cudaStream_t stream,
                            GError **error) {
  size_t stats_bytes = self->program->plan->n_measured * sizeof(CifComponentStats);
  if (stats_bytes > 0 && !(cif_block_reserve_device(&slot->stats, stats_bytes, stream, error) &&
                           cif_block_reserve_host(&slot->host_stats, stats_bytes, error) &&
                           cif_cuda_check(cudaMemsetAsync(slot->stats.data, 0, stats_bytes, stream),
                                          "measure a frame", error)))
    return FALSE;
  CifProgramMemory memory = {.input = slot->input.for_kernels,
                             .output = slot->output.for_kernels,
                             .over_bus = over_bus,
                             .scratch = slot->scratch.data,
                             .tables = slot->tables.data,
                             .stats = (CifComponentStats *)slot->stats.data};
  return cif_cuda_check(cif_program_run(self->program, &self->gpu, &memory, stream),
                        "start a kernel", error) &&
         (stats_bytes == 0 ||
          cif_cuda_check(cudaMemcpyAsync(slot->host_stats.data, slot->stats.data, stats_bytes,
                                         cudaMemcpyDeviceToHost, stream),
                         "measure a frame", error));
}

static gboolean send_parts(Backend *self, Slot *slot, const CifJob *job, bool over_bus,
                           CifParts parts, cudaStream_t stream, GError **error) {
  return over_bus ? run_kernels(self, slot, parts, stream, error)
                  : cif_cuda_check(download(&slot->output, job, parts, stream), "download a frame",
                                   error);
}

/* The thread that waits for a lone frame is woken while its last part is still on the bus, and so
 * is running by the time the frame is done. */
static gboolean send_back(Backend *self, Slot *slot, const CifJob *job, bool over_bus,
                          cudaStream_t stream, GError **error) {
  enum { WAKE_UP_BYTES = 4000000 }; /* that the bus moves while a thread wakes */
  int count = (int)(cif_frame_bytes(&job->plan->output) / WAKE_UP_BYTES);
  slot->wakes_early = count > 1 && !slot->output.is_staged && !job->output.on_device &&
                      g_atomic_int_get(&self->n_busy) == 0;
  if (!slot->wakes_early)
    return send_parts(self, slot, job, over_bus, (CifParts){0, 1, 1}, stream, error);
  return send_parts(self, slot, job, over_bus, (CifParts){0, count - 1, count}, stream, error) &&
         cif_cuda_check(cudaEventRecord(slot->nearly_done, stream), "finish a frame", error) &&
         send_parts(self, slot, job, over_bus, (CifParts){count - 1, count, count}, stream, error);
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
         (slot == &self->shared_slot || await_turn(self, slot, job, error)) &&
         order_streams(slot, job->input.stream, stream, error) &&
         order_streams(slot, job->output.stream, stream, error) &&
         find_route(&slot->input, &job->input, &job->plan->input, over_bus, stream, error) &&
         find_route(&slot->output, &job->output, &job->plan->output, over_bus, stream, error) &&
         cif_cuda_check(upload(self, &slot->input, job, stream), "upload a frame", error) &&
         (over_bus || run_kernels(self, slot, (CifParts){0}, stream, error)) &&
         send_back(self, slot, job, over_bus, stream, error);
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
  if (!enqueue(self, slot, job, slot->stream, error) ||
      !cif_cuda_check(cudaEventRecord(slot->done, slot->stream), "finish a frame", error)) {
    cudaStreamSynchronize(slot->stream);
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
      cudaStreamSynchronize(slot->stream);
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
    close_slot(&self->shared_slot);
    for (int i = 0; i < CIF_MAX_JOBS; i++)
      close_slot(&self->slots[i]);
    cif_context_pop();
  }
  g_clear_pointer(&self->program, cif_program_free);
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
