/* Runs a plan stage by stage, sharing out the tiles of each stage's passes among threads, and then
 * what is left for the bands. */
#include "cpu/backend.h"

#include "core/error.h"
#include "core/plan/box-taps.h"
#include "core/tensor/items.h"
#include "core/workers.h"
#include "cpu/schedule/bands.h"

/* Memory that is kept from frame to frame, and only grows. */
typedef struct {
  void *block;
  uint8_t *data; /* aligned to a cache line */
  size_t size;
} Arena;

typedef struct {
  CifBackend backend;
  const CifKernels *kernels;
  int n_threads;
  Arena scratch, work, box_tables;
  CifBoxTapCache box_taps;

  /* Made from a plan, and kept for as long as frames come with it. */
  guint plan_id;
  GArray *parts;        /* CifPart, by rising stage; its data is never NULL */
  guint n_before_boxes; /* parts that run before redaction, which has none of its own */
  Arena tables;
  CifBands bands;
} CpuBackend;

/* What the threads share while they run a stage, or the bands. */
typedef struct {
  const CpuBackend *self;
  const CifJob *job;
  const CifPart *parts; /* from the stage's first on */
  size_t work_bytes;    /* for each thread */
} Round;

static gboolean reserve(Arena *arena, size_t size, GError **error) {
  if (arena->block && size <= arena->size)
    return TRUE;
  /* The slack spares a setting that grows with every frame an allocation for each. */
  size_t roomy = size + MIN(size / 4, 16 << 20);
  g_free(arena->block);
  *arena = (Arena){.block = g_try_malloc(roomy + CIF_CACHE_LINE), .size = roomy};
  if (!arena->block)
    return cif_fail(error, CIF_ERROR_MEMORY,
                    "Cannot allocate %" G_GSIZE_FORMAT " bytes of working memory", roomy);
  arena->data = (uint8_t *)arena->block + -(uintptr_t)arena->block % CIF_CACHE_LINE;
  return TRUE;
}

static gboolean adopt_plan(CpuBackend *self, const CifPlan *plan, GError **error) {
  self->plan_id = 0;
  if (!cif_plan_check(plan, error))
    return FALSE;
  g_array_set_size(self->parts, 0);
  self->n_before_boxes = 0;
  for (guint i = 0; i < plan->passes->len; i++)
    if (cif_plan_pass(plan, i)->kind == CIF_PASS_REDACT)
      self->n_before_boxes = self->parts->len;
    else if (cif_plan_pass(plan, i)->kind != CIF_PASS_ITEMS)
      cif_parts_add(self->parts, self->kernels, cif_plan_pass(plan, i), self->n_threads);
  CifPart *parts = (CifPart *)self->parts->data;
  int n_parts = (int)self->parts->len;
  size_t table_bytes = 0;
  for (int i = 0; i < n_parts; i++)
    table_bytes += parts[i].tiling.table_bytes;
  if (!reserve(&self->tables, table_bytes, error) ||
      !reserve(&self->scratch, plan->scratch_bytes, error))
    return FALSE;

  uint8_t *tables = self->tables.data;
  for (int i = 0; i < n_parts; tables += parts[i++].tiling.table_bytes) {
    parts[i].tables = tables;
    if (parts[i].kernel->prepare)
      parts[i].kernel->prepare(parts[i].pass, tables);
  }
  cif_bands_clear(&self->bands);
  cif_bands_init(&self->bands, parts + self->n_before_boxes, n_parts - (int)self->n_before_boxes,
                 self->n_threads);
  self->plan_id = plan->id;
  return TRUE;
}

static int tile_columns(const CifPart *part) {
  return cif_divide_up(part->width, part->tiling.tile_width);
}

static int stage_tiles(const CifPart *part) {
  return part->in_bands
             ? 0
             : tile_columns(part) * cif_divide_up(part->height, part->tiling.tile_height);
}

static uint8_t *work_area(const Round *round, int worker) {
  return round->self->work.data + worker * round->work_bytes;
}

static void run_tile(int task, int worker, void *data) {
  const Round *round = data;
  const CifPart *part = round->parts;
  for (; task >= stage_tiles(part); part++)
    task -= stage_tiles(part);
  int width = part->tiling.tile_width, height = part->tiling.tile_height;
  int x = task % tile_columns(part) * width, y = task / tile_columns(part) * height;
  CifRect tile = {x, y, MIN(width, part->width - x), MIN(height, part->height - y)};
  CifSweep sweep =
      cif_part_sweep(part, cif_places_in_job(part->pass, round->job, round->self->scratch.data));
  part->kernel->run(&sweep, tile, work_area(round, worker));
}

static void run_band(int band, int worker, void *data) {
  const Round *round = data;
  cif_bands_run(&round->self->bands, band, round->job, round->self->scratch.data,
                work_area(round, worker));
}

