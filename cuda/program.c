#include "cuda/program.h"

#include "cuda/tables.h"

typedef cudaError_t (*Launcher)(const CifLaunch *launch);

/* One launch; its works still lack their rows. */
typedef struct {
  Launcher launcher;
  int n_works;
  CifWork works[CIF_MAX_PLANES];
} Step;

static bool suits_tensor_cores(const CifPass *pass, CifBands bands, const CifGpu *gpu) {
  return cif_band_shared_bytes(bands, pass->layout.bytes, CIF_BAND_STAGES) <=
         gpu->shared_bytes_per_block;
}

static Launcher prepare_filter(CifProgram *program, CifWork *work, const CifGpu *gpu) {
  const CifPass *pass = work->pass;
  if (gpu->has_tensor_filter && !gpu->general_only && !pass->keeps_outside) {
    work->bands = cif_bands_measure(pass);
    if (suits_tensor_cores(pass, work->bands, gpu)) {
      cif_tables_add_bands(program->tables, pass, &work->bands);
      return cif_launch_tensor_filter;
    }
  }
  work->bands = (CifBands){0};
  work->across = cif_tables_add_taps(program->tables, pass->filter.across);
  work->down = cif_tables_add_taps(program->tables, pass->filter.down);
  return cif_launch_general_filter;
}

/* Chooses a pass's kernel, and adds the tables that it needs. */
static Launcher prepare(CifProgram *program, CifWork *work, const CifGpu *gpu) {
  const CifPass *pass = work->pass;
  switch (pass->kind) {
  case CIF_PASS_MOVE:
    return pass->orientation.transpose ? cif_launch_transpose : cif_launch_move;
  case CIF_PASS_FILTER:
    return prepare_filter(program, work, gpu);
  case CIF_PASS_WARP:
    return cif_launch_warp;
  case CIF_PASS_MANDELBROT:
    work->palette = cif_tables_add(program->tables, pass->mandelbrot.palette,
                                   CIF_PALETTE_SIZE * sizeof *pass->mandelbrot.palette);
    return cif_launch_mandelbrot;
  default:
    return cif_launch_packing;
  }
}

static void add_work(CifProgram *program, Launcher launcher, const CifWork *work) {
  GArray *steps = program->steps;
  Step *step = steps->len ? &g_array_index(steps, Step, steps->len - 1) : NULL;
  if (!step || step->launcher != launcher || step->works[0].pass->stage != work->pass->stage ||
      step->works[0].bands.digits != work->bands.digits) {
    g_array_set_size(steps, steps->len + 1);
    step = &g_array_index(steps, Step, steps->len - 1);
    step->launcher = launcher;
  }
  step->works[step->n_works++] = *work;

  size_t scratch_bytes = program->plan->scratch_bytes;
  for (int i = 0; i < step->n_works && launcher == cif_launch_general_filter; i++)
    scratch_bytes += cif_general_filter_between_bytes(step->works[i].pass);
  program->scratch_bytes = MAX(program->scratch_bytes, scratch_bytes);
}

CifProgram *cif_program_new(CifPlan *plan, const CifGpu *gpu) {
  CifProgram *program = g_new(CifProgram, 1);
  *program = (CifProgram){.plan = cif_plan_ref(plan),
                          .steps = g_array_new(FALSE, TRUE, sizeof(Step)),
                          .tables = g_byte_array_new()};
  for (guint i = 0; i < plan->passes->len; i++) {
    CifWork work = {.pass = &g_array_index(plan->passes, CifPass, i)};
    Launcher launcher = prepare(program, &work, gpu);
    add_work(program, launcher, &work);
  }
  return program;
}

void cif_program_free(CifProgram *program) {
  cif_plan_unref(program->plan);
  g_array_unref(program->steps);
  g_byte_array_unref(program->tables);
  g_free(program);
}

bool cif_program_streams_rows(const CifProgram *program) {
  return program->steps->len == 1 && program->plan->n_measured == 0 &&
         g_array_index(program->steps, Step, 0).launcher == cif_launch_move;
}

static CifRows rows_of(CifSurface surface, const CifProgramMemory *memory) {
  return cif_surface_rows(surface, &memory->input, &memory->output, memory->scratch);
}

cudaError_t cif_program_run(const CifProgram *program, const CifGpu *gpu,
                            const CifProgramMemory *memory, cudaStream_t stream) {
  const CifPlan *plan = program->plan;
  CifLaunch launch = {.gpu = gpu,
                      .stream = stream,
                      .tables = memory->tables,
                      .between = (int32_t *)(memory->scratch + plan->scratch_bytes),
                      .over_bus = memory->over_bus};
  for (guint i = 0; i < program->steps->len; i++) {
    const Step *step = &g_array_index(program->steps, Step, i);
    launch.n_works = step->n_works;
    for (int k = 0; k < step->n_works; k++) {
      CifWork *work = &launch.works[k];
      *work = step->works[k];
      work->source = rows_of(work->pass->source, memory);
      work->target = rows_of(work->pass->target, memory);
      if (step->launcher == cif_launch_packing)
        work->chroma = rows_of(work->pass->packing.chroma, memory);
    }
    cudaError_t status = step->launcher(&launch);
    if (status != cudaSuccess)
      return status;
  }
  if (plan->n_measured == 0)
    return cudaSuccess;
  const CifFrame *measured = plan->output.n_planes ? &memory->output : &memory->input;
  return cif_launch_stats(gpu, stream, measured->planes, plan->measured, plan->n_measured,
                          memory->stats);
}
