/* A GPU newer than any that the plugin has machine code for. Alone in its program, since the driver
 * reads the variable once. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

__attribute__((constructor)) static void ignore_machine_code(void) {
  g_setenv("CUDA_FORCE_PTX_JIT", "1", TRUE);
  g_setenv("CK_TIMEOUT_MULTIPLIER", "4", FALSE); /* The driver compiles every kernel first. */
}

CUDA_TEST(ptx_gives_the_same_pixels) {
  const char *properties = "op=negate+blur+rotate+scale angle=10 scale-factor=0.8 "
                           "video-direction=90r";
  g_autoptr(Image) input = image_new_noise("NV12", 320, 240, 1);
  g_autoptr(Rig) cuda = rig_new("%s", properties);
  g_autoptr(Rig) cpu = rig_new("backend=cpu %s", properties);
  g_autoptr(Image) got = rig_filter(cuda, input);
  g_autoptr(Image) expected = rig_filter(cpu, input);
  assert_image_matches(got, expected);
  assert_filtered(got, input, properties);
}
