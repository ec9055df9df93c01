/* The fuzz target on seeded noise, so that every build runs it, with its own GStreamer.
 *
 *   CUDAIMGFILTER_TEST_CASES   how many inputs
 *   CUDAIMGFILTER_TEST_SEED    the first one's seed; each further one adds 1 */
#include "fuzz.h"
#include "tests/support/runner.h"

CPU_TEST(no_caps_queries_metas_or_values_crash_the_filter) {
  enum { DEFAULT_CASES = 500, INPUT_BYTES = 256 };
  guint first = test_env_number("CUDAIMGFILTER_TEST_SEED", 1);
  guint count = test_env_number("CUDAIMGFILTER_TEST_CASES", DEFAULT_CASES);
  fuzz_prepare();
  for (guint seed = first; seed < first + count; seed++) {
    test_note("CUDAIMGFILTER_TEST_SEED=%u", seed);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    guint8 input[INPUT_BYTES];
    /* Low bytes choose valid values, without which few inputs would get as far as a frame. */
    FOR_EACH (byte, input)
      *byte = g_rand_int_range(random, 0, g_rand_boolean(random) ? 160 : 256);
    LLVMFuzzerTestOneInput(input, sizeof input);
  }
}
