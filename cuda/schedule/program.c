#include "cuda/schedule/program.h"

#include "core/math/light.h"
#include "core/tensor/items.h"
#include "cuda/kernels/separable/choice.h"

/* One launch; its works still lack their rows. */
typedef struct {
  CifLauncher launcher;
  bool is_sequel;
  int n_works;
  CifWork works[CIF_MAX_PLANES];
} Step;

/* prepare_step() moves filters to the tensor cores where it can. */
static CifLauncher launcher_of(const CifPass *pass) {
  switch (pass->kind) {
  case CIF_PASS_MOVE:
    return pass->orientation.transpose ? cif_launch_transpose : cif_launch_move;
  case CIF_PASS_SEPARABLE:
    return cif_launch_general_separable;
  case CIF_PASS_WARP:
    return cif_launch_warp;
  case CIF_PASS_REDACT:
    return cif_launch_redact;
  case CIF_PASS_MANDELBROT:
    return cif_launch_mandelbrot;
  case CIF_PASS_TENSOR:
    return cif_launch_tensor;
  case CIF_PASS_ITEMS:
    return cif_launch_items;
  default:
    return cif_launch_convert;
  }
}

/* NULL if the pass needs a launch of its own. */
static Step *step_to_join(GArray *steps, const CifPass *pass) {
  for (guint i = steps->len; i-- > 0 && pass->kind != CIF_PASS_CONVERT;) {
    Step *step = &g_array_index(steps, Step, i);
    if (step->works->pass->stage == pass->stage && step->launcher == launcher_of(pass) &&
        step->n_works < CIF_MAX_PLANES)
      return step;
  }
  return NULL;
}

static void add_pass(GArray *steps, const CifPass *pass) {
  Step *step = step_to_join(steps, pass);
  if (!step) {
    g_array_set_size(steps, steps->len + 1);
    step = &g_array_index(steps, Step, steps->len - 1);
    step->launcher = launcher_of(pass);
  }
  step->works[step->n_works++].pass = pass;
}

static void add_taps(GByteArray *tables, CifWork *work) {
  work->across = cif_tables_add_taps(tables, work->pass->separable.across);
  work->down = cif_tables_add_taps(tables, work->pass->separable.down);
}

/* Its numbers and, straight after them, the shape of its items' filter. */
static size_t add_tensor(GByteArray *tables, const CifPass *pass) {
  const CifTensor *tensor = pass->tensor.values;
  const CifItemRule *rule = pass->tensor.rule;
  size_t offset = cif_tables_add(tables, tensor->numbers,
                                 cif_tensor_table_length(tensor) * sizeof *tensor->numbers);
  if (rule)
    cif_tables_add(tables, rule->shape, rule->shape_length * sizeof *rule->shape);
  return offset;
}

static void prepare_conversion(GByteArray *tables, CifWork *work, const CifGpu *gpu) {
  const CifLight *light = work->pass->conversion->light;
  if (light)
    work->table = cif_tables_add(tables, light, sizeof *light);
  work->setup = g_malloc(cif_conversion_setup_bytes());
  cif_conversion_set_up(work->setup, work->pass, gpu);
}

static void prepare_step(CifProgram *program, Step *step, const CifGpu *gpu) {
  GByteArray *tables = program->tables;
  CifLauncher mma =
      step->launcher == cif_launch_general_separable
          ? cif_choose_mma_kernel(step->works, step->n_works, gpu, tables, &program->recipes)
          : NULL;
  step->launcher = mma ? mma : step->launcher;
  size_t scratch_bytes = program->between_offset;
  for (CifWork *work = step->works; work < step->works + step->n_works; work++) {
    const CifPass *pass = work->pass;
    if (step->launcher == cif_launch_long_separable) {
      scratch_bytes += cif_long_separable_between_bytes(&work->tiling);
    } else if (step->launcher == cif_launch_general_separable) {
      add_taps(tables, work);
      scratch_bytes += cif_general_separable_between_bytes(pass);
    } else if (step->launcher == cif_launch_weighing) {
      add_taps(tables, work);
      scratch_bytes =
          MAX(scratch_bytes, program->between_offset + cif_weighing_between_bytes(pass));
    } else if (step->launcher == cif_launch_warp && pass->warp.mesh.nodes) {
      work->mesh = cif_mesh_tiling_add(tables, pass);
    } else if (step->launcher == cif_launch_mandelbrot) {
      work->table = cif_tables_add(tables, pass->mandelbrot.palette,
                                   CIF_PALETTE_SIZE * sizeof *pass->mandelbrot.palette);
    } else if (step->launcher == cif_launch_tensor || step->launcher == cif_launch_items) {
      work->table = add_tensor(tables, pass);
    } else if (step->launcher == cif_launch_convert) {
      prepare_conversion(tables, work, gpu);
    }
  }
  program->scratch_bytes = MAX(program->scratch_bytes, scratch_bytes);
}

