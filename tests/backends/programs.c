/* Makes the CUDA back end's programs, which needs no GPU. */
#include "cases.h"

#include "cuda/schedule/program.h"

static const CifGpu GPUS[] = {{132, 227 << 10, 228 << 10, .is_hopper = true},
                              {40, 64 << 10, 64 << 10, .is_turing = true}};

static guint fullest_stage(const CifPlan *plan) {
  guint most = 0;
  for (guint i = 0; i < plan->passes->len; i++) {
    guint count = 0;
    for (guint k = 0; k < plan->passes->len; k++)
      count += cif_plan_pass(plan, k)->stage == cif_plan_pass(plan, i)->stage &&
               cif_plan_pass(plan, k)->kind == cif_plan_pass(plan, i)->kind;
    most = MAX(most, count);
  }
  return most;
}

/* Returns the most passes of one kind that a stage had. */
static guint make_programs(const CaseKind *kind) {
  enum { MOST_ROUNDS = 200 };
  guint fullest = 0;
  for (int round = 0; round < MIN(kind->rounds, MOST_ROUNDS); round++) {
    g_autoptr(GRand) rand = g_rand_new_with_seed(round);
    g_autoptr(CifPlan) plan = kind->draw(rand, case_format(round), round);
    for (gsize i = 0; plan && i < G_N_ELEMENTS(GPUS); i++) {
      CifProgram *program = cif_program_new(plan, &GPUS[i], NULL);
      g_assert_cmpuint(program->steps->len * CIF_MAX_PLANES, >=, program->n_passes);
      g_assert_cmpuint(program->scratch_bytes, >=, program->between_offset);
      cif_program_free(program);
      fullest = MAX(fullest, fullest_stage(plan));
    }
  }
  return fullest;
}

/* A plane of alpha runs ahead of those that it weighs, so a stage may not fit one launch. */
static void test_every_kind_of_plan(void) {
  guint fullest = 0;
  for (const CaseKind *kind = case_kinds; kind->name; kind++) {
    guint passes = make_programs(kind);
    fullest = MAX(fullest, passes);
  }
  g_assert_cmpuint(fullest, >, CIF_MAX_PLANES);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init(NULL, NULL);
  g_test_add_func("/programs/every-kind-of-plan", test_every_kind_of_plan);
  return g_test_run();
}
