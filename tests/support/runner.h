/* Declares and runs tests, and reports them in TAP on the standard output.
 *
 * One worker process runs a program's tests in turn, since starting CUDA takes a second. A failed
 * assertion, a critical, a crash or a hang ends the worker, and a new one goes on with the next
 * test. (Check itself can only time a test out by forking for each.)
 *
 *   GST_PLUGIN_PATH                  where the plugin is, if not in the program's build folder
 *   GST_CHECKS=cuda/blur*,*negate*   runs the tests that match
 *   CK_FORK=no                       runs them in this process, for a debugger
 *   CK_TIMEOUT_MULTIPLIER=10         allows for a slow host or a sanitizer
 *   CUDAIMGFILTER_REQUIRE_GPU=1      fails the CUDA tests where they would be skipped
 */
#pragma once

#include <gst/gst.h>

typedef enum { TEST_ON_CPU = 1, TEST_ON_CUDA = 2 } TestBackends;

#define TEST_ON(backends, name)                                                                    \
  static void name(void);                                                                          \
  __attribute__((constructor)) static void register_##name(void) {                                 \
    test_register(#name, name, backends);                                                          \
  }                                                                                                \
  static void name(void)

/* A test that runs once on each back end, and tests for one of them. */
#define TEST(name) TEST_ON(TEST_ON_CPU | TEST_ON_CUDA, name)
#define CPU_TEST(name) TEST_ON(TEST_ON_CPU, name)
#define CUDA_TEST(name) TEST_ON(TEST_ON_CUDA, name)

/* Declares `item` and points it at each element of an array. */
#define FOR_EACH(item, array)                                                                      \
  for (__typeof__(&(array)[0]) item = (array); (item) < (array) + G_N_ELEMENTS(array); (item)++)

void test_register(const char *name, void (*run)(void), TestBackends backends);
int test_run_all(void);

/* "cpu" or "cuda": the back end under test. */
const char *test_backend(void);
gboolean test_on_cuda(void);

/* Says what the test is doing; printed if it fails, however it does. Restarts the timeout. */
void test_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Restarts the timeout, with a longer one for a step that is known to be slow. */
void test_allow_seconds(guint seconds);
G_GNUC_NORETURN void test_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Reports the test as skipped when it returns. */
void test_skip(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The number in an environment variable, or `fallback` when it is unset. */
guint64 test_env_number(const char *name, guint64 fallback);

void assert_contains(const char *text, const char *part);
