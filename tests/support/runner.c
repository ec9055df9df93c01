#include "tests/support/runner.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 20, REGISTRY_SCAN_SECONDS = 120 };

typedef struct {
  char name[128];
  void (*run)(void);
  gboolean on_cuda;
} Test;

/* Shared with the worker, so that it outlives a crash. */
typedef struct {
  guint current, passed, failed, skipped;
  char note[4096];
} Progress;

static GArray *tests;
static Progress own_progress, *progress = &own_progress;
static gboolean on_cuda;

static gboolean is_selected(const char *name) {
  const char *selection = g_getenv("GST_CHECKS");
  if (!selection || !*selection)
    return TRUE;
  g_auto(GStrv) patterns = g_strsplit(selection, ",", -1);
  for (char **pattern = patterns; *pattern; pattern++)
    if (g_pattern_match_simple(*pattern, name))
      return TRUE;
  return FALSE;
}

static void add_test(const char *name, void (*run)(void), gboolean cuda) {
  Test test = {.run = run, .on_cuda = cuda};
  g_snprintf(test.name, sizeof test.name, "%s/%s", cuda ? "cuda" : "cpu", name);
  if (is_selected(test.name))
    g_array_append_val(tests, test);
}

void test_register(const char *name, void (*run)(void), TestBackends backends) {
  if (!tests)
    tests = g_array_new(FALSE, FALSE, sizeof(Test));
  if (backends & TEST_ON_CPU)
    add_test(name, run, FALSE);
  if (backends & TEST_ON_CUDA)
    add_test(name, run, TRUE);
}

const char *test_backend(void) {
  return on_cuda ? "cuda" : "cpu";
}

gboolean test_on_cuda(void) {
  return on_cuda;
}

guint64 test_env_number(const char *name, guint64 fallback) {
  const char *text = g_getenv(name);
  return text && *text ? g_ascii_strtoull(text, NULL, 0) : fallback;
}

void test_allow_seconds(guint seconds) {
  const char *text = g_getenv("CK_TIMEOUT_MULTIPLIER");
  double multiplier = text ? g_ascii_strtod(text, NULL) : 0;
  alarm(multiplier > 0 ? (guint)(seconds * multiplier) + 1 : seconds);
}

void test_note(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(progress->note, sizeof progress->note, format, arguments);
  va_end(arguments);
  test_allow_seconds(TIMEOUT_SECONDS);
}

void test_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  printf("%s\n", message);
  abort();
}

void assert_contains(const char *text, const char *part) {
  if (!text || !strstr(text, part))
    test_fail("expected \"%s\" in \"%s\"", part, text ? text : "(nothing)");
}

static gboolean filter_starts_on_cuda(void) {
  GstElement *element = gst_element_factory_make("cudaimgfilter", NULL);
  gst_util_set_object_arg(G_OBJECT(element), "backend", "cuda");
  gboolean starts = gst_element_set_state(element, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE;
  gst_element_set_state(element, GST_STATE_NULL);
  gst_object_unref(element);
  return starts;
}

static void report_no_gpu(const Test *test) {
  gboolean required = test_env_number("CUDAIMGFILTER_REQUIRE_GPU", 0) != 0;
  printf("%s %s: no usable GPU\n", required ? "FAIL" : "skip", test->name);
  if (required)
    progress->failed++;
  else
    progress->skipped++;
}

static void run_test(const Test *test) {
  gint64 start = g_get_monotonic_time();
  on_cuda = test->on_cuda;
  test->run();
  printf("ok   %s (%.2f s)\n", test->name, (g_get_monotonic_time() - start) / 1e6);
  progress->passed++;
}

static void run_remaining_tests(void) {
  gboolean has_gpu = FALSE;
  test_allow_seconds(REGISTRY_SCAN_SECONDS);
  gst_init(NULL, NULL);
  g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  if (!gst_registry_check_feature_version(gst_registry_get(), "cudaimgfilter", 0, 0, 0)) {
    printf("FAIL every test: cudaimgfilter is not on GST_PLUGIN_PATH, or does not load\n");
    progress->failed += tests->len - progress->current;
    progress->current = tests->len;
  }
  for (; progress->current < tests->len; progress->current++) {
    const Test *test = &g_array_index(tests, Test, progress->current);
    test_note("%s", "");
    if (test->on_cuda && !has_gpu)
      has_gpu = filter_starts_on_cuda();
    if (test->on_cuda && !has_gpu)
      report_no_gpu(test);
    else
      run_test(test);
  }

  test_note("%s", "");
  gst_deinit(); /* The leak tracer reports from here. */
}

static void report_death(int status) {
  const char *name = progress->current < tests->len
                         ? g_array_index(tests, Test, progress->current).name
                         : "shutting down";
  const char *cause = !WIFSIGNALED(status)          ? "exited"
                      : WTERMSIG(status) == SIGALRM ? "timed out"
                                                    : g_strsignal(WTERMSIG(status));
  printf("FAIL %s: %s\n", name, cause);
  if (*progress->note)
    printf("     during: %s\n", progress->note);
  progress->failed++;
  progress->current++;
}

static void supervise_workers(void) {
  progress =
      mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  g_assert_true(progress != MAP_FAILED);
  while (progress->current < tests->len) {
    pid_t worker = fork();
    g_assert_cmpint(worker, >=, 0);
    if (worker == 0) {
      run_remaining_tests();
      exit(EXIT_SUCCESS);
    }
    int status = 0;
    g_assert_cmpint(waitpid(worker, &status, 0), ==, worker);
    if (status != 0 || progress->current < tests->len)
      report_death(status);
  }
}

int test_run_all(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (g_strcmp0(g_getenv("CK_FORK"), "no") == 0)
    run_remaining_tests();
  else
    supervise_workers();
  printf("%u passed, %u failed, %u skipped\n", progress->passed, progress->failed,
         progress->skipped);

  enum { MESON_SKIP = 77 };
  if (progress->failed)
    return EXIT_FAILURE;
  return progress->skipped && !progress->passed ? MESON_SKIP : EXIT_SUCCESS;
}
