/* A host with no GPU, on any host. Alone in its program, since the driver looks for devices once.
 */
#include <glib/gstdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/pipeline.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

static void remove_registry(void) {
  g_remove(g_getenv("GST_REGISTRY"));
}

__attribute__((constructor)) static void hide_devices(void) {
  g_setenv("CUDA_VISIBLE_DEVICES", "", TRUE);
  /* A registry of its own, or other programs would find nvcodec cached with no elements. */
  g_autofree char *registry =
      g_strdup_printf("%s/cudaimgfilter-registry-%d.bin", g_get_tmp_dir(), getpid());
  g_setenv("GST_REGISTRY", registry, TRUE);
  g_setenv("GST_PLUGIN_SYSTEM_PATH", "", TRUE);
  g_setenv("GST_REGISTRY_FORK", "no", TRUE); /* The scanner cannot load a sanitized plugin. */
  g_unsetenv("GST_REGISTRY_1_0");
  g_unsetenv("GST_PLUGIN_SYSTEM_PATH_1_0");
  g_assert_cmpint(atexit(remove_registry), ==, 0);
}

CPU_TEST(auto_falls_back_to_the_cpu_with_one_warning) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("backend=auto op=negate");
  for (int i = 0; i < 3; i++) {
    g_autoptr(Image) got = rig_filter(rig, input);
    assert_filtered(got, input, "op=negate");
  }
  g_assert_cmpstr(enum_property(rig->filter, "active-backend"), ==, "cpu");
  g_assert_cmpint(g_async_queue_length(rig->warnings), ==, 1);
  g_autofree char *text = pop_message_text(rig->warnings);
  assert_contains(text, "CUDA");
}

CPU_TEST(a_chain_that_falls_back_uses_system_memory) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new_launch("cudaimgfilter op=negate ! cudaimgfilter op=reflect");
  g_autoptr(Image) got = rig_filter(rig, input);
  assert_filtered(got, input, "op=negate+reflect");
}

CPU_TEST(the_source_falls_back_too) {
  GstHarness *harness = gst_harness_new("cudamandelbrotsrc");
  g_object_set(harness->element, "num-buffers", 1, NULL);
  gst_harness_play(harness);
  gst_buffer_unref(gst_harness_pull(harness));
  g_assert_cmpstr(enum_property(harness->element, "active-backend"), ==, "cpu");
  gst_harness_teardown(harness);
}

CPU_TEST(asking_for_cuda_is_an_error) {
  static const char *const requests[] = {"backend=cuda", "cuda-device-id=0"};
  FOR_EACH (request, requests) {
    g_autoptr(Pipeline) filter = pipeline_new("pipeline.( cudaimgfilter op=negate %s )", *request);
    pipeline_assert_fails(filter, "CUDA");
    g_autoptr(Pipeline) source = pipeline_new("pipeline.( cudamandelbrotsrc %s )", *request);
    pipeline_assert_fails(source, "CUDA");
  }
}