static gboolean run_round(CpuBackend *self, Round round, CifTask task, int n_tasks,
                          double nanoseconds, GError **error) {
  int n_threads = MIN(cif_useful_threads(nanoseconds, self->n_threads), n_tasks);
  if (!reserve(&self->work, n_threads * round.work_bytes, error))
    return FALSE;
  cif_workers_run(n_threads, n_tasks, task, &round);
  return TRUE;
}

static gboolean run_stages(CpuBackend *self, const CifJob *job, const CifPart *parts, guint count,
                           GError **error) {
  for (guint i = 0; i < count;) {
    Round round = {self, job, &parts[i], 0};
    int n_tiles = 0;
    double nanoseconds = 0;
    for (; i < count && parts[i].pass->stage == round.parts->pass->stage; i++) {
      n_tiles += stage_tiles(&parts[i]);
      nanoseconds += parts[i].in_bands ? 0 : parts[i].tiling.nanoseconds;
      round.work_bytes = MAX(round.work_bytes, parts[i].tiling.work_bytes);
    }
    if (!run_round(self, round, run_tile, n_tiles, nanoseconds, error))
      return FALSE;
  }
  return TRUE;
}

/* For the window of a pass that was made for one box. */
static gboolean run_box_pass(CpuBackend *self, const CifJob *job, const CifPass *pass,
                             GError **error) {
  CifPart part = cif_part_of_window(self->kernels, pass, self->n_threads);
  if (!reserve(&self->box_tables, part.tiling.table_bytes, error))
    return FALSE;
  part.tables = self->box_tables.data;
  if (part.kernel->prepare)
    part.kernel->prepare(pass, part.tables);
  return run_stages(self, job, &part, 1, error);
}

static gboolean make_items(CpuBackend *self, const CifJob *job, GError **error) {
  const CifPass *pass = cif_plan_items(job->plan);
  CifJob for_item = *job;
  for (guint i = 0; pass && i < job->boxes.count; i++) {
    g_auto(CifItemPasses) item = {0};
    cif_item_passes_init(&item, pass, job->boxes.at[i]);
    for (int k = 0; k < item.n_passes; k++)
      if (!run_box_pass(self, &for_item, &item.passes[k], error))
        return FALSE;
    for_item.output.planes[0].data += cif_tensor_item_bytes(pass->tensor.values);
  }
  return TRUE;
}

static gboolean run_box_step(CpuBackend *self, const CifJob *job, const CifPass *redaction,
                             CifBoxStep step, CifRect box, GError **error) {
  CifBoxTaps *across = NULL, *down = NULL;
  cif_box_taps_find(&self->box_taps, step, box, &redaction->target.layout, &across, &down);
  CifPass pass = cif_box_pass(redaction, step, box, across->taps, down->taps);
  return run_box_pass(self, job, &pass, error);
}

static gboolean blur_box(CpuBackend *self, const CifJob *job, const CifPass *pass, CifRect box,
                         GError **error) {
  return run_box_step(self, job, pass, CIF_BOX_SHRINK, box, error) &&
         run_box_step(self, job, pass, CIF_BOX_ENLARGE, box, error);
}

/* One pixel is doubled until it is a row, and that is copied to the others. */
static void fill_box(const CpuBackend *self, const CifJob *job, const CifPass *pass, CifRect box) {
  CifLayout layout = pass->target.layout;
  CifRows plane = cif_surface_rows(pass->target, &job->input, &job->output, self->scratch.data);
  CifRows rows = cif_rows_from(plane, layout, box.x, box.y);
  int row_bytes = cif_row_bytes(layout, box.width);
  for (int channel = 0; channel < layout.channels; channel++)
    cif_sample_store(layout, rows.data + channel * layout.bytes, pass->fill[channel]);
  for (int done = cif_pixel_bytes(layout); done < row_bytes; done *= 2)
    memcpy(rows.data + done, rows.data, MIN(done, row_bytes - done));
  for (int y = 1; y < box.height; y++)
    memcpy(rows.data + y * rows.stride, rows.data, row_bytes);
}

