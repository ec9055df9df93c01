#include "tests/support/runner.h"

#include <fcntl.h>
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
  guint current, n_reported, n_failed;
  char note[4096];
} Progress;

static GArray *tests;
static Progress own_progress, *progress = &own_progress;
static gboolean on_cuda;
static FILE *tap;
static char skip_reason[256]; /* empty unless the current test has asked to be skipped */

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

void test_skip(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(skip_reason, sizeof skip_reason, format, arguments);
  va_end(arguments);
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

static void report_skip(const char *name, const char *reason) {
  (void)fprintf(tap, "ok %u %s # SKIP %s\n", ++progress->n_reported, name, reason);
}

/* The cause goes with the tests' own output, which is all that Meson shows of a failure. */
static void report_failure(const char *name, const char *cause) {
  (void)fprintf(tap, "not ok %u %s\n", ++progress->n_reported, name);
  printf("FAIL %s: %s\n", name, cause);
  progress->n_failed++;
}

static void report_no_gpu(const Test *test) {
  gboolean required = test_env_number("CUDAIMGFILTER_REQUIRE_GPU", 0) != 0;
  (required ? report_failure : report_skip)(test->name, "no usable GPU");
}

static void run_test(const Test *test) {
  gint64 start = g_get_monotonic_time();
  on_cuda = test->on_cuda;
  *skip_reason = '\0';
  test->run();
  if (*skip_reason)
    report_skip(test->name, skip_reason);
  else
    (void)fprintf(tap, "ok %u %s\n# %.2f s\n", ++progress->n_reported, test->name,
                  (g_get_monotonic_time() - start) / 1e6);
}

static void run_remaining_tests(void) {
  gboolean has_gpu = FALSE;
  test_allow_seconds(REGISTRY_SCAN_SECONDS);
  gst_init(NULL, NULL);
  g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  if (!gst_registry_check_feature_version(gst_registry_get(), "cudaimgfilter", 0, 0, 0)) {
    report_failure("starting up", "cudaimgfilter is not on GST_PLUGIN_PATH, or does not load");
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
  report_failure(name, cause);
  if (*progress->note)
    printf("     during: %s\n", progress->note);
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

/* Whatever else is printed goes to the standard error, as GLib's "Bail out!" after an assertion
 * must, or it would be read as TAP. */
static void keep_standard_output_for_tap(void) {
  tap = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
  g_assert_nonnull(tap);
  g_assert_no_errno(dup2(STDERR_FILENO, STDOUT_FILENO));
  setvbuf(tap, NULL, _IOLBF, 0);
  setvbuf(stdout, NULL, _IOLBF, 0);
}

static void default_to_this_builds_plugin(void) {
  g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *plugins = g_canonicalize_filename("../../../gst", program);
  g_setenv("GST_PLUGIN_PATH", plugins, FALSE);
}

int test_run_all(void) {
  keep_standard_output_for_tap();
  default_to_this_builds_plugin();
  if (g_strcmp0(g_getenv("CK_FORK"), "no") == 0)
    run_remaining_tests();
  else
    supervise_workers();
  /* The plan comes last, since a failure while shutting down is one more result. */
  (void)fprintf(tap, "1..%u\n", progress->n_reported);
  return progress->n_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
