/* Runs random plans through each back end, and each of the CPU's instruction sets, against the
 * oracle. --case-seed draws other cases, and --effort multiplies their number. */
#include "cpu/backend.h"
#include "cuda/backend.h"
#include "tests/backends/cases.h"
#include "tests/backends/frame.h"
#include "tests/backends/oracle.h"

#include <stdio.h>

enum { THREADS = 3 };

static int seed = 1;
static double effort = 1;

/* They all take each case, since the oracle is slower than all of them together. */
typedef struct {
  const char *name;
  CifBackend *backend; /* NULL if this machine cannot run it */
  const CaseKind *kind;
  char *fault; /* its first in `kind` */
} Contender;

static Contender contenders[] = {
    {.name = "baseline"}, {.name = "avx2"},         {.name = "avx512"},
    {.name = "cuda"},     {.name = "cuda-general"},
};

enum { N_CONTENDERS = G_N_ELEMENTS(contenders) };

static bool is_cuda(const Contender *contender) {
  return g_str_has_prefix(contender->name, "cuda");
}

static CifBackend *cpu_backend_new(const char *isa) {
  g_setenv("CUDAIMGFILTER_CPU_ISA", isa, TRUE);
  CifBackend *backend = cif_cpu_backend_new(THREADS);
  if (g_str_equal(cif_cpu_backend_isa(backend), isa))
    return backend;
  backend->free(backend);
  return NULL;
}

static CifBackend *cuda_backend_new(const char *name) {
  g_setenv("CUDAIMGFILTER_KERNELS", g_str_has_suffix(name, "general") ? "general" : "", TRUE);
  CifContext *context = cif_context_get_shared(0, NULL);
  CifBackend *backend = context ? cif_cuda_backend_new(context, THREADS) : NULL;
  g_clear_pointer(&context, cif_context_unref);
  return backend;
}

static char *find_fault(CifBackend *backend, const CifJob *expected, const TestFrame *wanted,
                        TestFrame *output) {
  g_autoptr(GError) error = NULL;
  CifJob job = {.plan = expected->plan,
                .input = expected->input,
                .output = output->frame,
                .boxes = expected->boxes};
  test_frame_erase(output);
  if (!backend->submit(backend, &job, &error) || !backend->wait(backend, &job, &error))
    return g_strdup(error->message);
  for (int i = 0; i < job.plan->n_measured; i++) {
    CifComponentStats a = job.stats[i], b = expected->stats[i];
    if (a.sum != b.sum || a.min != b.min || a.max != b.max)
      return g_strdup_printf("component %d is measured wrongly", i);
  }
  return test_frame_compare(output, wanted);
}

static const CifPass *first_weighing(const CifPlan *plan) {
  for (guint i = 0; i < plan->passes->len; i++)
    if (cif_plan_pass(plan, i)->weighs)
      return cif_plan_pass(plan, i);
  return NULL;
}

/* The GPU has code for these shapes alone, and this finds others where there is no GPU. */
static void assert_usual_mixes(const CifConversion *conversion) {
  g_assert_cmpint(conversion->components[0].source, ==, 0);
  for (int i = 0; i < conversion->n_mixes; i++) {
    const CifMix *mix = &conversion->mixes[i];
    g_assert_true(mix->through_light || mix->n_inputs > 1 || mix->n_results == 1);
    g_assert_true(mix->n_inputs <= 1 || i < 2);
    g_assert_true(mix->n_inputs != 2 || mix->inputs[0].component == 1);
  }
}