static bool needs_weighing(const Step *step, const CifPass *pass) {
  return pass->weighs &&
         (step->launcher == cif_launch_general_separable || !cif_weighs_packed(pass));
}

static bool needs_sharpening(const Step *step, const CifPass *pass) {
  return cif_sharpens(pass) &&
         (step->launcher != cif_launch_short_separable || pass->n_sources > 1);
}

/* Follows a prepared filter directly with a launch for the passes that its kernels do not finish.
 */
static void add_sequel(GArray *steps, guint index, CifLauncher launcher,
                       bool (*is_needed)(const Step *step, const CifPass *pass)) {
  const Step *step = &g_array_index(steps, Step, index);
  Step sequel = {.launcher = launcher, .is_sequel = true};
  for (const CifWork *work = step->works; work < step->works + step->n_works; work++)
    if (work->pass->kind == CIF_PASS_SEPARABLE && !step->is_sequel && is_needed(step, work->pass))
      sequel.works[sequel.n_works++].pass = work->pass;
  if (sequel.n_works > 0)
    g_array_insert_val(steps, index + 1, sequel);
}

static bool take_shortcut(CifProgram *program, const CifGpu *gpu) {
  Step step = {.n_works = 1, .works[0].pass = program->plan->shortcut};
  if (!step.works->pass || !(step.launcher = cif_choose_mma_kernel(
                                 step.works, 1, gpu, program->tables, &program->recipes)))
    return false;
  program->passes = step.works->pass;
  program->n_passes = 1;
  g_array_append_val(program->steps, step);
  return true;
}

static void follow_plan(CifProgram *program) {
  program->passes = (const CifPass *)program->plan->passes->data;
  program->n_passes = program->plan->passes->len;
  program->between_offset = program->plan->scratch_bytes;
  for (const CifPass *pass = program->passes; pass < program->passes + program->n_passes; pass++) {
    add_pass(program->steps, pass);
    if (pass->weighs)
      program->between_offset = program->plan->scratch_bytes + CIF_SCRATCH_ALIGNMENT;
  }
}

static void note_reads(CifProgram *program, const CifSurface *surfaces, int count) {
  for (const CifSurface *surface = surfaces; surface < surfaces + count; surface++)
    if (surface->store == CIF_STORE_INPUT)
      program->input.planes[surface->plane] = program->plan->input.planes[surface->plane];
}

static void find_input(CifProgram *program) {
  const CifPlan *plan = program->plan;
  program->input.n_planes = plan->input.n_planes;
  for (guint i = 0; i < program->n_passes; i++)
    note_reads(program, program->passes[i].sources, program->passes[i].n_sources);
  for (int i = 0; i < plan->n_measured; i++)
    note_reads(program, &plan->measured_planes[plan->measured[i].plane], 1);
}

static double cost_of(const CifPass *pass) {
  enum { TAPS_A_COPY = 32 };
  double bytes =
      (double)cif_row_bytes(pass->source.layout, pass->picture.width) * pass->picture.height +
      (double)cif_row_bytes(pass->target.layout, pass->target.width) * pass->target.height;
  if (pass->kind == CIF_PASS_SEPARABLE)
    return bytes * (1 + (double)(pass->separable.across->count + pass->separable.down->count) /
                            TAPS_A_COPY);
  return pass->kind == CIF_PASS_MANDELBROT ? bytes * pass->mandelbrot.view.max_iterations : bytes;
}

static size_t fragments_offset(const CifProgram *program) {
  return GST_ROUND_UP_N((size_t)program->tables->len, CIF_MMA_FRAGMENT_BYTES);
}

static void finish_tables(CifProgram *program) {
  const GArray *recipes = program->recipes.list;
  program->table_bytes = program->tables->len;
  if (recipes->len == 0)
    return;
  program->recipes_offset =
      cif_tables_add(program->tables, recipes->data, recipes->len * sizeof(CifRecipe));
  program->table_bytes = fragments_offset(program) + program->recipes.fragment_bytes;
}

