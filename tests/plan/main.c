/* Tests of the planner alone. A plan that loses a fusion still makes the right picture, only more
 * slowly, so no test of pixels would notice. */
#include "tests/plan/request.h"

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init(NULL, NULL);
  add_examples();
  add_rules();
  add_taps();
  return g_test_run();
}
