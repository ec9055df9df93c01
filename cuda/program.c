#include "cuda/program.h"

#include "cuda/tables.h"

typedef cudaError_t (*Launcher)(const CifLaunch *launch);

/* One launch; its works still lack their rows. */
typedef struct {
  Launcher launcher;
  int n_works;
  CifWork works[CIF_MAX_PLANES];
} Step;

static Launcher choose_filter(CifWork *work, const CifGpu *gpu) {
  const CifPass *pass = work->pass;
  if (!gpu->has_tensor_filter || gpu->general_only || pass->keeps_outside)
    return cif_launch_general_filter;
  /* Narrower strips make room for longer filters. */
  for (int warps = CIF_BAND_MAX_WARPS; warps > 0; warps /= 2) {
    CifBands bands = cif_bands_measure(pass, warps);
    if (bands.pitch > CIF_MAX_BOX_PITCH ||
        cif_band_shared_bytes(bands, pass->layout.bytes) > gpu->shared_bytes_per_block)
      continue;
    /* A few blocks with long walks would leave the GPU idle; the general kernel shares out each
     * sum. */
    int blocks = bands.strips * bands.down_count;
    if (8 * blocks < gpu->multiprocessors && bands.ring > (blocks < 4 ? 2 : 16))
      break;
    work->bands = bands;
    return cif_launch_tensor_filter;
  }
  return cif_launch_general_filter;
}

static Launcher choose_launcher(CifWork *work, const CifGpu *gpu) {
  switch (work->pass->kind) {
  case CIF_PASS_MOVE:
    return work->pass->orientation.transpose ? cif_launch_transpose : cif_launch_move;
  case CIF_PASS_FILTER:
    return choose_filter(work, gpu);
  case CIF_PASS_WARP:
    return cif_launch_warp;
  case CIF_PASS_MANDELBROT:
    return cif_launch_mandelbrot;
  default:
    return cif_launch_packing;
  }
}

static void add_work(GArray *steps, Launcher launcher, const CifWork *work) {
  Step *step = steps->len ? &g_array_index(steps, Step, steps->len - 1) : NULL;
  if (!step || step->launcher != launcher || step->works[0].pass->stage != work->pass->stage ||
      step->works[0].bands.digits != work->bands.digits ||
      step->works[0].bands.warps != work->bands.warps) {
    g_array_set_size(steps, steps->len + 1);
    step = &g_array_index(steps, Step, steps->len - 1);
    step->launcher = launcher;
  }
  step->works[step->n_works++] = *work;
}

/* Returns the shared memory that a block then needs. */
static int64_t set_runs(Step *step, int run_tiles) {
  int64_t bytes = 0;
  for (CifWork *work = step->works; work < step->works + step->n_works; work++) {
    cif_bands_set_run(&work->bands, work->pass, run_tiles);
    bytes = MAX(bytes, cif_band_shared_bytes(work->bands, work->pass->layout.bytes));
  }
  return bytes;
}

/* The shortest runs at which all blocks are on the GPU at once. A block filters across the rows
 * that it shares with the next again, so more blocks than that only add work. Frames too large for
 * it take runs short enough that the last blocks leave little of the GPU idle. */
static int run_length(const Step *step, int max_blocks) {
  for (int run_tiles = 1; run_tiles <= CIF_BAND_MAX_RUN; run_tiles++) {
    int blocks = 0;
    for (const CifWork *work = step->works; work < step->works + step->n_works; work++)
      blocks += work->bands.strips * cif_divide_up(work->bands.down_count, run_tiles);
    if (blocks <= max_blocks)
      return run_tiles;
  }
  return cif_clamp(3 * step->works[0].bands.ring, 9, CIF_BAND_MAX_RUN - 1) | 1;
}

/* Returns the shared memory that each block then has to spare. */
static int choose_runs(Step *step, const CifGpu *gpu) {
  enum { RESERVED_BYTES = 1024 }; /* by CUDA, for each block */
  const CifWork *first = step->works;
  for (int resident = CIF_BAND_RESIDENT_BLOCKS(first->pass->layout.bytes, first->bands.digits);
       resident > 0; resident--) {
    int64_t spare = MIN(gpu->shared_bytes_per_multiprocessor / resident - RESERVED_BYTES,
                        gpu->shared_bytes_per_block) -
                    set_runs(step, run_length(step, resident * gpu->multiprocessors));
    if (spare >= 0)
      return (int)spare;
  }
  return gpu->shared_bytes_per_block - (int)set_runs(step, 1);
}

static void add_tables(CifProgram *program, Step *step, const CifGpu *gpu) {
  GByteArray *tables = program->tables;
  size_t scratch_bytes = program->plan->scratch_bytes;
  int spare_bytes = step->launcher == cif_launch_tensor_filter ? choose_runs(step, gpu) : 0;
  for (CifWork *work = step->works; work < step->works + step->n_works; work++) {
    const CifPass *pass = work->pass;
    if (step->launcher == cif_launch_tensor_filter) {
      cif_tables_add_bands(tables, pass, &work->bands, spare_bytes);
    } else if (step->launcher == cif_launch_general_filter) {
      work->across = cif_tables_add_taps(tables, pass->filter.across);
      work->down = cif_tables_add_taps(tables, pass->filter.down);
      scratch_bytes += cif_general_filter_between_bytes(pass);
    } else if (step->launcher == cif_launch_mandelbrot) {
      work->palette = cif_tables_add(tables, pass->mandelbrot.palette,
                                     CIF_PALETTE_SIZE * sizeof *pass->mandelbrot.palette);
    }
  }
  program->scratch_bytes = MAX(program->scratch_bytes, scratch_bytes);
}

CifProgram *cif_program_new(CifPlan *plan, const CifGpu *gpu) {
  CifProgram *program = g_new(CifProgram, 1);
  *program = (CifProgram){.plan = cif_plan_ref(plan),
                          .steps = g_array_new(FALSE, TRUE, sizeof(Step)),
                          .tables = g_byte_array_new()};
  for (guint i = 0; i < plan->passes->len; i++) {
    CifWork work = {.pass = &g_array_index(plan->passes, CifPass, i)};
    Launcher launcher = choose_launcher(&work, gpu);
    add_work(program->steps, launcher, &work);
  }
  for (guint i = 0; i < program->steps->len; i++)
    add_tables(program, &g_array_index(program->steps, Step, i), gpu);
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
