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

/* I420 whose fields have U of 50 and 200, as Y444. Chroma rows belong to the fields in turn. */
static gboolean keeps_fields_apart(Rig *rig, GstBufferFlags flags) {
  g_autoptr(Image) input = image_new(format_named("I420"), 8, 16);
  for (int i = 0; i < 4 * 8; i++)
    SAMPLE(&input->channels[1], i % 4, i / 4) = i / 4 % 2 ? 200 : 50;
  GstBuffer *buffer = image_to_buffer(input);
  GST_BUFFER_FLAG_SET(buffer, flags);
  g_autoptr(GstSample) output = rig_process(rig, buffer);
  g_autoptr(Image) got = image_from_sample(output);
  gboolean are_apart = TRUE;
  for (int y = 0; y < 16; y++)
    are_apart &= SAMPLE(&got->channels[1], 0, y) == (y % 2 ? 200 : 50);
  return are_apart;
}

TEST(interlaced_frames_are_converted_field_by_field) {
  const GstBufferFlags flag = (GstBufferFlags)GST_VIDEO_BUFFER_FLAG_INTERLACED;
  g_autoptr(Rig) rig = rig_new("op=none");
  rig_set_downstream(rig, "format=Y444");
  g_assert_true(rig_try_caps(rig, video_caps("I420", 8, 16, INTERLEAVED)));
  g_assert_true(keeps_fields_apart(rig, 0));
  g_assert_true(rig_try_caps(rig, video_caps("I420", 8, 16, "interlace-mode=mixed")));
  for (int i = 0; i < 4; i++)
    g_assert_cmpint(keeps_fields_apart(rig, i % 2 ? flag : 0), ==, i % 2);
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