CifProgram *cif_program_new(CifPlan *plan, const CifGpu *gpu, CifProgram *old) {
  GByteArray *tables = old ? g_byte_array_ref(old->tables) : g_byte_array_new();
  GArray *recipes =
      old ? g_array_ref(old->recipes.list) : g_array_new(FALSE, FALSE, sizeof(CifRecipe));
  g_clear_pointer(&old, cif_program_free);
  CifProgram *program = g_new(CifProgram, 1);
  *program = (CifProgram){.plan = cif_plan_ref(plan),
                          .steps = g_array_new(FALSE, TRUE, sizeof(Step)),
                          .tables = g_byte_array_set_size(tables, 0),
                          .recipes.list = g_array_set_size(recipes, 0)};
  if (!take_shortcut(program, gpu))
    follow_plan(program);
  find_input(program);
  if (cif_plan_items(plan))
    program->cost = plan->output.planes[0].row_bytes;
  for (guint i = 0; i < program->n_passes; i++)
    program->cost += cost_of(&program->passes[i]);
  for (guint i = 0; i < program->steps->len; i++) {
    prepare_step(program, &g_array_index(program->steps, Step, i), gpu);
    add_sequel(program->steps, i, cif_launch_sharpening, needs_sharpening);
    add_sequel(program->steps, i, cif_launch_weighing, needs_weighing);
  }
  finish_tables(program);
  return program;
}

void cif_program_free(CifProgram *program) {
  for (guint i = 0; i < program->steps->len; i++)
    g_free(g_array_index(program->steps, Step, i).works->setup);
  cif_plan_unref(program->plan);
  g_array_unref(program->steps);
  g_byte_array_unref(program->tables);
  g_array_unref(program->recipes.list);
  g_free(program);
}

static CifLauncher only_launcher(const CifProgram *program) {
  return program->steps->len == 1 && program->plan->n_measured == 0
             ? g_array_index(program->steps, Step, 0).launcher
             : NULL;
}

bool cif_program_makes_parts(const CifProgram *program) {
  CifLauncher launcher = only_launcher(program);
  return launcher == cif_launch_move || launcher == cif_launch_transpose ||
         (launcher == cif_launch_warp && !program->passes->warp.mesh.nodes) ||
         launcher == cif_launch_short_separable || launcher == cif_launch_convert;
}

bool cif_program_streams_rows(const CifProgram *program) {
  return only_launcher(program) == cif_launch_move;
}

static CifRows rows_of(CifSurface surface, const CifProgramMemory *memory) {
  return cif_surface_rows(surface, &memory->input, &memory->output, memory->scratch);
}

cudaError_t cif_program_run(const CifProgram *program, const CifGpu *gpu,
                            const CifProgramMemory *memory, cudaStream_t stream) {
  static gint n_runs;
  const CifPlan *plan = program->plan;
  CifGpu own = *gpu;
  uint8_t *fragments = memory->tables + fragments_offset(program);
  if (memory->lacks_fragments && program->recipes.list->len > 0) {
    own.starts_early = false;
    cudaError_t status = cif_launch_fragments(
        &own, stream, memory->tables, (const CifRecipe *)(memory->tables + program->recipes_offset),
        (int)program->recipes.list->len, fragments);
    if (status != cudaSuccess)
      return status;
  }
  CifLaunch launch = {.gpu = &own,
                      .stream = stream,
                      .tables = memory->tables,
                      .fragments = fragments,
                      .between = (int32_t *)(memory->scratch + program->between_offset),
                      .translucent = {(uint32_t *)(memory->scratch + plan->scratch_bytes),
                                      g_atomic_int_add(&n_runs, 1) + 1U},
                      .bus = memory->bus,
                      .boxes = memory->boxes,
                      .items = memory->items,
                      .n_items = memory->n_items};
  const CifRect *part = cif_program_makes_parts(program) ? memory->made : NULL;
  for (guint i = 0; i < program->steps->len; i++) {
    const Step *step = &g_array_index(program->steps, Step, i);
    launch.n_works = step->n_works;
    for (int k = 0; k < step->n_works; k++) {
      CifWork *work = &launch.works[k];
      *work = step->works[k];
      for (int i = 0; i < work->pass->n_sources; i++)
        work->sources[i] = rows_of(work->pass->sources[i], memory);
      for (int i = 0; i < work->pass->n_targets; i++)
        work->targets[i] = rows_of(work->pass->targets[i], memory);
      CifSurface target = work->pass->target;
      CifRect made = part ? part[target.plane]
                          : (CifRect){.height = MAX(target.height, work->pass->window.height)};
      work->top = made.y;
      work->bottom = made.y + made.height;
    }
    cudaError_t status = step->launcher(&launch);
    if (status != cudaSuccess)
      return status;
  }
  if (plan->n_measured == 0)
    return cudaSuccess;
  CifRows planes[CIF_MAX_PLANES];
  cif_measured_rows(plan, &memory->input, &memory->output, memory->scratch, planes);
  return cif_launch_stats(gpu, stream, planes, plan->measured, plan->n_measured, memory->stats);
}
