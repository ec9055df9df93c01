/* Runs a plan stage by stage, sharing out the tiles of each stage's passes among threads. */
#include "cpu/backend.h"

#include "core/error.h"
#include "core/workers.h"
#include "cpu/kernel.h"

/* A stage has a pass for each plane, and each may have a border. */
enum { MAX_PARTS = 2 * CIF_MAX_PLANES };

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
  Arena scratch, work;
} CpuBackend;

/* One kernel's share of a stage. */
typedef struct {
  const CifKernel *kernel;
  CifSweep sweep;
  CifTiling tiling;
  int width, height;
  int columns, n_tiles;
} Part;

typedef struct {
  Part parts[MAX_PARTS];
  int n_parts, n_tiles, max_threads;
  double nanoseconds;
  size_t table_bytes, work_bytes;
  uint8_t *work;
} Stage;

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

static void add_part(Stage *stage, const CifKernel *kernel, CifSweep sweep, int width, int height) {
  CifTiling tiling = kernel->tiling(sweep.pass, stage->max_threads);
  int columns = cif_divide_up(width, tiling.tile_width);
  int n_tiles = columns * cif_divide_up(height, tiling.tile_height);
  stage->parts[stage->n_parts++] = (Part){kernel, sweep, tiling, width, height, columns, n_tiles};
  stage->n_tiles += n_tiles;
  stage->nanoseconds += tiling.nanoseconds;
  stage->table_bytes += tiling.table_bytes;
  stage->work_bytes = MAX(stage->work_bytes, tiling.work_bytes);
}

static CifRows rows_from(CifRows rows, CifLayout layout, int x, int y) {
  return (CifRows){cif_row(rows, y) + x * cif_pixel_bytes(layout), rows.stride};
}

static void add_pass(Stage *stage, const CpuBackend *self, const CifJob *job, const CifPass *pass) {
  uint8_t *scratch = self->scratch.data;
  CifRect window = pass->window;
  CifSweep sweep = {.pass = pass,
                    .target = cif_surface_rows(pass->target, &job->input, &job->output, scratch)};
  if (!pass->keeps_outside &&
      (window.width < pass->target.width || window.height < pass->target.height))
    add_part(stage, self->kernels->border, sweep, pass->target.width, pass->target.height);
  if (window.width == 0)
    return;

  sweep.target = rows_from(sweep.target, pass->layout, window.x, window.y);
  if (pass->orientation.flip_y)
    sweep.target = (CifRows){cif_row(sweep.target, window.height - 1), -sweep.target.stride};
  if (pass->source.store != CIF_STORE_NONE)
    sweep.source = rows_from(cif_surface_rows(pass->source, &job->input, &job->output, scratch),
                             pass->layout, pass->picture.x, pass->picture.y);
  if (pass->kind == CIF_PASS_UNPACK || pass->kind == CIF_PASS_PACK)
    sweep.chroma = cif_surface_rows(pass->packing.chroma, &job->input, &job->output, scratch);
  const CifKernel *kernel =
      pass->orientation.transpose ? self->kernels->transpose : self->kernels->passes[pass->kind];
  add_part(stage, kernel, sweep, window.width, window.height);
}

static void run_tile(int task, int worker, void *data) {
  const Stage *stage = data;
  const Part *part = stage->parts;
  for (; task >= part->n_tiles; part++)
    task -= part->n_tiles;
  int width = part->tiling.tile_width, height = part->tiling.tile_height;
  int x = task % part->columns * width, y = task / part->columns * height;
  CifRect tile = {x, y, MIN(width, part->width - x), MIN(height, part->height - y)};
  part->kernel->run(&part->sweep, tile, stage->work + worker * stage->work_bytes);
}

static gboolean run_stage(CpuBackend *self, Stage *stage, GError **error) {
  int n_threads = MIN(cif_useful_threads(stage->nanoseconds, stage->max_threads), stage->n_tiles);
  if (!reserve(&self->work, stage->table_bytes + n_threads * stage->work_bytes, error))
    return FALSE;
  stage->work = self->work.data;
  for (Part *part = stage->parts; part < stage->parts + stage->n_parts; part++) {
    part->sweep.tables = stage->work;
    stage->work += part->tiling.table_bytes;
    if (part->kernel->prepare)
      part->kernel->prepare(&part->sweep);
  }
  cif_workers_run(n_threads, stage->n_tiles, run_tile, stage);
  return TRUE;
}

static gboolean run_passes(CpuBackend *self, const CifJob *job, GError **error) {
  const CifPass *passes = (const CifPass *)job->plan->passes->data;
  guint n_passes = job->plan->passes->len;
  for (guint i = 0; i < n_passes;) {
    Stage stage = {.max_threads = self->n_threads};
    int number = passes[i].stage;
    while (i < n_passes && passes[i].stage == number && stage.n_parts + 2 <= MAX_PARTS)
      add_pass(&stage, self, job, &passes[i++]);
    if (!run_stage(self, &stage, error))
      return FALSE;
  }
  return TRUE;
}

typedef struct {
  const CifKernels *kernels;
  const CifPlan *plan;
  const CifFrame *frame;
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
        component, rows_from(survey->frame->planes[component->plane], component->layout, 0, top),
        bottom - top, &stats);
    survey->stats[worker][i] = stats;
  }
}

static gboolean measure(CpuBackend *self, CifJob *job, GError **error) {
  const CifPlan *plan = job->plan;
  const CifComponent *first = &plan->measured[0];
  CifTiling tiling = cif_tiling_by_rows(first->width, first->height, first->step);
  int n_threads = cif_useful_threads(tiling.nanoseconds, self->n_threads);
  Survey survey = {self->kernels, plan, plan->output.n_planes ? &job->output : &job->input,
                   cif_divide_up(first->height, tiling.tile_height), NULL};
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
  return reserve(&self->scratch, job->plan->scratch_bytes, error) && run_passes(self, job, error) &&
         (job->plan->n_measured == 0 || measure(self, job, error));
}

static gboolean wait_for(CifBackend *backend, CifJob *job, GError **error) {
  return TRUE;
}

static void destroy(CifBackend *backend) {
  CpuBackend *self = (CpuBackend *)backend;
  g_free(self->scratch.block);
  g_free(self->work.block);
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
                       .n_threads = cif_workers_count(n_threads)};
  return &self->backend;
}