static gboolean redact(CpuBackend *self, const CifJob *job, GError **error) {
  int n_passes = 0;
  const CifPass *passes = cif_plan_redaction(job->plan, &n_passes);
  cif_box_taps_trim(&self->box_taps);
  for (int plane = 0; plane < n_passes; plane++)
    for (guint i = 0; i < job->boxes.count; i++) {
      const CifPass *pass = &passes[plane];
      CifRect box = cif_box_in_plane(pass, job->boxes.at[i]);
      if (box.width == 0)
        continue;
      if (cif_boxes_are_filled(pass))
        fill_box(self, job, pass, box);
      else if (!blur_box(self, job, pass, box, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean run_passes(CpuBackend *self, const CifJob *job, GError **error) {
  const CifPart *parts = (const CifPart *)self->parts->data;
  const CifBands *bands = &self->bands;
  guint before = self->n_before_boxes, after = before + bands->n_parts;
  return run_stages(self, job, parts, before, error) && redact(self, job, error) &&
         run_stages(self, job, parts + before, bands->n_parts, error) &&
         run_round(self, (Round){self, job, parts, bands->work_bytes}, run_band, bands->count,
                   bands->nanoseconds, error) &&
         run_stages(self, job, parts + after, self->parts->len - after, error) &&
         make_items(self, job, error);
}

typedef struct {
  const CifKernels *kernels;
  const CifPlan *plan;
  CifRows planes[CIF_MAX_PLANES];
  int n_bands;
  CifComponentStats (*stats)[CIF_MAX_CHANNELS]; /* for each thread */
} Survey;

/* A task takes every component of its rows, so that those sharing a plane find it in the cache. */
static void measure_band(int band, int worker, void *data) {
  const Survey *survey = data;
  for (int i = 0; i < survey->plan->n_measured; i++) {
    const CifComponent *component = &survey->plan->measured[i];
    int top = band * component->height / survey->n_bands;
    int bottom = (band + 1) * component->height / survey->n_bands;
    CifComponentStats stats = survey->stats[worker][i];
    survey->kernels->measure(
        component, cif_rows_from(survey->planes[component->plane], component->layout, 0, top),
        bottom - top, &stats);
    survey->stats[worker][i] = stats;
  }
}

static gboolean measure(CpuBackend *self, CifJob *job, GError **error) {
  const CifPlan *plan = job->plan;
  const CifComponent *first = &plan->measured[0];
  CifTiling tiling = cif_tiling_by_rows(first->width, first->height, first->step);
  int n_threads = cif_useful_threads(tiling.nanoseconds, self->n_threads);
  Survey survey = {self->kernels, plan,
                   .n_bands = cif_divide_up(first->height, tiling.tile_height)};
  cif_measured_rows(plan, &job->input, &job->output, self->scratch.data, survey.planes);
  if (!reserve(&self->work, n_threads * sizeof *survey.stats, error))
    return FALSE;
  survey.stats = (void *)self->work.data;
  for (int worker = 0; worker < n_threads; worker++)
    for (int i = 0; i < plan->n_measured; i++)
      job->stats[i] = survey.stats[worker][i] = (CifComponentStats){.min = G_MAXINT};
  cif_workers_run(n_threads, survey.n_bands, measure_band, &survey);
  for (int worker = 0; worker < n_threads; worker++)
    for (int i = 0; i < plan->n_measured; i++) {
      CifComponentStats all = job->stats[i], more = survey.stats[worker][i];
      job->stats[i] =
          (CifComponentStats){all.sum + more.sum, MIN(all.min, more.min), MAX(all.max, more.max)};
    }
  return TRUE;
}

static gboolean submit(CifBackend *backend, CifJob *job, GError **error) {
  CpuBackend *self = (CpuBackend *)backend;
  job->progress = CIF_JOB_WRITING;
  return (job->plan->id == self->plan_id || adopt_plan(self, job->plan, error)) &&
         run_passes(self, job, error) && (job->plan->n_measured == 0 || measure(self, job, error));
}

static gboolean wait_for(CifBackend *backend, CifJob *job, GError **error) {
  return TRUE;
}

static void destroy(CifBackend *backend) {
  CpuBackend *self = (CpuBackend *)backend;
  g_free(self->scratch.block);
  g_free(self->work.block);
  g_free(self->tables.block);
  g_free(self->box_tables.block);
  cif_box_taps_clear(&self->box_taps);
  cif_bands_clear(&self->bands);
  g_array_unref(self->parts);
  g_free(self);
}

static const CifKernels *best_kernels(void) {
#ifdef __x86_64__
  const char *limit = g_getenv("CUDAIMGFILTER_CPU_ISA");
  bool avx2 = g_strcmp0(limit, "baseline") != 0 && __builtin_cpu_supports("avx2");
  bool avx512 = avx2 && g_strcmp0(limit, "avx2") != 0 && __builtin_cpu_supports("avx512bw") &&
                __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vnni");
  if (avx2)
    return avx512 ? &cif_kernels_avx512 : &cif_kernels_avx2;
#endif
  return &cif_kernels_baseline;
}

const char *cif_cpu_backend_isa(const CifBackend *backend) {
  return ((const CpuBackend *)backend)->kernels->name;
}

CifBackend *cif_cpu_backend_new(guint n_threads) {
  CpuBackend *self = g_new(CpuBackend, 1);
  *self = (CpuBackend){.backend = {submit, wait_for, destroy},
                       .kernels = best_kernels(),
                       .n_threads = cif_workers_count(n_threads),
                       .parts = g_array_sized_new(FALSE, FALSE, sizeof(CifPart), CIF_MAX_PLANES)};
  return &self->backend;
}