static void run_case(const CaseKind *kind, int round) {
  g_autoptr(GRand) rand =
      g_rand_new_with_seed_array((guint32[]){seed, g_str_hash(kind->name), round}, 3);
  g_autoptr(CifPlan) plan = kind->draw(rand, case_format(round), round);
  if (!plan)
    return;
  for (guint i = 0; i < plan->passes->len; i++)
    if (cif_plan_pass(plan, i)->kind == CIF_PASS_CONVERT)
      assert_usual_mixes(cif_plan_pass(plan, i)->conversion);
  g_auto(TestFrame) input = test_frame_new(plan->input, rand);
  g_auto(TestFrame) output = test_frame_new(plan->output, rand);
  g_auto(TestFrame) wanted = test_frame_new(plan->output, rand);
  test_frame_randomise(&input, rand);
  if (first_weighing(plan) && g_rand_boolean(rand))
    test_frame_level_alpha(&input, first_weighing(plan), rand);
  test_frame_make_read_only(&input);
  g_autoptr(GArray) boxes = case_boxes(rand, plan);
  CifJob expected = {.plan = plan,
                     .input = input.frame,
                     .output = wanted.frame,
                     .boxes = {(const CifRect *)boxes->data, boxes->len}};
  oracle_run(&expected, 1);
  for (Contender *contender = contenders; contender < contenders + N_CONTENDERS; contender++) {
    if (!contender->backend || contender->fault)
      continue;
    g_autofree char *fault = find_fault(contender->backend, &expected, &wanted, &output);
    /* A second frame finds what the back end kept from the first. */
    if (!fault && round % 4 == 0)
      fault = find_fault(contender->backend, &expected, &wanted, &output);
    g_autofree char *passes = fault ? cif_plan_to_string(plan) : NULL;
    if (fault)
      contender->fault = g_strdup_printf("seed %d, case %d: %s\n%s", seed, round, fault, passes);
  }
}

typedef struct {
  const CaseKind *kind;
  Contender *contender;
} Test;

static void run_kind(const CaseKind *kind) {
  for (Contender *contender = contenders; contender < contenders + N_CONTENDERS; contender++) {
    g_clear_pointer(&contender->fault, g_free);
    contender->kind = kind;
  }
  for (int round = 0; round < kind->rounds * effort; round++)
    run_case(kind, round);
}

static void judge(gconstpointer data) {
  const Test *test = data;
  Contender *contender = test->contender;
  if (!contender->backend) {
    const char *required = g_getenv("CUDAIMGFILTER_REQUIRE_GPU");
    if (is_cuda(contender) && g_strcmp0(required, "1") == 0)
      g_test_fail_printf("no usable GPU");
    else
      g_test_skip(is_cuda(contender) ? "no usable GPU" : "this CPU lacks it");
    return;
  }
  if (contender->kind != test->kind)
    run_kind(test->kind);
  if (contender->fault) {
    g_test_message("%s", contender->fault);
    g_test_fail();
  }
}

int main(int argc, char **argv) {
  const GOptionEntry options[] = {
      {"case-seed", 0, 0, G_OPTION_ARG_INT, &seed, "Draw other cases", "N"},
      {"effort", 0, 0, G_OPTION_ARG_DOUBLE, &effort, "Multiply the number of cases", "FACTOR"},
      {0},
  };
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_autoptr(GError) error = NULL;
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_add_main_entries(context, options, NULL);
  if (!g_option_context_parse(context, &argc, &argv, &error)) {
    fprintf(stderr, "%s\n", error->message);
    return 2;
  }
  g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init(NULL, NULL);

  for (Contender *contender = contenders; contender < contenders + N_CONTENDERS; contender++) {
    contender->backend = (is_cuda(contender) ? cuda_backend_new : cpu_backend_new)(contender->name);
    for (const CaseKind *kind = case_kinds; kind->name; kind++) {
      g_autofree char *path = g_strdup_printf("/%s/%s", kind->name, contender->name);
      g_test_add_data_func_full(path, g_memdup2(&(Test){kind, contender}, sizeof(Test)), judge,
                                g_free);
    }
  }
  int status = g_test_run();
  for (Contender *contender = contenders; contender < contenders + N_CONTENDERS; contender++) {
    if (contender->backend)
      contender->backend->free(contender->backend);
    g_free(contender->fault);
  }
  return status;
}
