/* Runs random plans through the CPU back end with each instruction set, against the oracle. */
#include "cpu/backend.h"
#include "tests/backends/cases.h"
#include "tests/backends/frame.h"
#include "tests/backends/oracle.h"

#include <stdio.h>

static const char *const isas[] = {"baseline", "avx2", "avx512"};
enum { N_ISAS = G_N_ELEMENTS(isas), THREADS = 3 };

static int seed = 1;
static double effort = 1;
static char *only;

static const GOptionEntry options[] = {
    {"seed", 0, 0, G_OPTION_ARG_INT, &seed, "Draw other cases", "N"},
    {"effort", 0, 0, G_OPTION_ARG_DOUBLE, &effort, "Multiply the number of cases", "FACTOR"},
    {"only", 0, 0, G_OPTION_ARG_STRING, &only, "Run one kind of case", "NAME"},
    {0},
};

/* NULL if this CPU lacks the instruction set. */
static CifBackend *backend_for(const char *isa) {
  g_setenv("CUDAIMGFILTER_CPU_ISA", isa, TRUE);
  CifBackend *backend = cif_cpu_backend_new(THREADS);
  if (g_str_equal(cif_cpu_backend_isa(backend), isa))
    return backend;
  backend->free(backend);
  return NULL;
}

static char *find_fault(CifBackend *backend, const CifJob *expected, const TestFrame *wanted,
                        TestFrame *output) {
  g_autoptr(GError) error = NULL;
  CifJob job = {.plan = expected->plan, .input = expected->input, .output = output->frame};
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

/* Reports only the first fault of each instruction set. */
static void run_case(CifBackend **backends, const CaseKind *kind, int round, bool *failed) {
  g_autoptr(GRand) rand =
      g_rand_new_with_seed_array((guint32[]){seed, g_str_hash(kind->name), round}, 3);
  g_autoptr(CifPlan) plan = kind->draw(rand, case_format(round), round);
  if (!plan)
    return;
  g_auto(TestFrame) input = test_frame_new(plan->input, rand);
  g_auto(TestFrame) output = test_frame_new(plan->output, rand);
  g_auto(TestFrame) wanted = test_frame_new(plan->output, rand);
  test_frame_randomise(&input, rand);
  test_frame_make_read_only(&input);
  CifJob expected = {.plan = plan, .input = input.frame, .output = wanted.frame};
  oracle_run(&expected, 1);
  for (int i = 0; i < N_ISAS; i++) {
    g_autofree char *fault =
        backends[i] && !failed[i] ? find_fault(backends[i], &expected, &wanted, &output) : NULL;
    /* A second frame finds what the back end kept from the first. */
    if (backends[i] && !failed[i] && !fault && round % 4 == 0)
      fault = find_fault(backends[i], &expected, &wanted, &output);
    if (!fault)
      continue;
    g_autofree char *passes = cif_plan_to_string(plan);
    printf("%s, %s, seed %d, case %d: %s\n%s", kind->name, isas[i], seed, round, fault, passes);
    failed[i] = true;
  }
}

int main(int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_add_main_entries(context, options, NULL);
  if (!g_option_context_parse(context, &argc, &argv, &error)) {
    fprintf(stderr, "%s\n", error->message);
    return 2;
  }
  g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init(NULL, NULL);

  CifBackend *backends[N_ISAS];
  for (int i = 0; i < N_ISAS; i++)
    backends[i] = backend_for(isas[i]);
  int n_passed = 0, n_failed = 0, n_skipped = 0;
  for (const CaseKind *kind = case_kinds; kind->name; kind++) {
    if (only && !g_str_equal(only, kind->name))
      continue;
    bool failed[N_ISAS] = {false};
    for (int round = 0; round < kind->rounds * effort; round++)
      run_case(backends, kind, round, failed);
    for (int i = 0; i < N_ISAS; i++) {
      printf("%s %s/%s\n",
             !backends[i] ? "SKIP"
             : failed[i]  ? "FAIL"
                          : "ok  ",
             kind->name, isas[i]);
      ++*(!backends[i] ? &n_skipped : failed[i] ? &n_failed : &n_passed);
    }
  }
  for (int i = 0; i < N_ISAS; i++)
    if (backends[i])
      backends[i]->free(backends[i]);
  printf("%d passed, %d failed, %d skipped\n", n_passed, n_failed, n_skipped);
  return n_failed > 0;
}
