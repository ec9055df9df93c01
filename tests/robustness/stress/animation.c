/* Frames in flight keep their own settings, though each has a plan of its own. */
#include "../support/late-cpu.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

enum { N_FRAMES = 12 };

static void push_zoomed(Rig *rig, GstBufferPool *pool, const Image *input, int number) {
  GstBuffer *buffer = pooled_buffer_from_image(pool, input);
  gst_buffer_add_video_region_of_interest_meta(buffer, "face", 300, 200, 40, 20 + number);
  g_object_set(rig->filter, "zoom", 1.3 + 0.37 * number, NULL);
  rig_push(rig, stamp(buffer, number));
}

static void assert_same_region(GstSample *got, GstSample *expected) {
  const GstVideoRegionOfInterestMeta *have =
      gst_buffer_get_video_region_of_interest_meta_id(gst_sample_get_buffer(got), 0);
  const GstVideoRegionOfInterestMeta *want =
      gst_buffer_get_video_region_of_interest_meta_id(gst_sample_get_buffer(expected), 0);
  g_assert_true(have && want && want->w > 40);
  g_assert_true(have->x == want->x && have->y == want->y && have->w == want->w &&
                have->h == want->h);
}

TEST(a_zoom_in_flight_gives_the_pixels_and_boxes_of_one_frame_at_a_time) {
  g_autoptr(Image) input = image_new_noise("NV12", 640, 420, 1);
  make_cpu_finish_late(FALSE);
  g_autoptr(Rig) calm = rig_new("op=scale interpolation=lanczos backend=cpu max-in-flight=1");
  make_cpu_finish_late(TRUE);
  g_autoptr(Rig) rig = rig_new("op=scale interpolation=lanczos zoom=2 max-in-flight=%d", N_FRAMES);
  make_cpu_finish_late(FALSE);
  rig_set_caps(calm, input, NULL);
  rig_set_caps(rig, input, NULL);
  g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
  for (int i = 0; i < N_FRAMES; i++)
    push_zoomed(rig, pool, input, i);
  for (int i = 0; i < N_FRAMES; i++) {
    push_zoomed(calm, pool, input, i);
    g_autoptr(GstSample) got = rig_pull(rig);
    g_autoptr(GstSample) expected = rig_pull(calm);
    assert_same_frames(got, expected);
    assert_same_region(got, expected);
  }
  gst_buffer_pool_set_active(pool, FALSE);
}
