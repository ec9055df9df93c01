/* Interlaced frames take only the steps that leave each row where it is. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

#define INTERLEAVED "interlace-mode=interleaved"

TEST(steps_within_rows_are_allowed) {
  static const char *const allowed[] = {
      "op=negate",
      "op=reflect",
      "video-direction=horiz",
      "op=crop crop-left=4 crop-right=2 crop-bottom=8",
      "op=translate offset-x=6",
      "op=redact regions=\"<<4,4,30,30>>\"",
      "op=blur+rotate sigma=0 angle=0",
  };
  FOR_EACH (properties, allowed)
    job_check(JOB("I420", 64, 48, *properties, .fields = INTERLEAVED));
  job_check(JOB("I420", 64, 48, "op=scale add-borders=false", .fields = INTERLEAVED,
                .downstream = "width=40,height=48"));
}

TEST(steps_across_rows_ask_for_deinterlace) {
  static const char *const refused[] = {
      "op=blur",           "op=reflect flip=vertical",  "video-direction=90r",
      "op=rotate angle=3", "op=scale scale-factor=0.5", "op=translate offset-y=1",
      "op=crop crop-top=1"};
  g_autoptr(Image) input = image_new_noise("I420", 64, 48, 1);
  FOR_EACH (properties, refused) {
    test_note("%s", *properties);
    g_autoptr(Rig) rig = rig_new("%s", *properties);
    rig_try_caps(rig, image_caps(input, INTERLEAVED));
    rig_assert_refuses(rig, image_to_buffer(input), "deinterlace");
  }
}

TEST(a_mixed_stream_is_judged_frame_by_frame) {
  g_autoptr(Image) input = image_new_noise("I420", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=blur+rotate");
  rig_set_caps(rig, input, "interlace-mode=mixed");
  g_autoptr(Image) got = rig_filter(rig, input);
  assert_filtered(got, input, "op=blur+rotate");

  GstBuffer *interlaced = image_to_buffer(input);
  GST_BUFFER_FLAG_SET(interlaced, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  rig_assert_refuses(rig, interlaced, "deinterlace");
}

TEST(field_order_is_kept) {
  g_autoptr(Image) input = image_new_noise("I420", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=negate");
  rig_set_caps(rig, input, INTERLEAVED ",field-order=top-field-first");
  GstBuffer *buffer = image_to_buffer(input);
  GST_BUFFER_FLAG_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF);
  g_autoptr(GstSample) output = rig_process(rig, buffer);

  g_assert_true(GST_BUFFER_FLAG_IS_SET(gst_sample_get_buffer(output), GST_VIDEO_BUFFER_FLAG_TFF));
  const GstStructure *fields = gst_caps_get_structure(gst_sample_get_caps(output), 0);
  g_assert_cmpstr(gst_structure_get_string(fields, "interlace-mode"), ==, "interleaved");
  g_assert_cmpstr(gst_structure_get_string(fields, "field-order"), ==, "top-field-first");
}
