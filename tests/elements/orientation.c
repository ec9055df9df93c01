/* video-direction=auto and the image-orientation tag. */
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

static void send_orientation(Rig *rig, const char *orientation, GstTagScope scope) {
  GstTagList *tags =
      gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, orientation, GST_TAG_TITLE, "kept", NULL);
  gst_tag_list_set_scope(tags, scope);
  rig_send(rig, gst_event_new_tag(tags));
}

static void assert_direction(Rig *rig, const Image *input, const char *direction) {
  g_autofree char *properties = g_strdup_printf("video-direction=%s", direction);
  g_autoptr(Image) got = rig_filter(rig, input);
  assert_filtered(got, input, properties);
}

static void assert_downstream_tag(Rig *rig, const char *expected) {
  g_autoptr(GstEvent) event = gst_pad_get_sticky_event(rig->harness->sinkpad, GST_EVENT_TAG, 0);
  g_assert_nonnull(event);
  GstTagList *tags;
  gst_event_parse_tag(event, &tags);
  const char *orientation = NULL, *title = NULL;
  gst_tag_list_peek_string_index(tags, GST_TAG_IMAGE_ORIENTATION, 0, &orientation);
  gst_tag_list_peek_string_index(tags, GST_TAG_TITLE, 0, &title);
  g_assert_cmpstr(orientation, ==, expected);
  g_assert_cmpstr(title, ==, "kept");
}

static Rig *rig_with_caps(const Image *input, const char *properties) {
  Rig *rig = rig_new("%s", properties);
  rig_set_caps(rig, input, NULL);
  return rig;
}

static void start_new_stream(Rig *rig, const Image *input) {
  rig_send(rig, gst_event_new_stream_start("next"));
  rig_set_caps(rig, input, NULL);
  rig_send_segment(rig, 0);
}

TEST(each_tag_is_applied_and_rewritten) {
  static const char *const orientations[] = {"rotate-90",       "rotate-0",       "rotate-180",
                                             "rotate-270",      "flip-rotate-0",  "flip-rotate-90",
                                             "flip-rotate-180", "flip-rotate-270"};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_with_caps(input, "video-direction=auto");
  FOR_EACH (orientation, orientations) {
    test_note("%s", *orientation);
    g_autoptr(GstTagList) tags = gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, *orientation, NULL);
    GstVideoOrientationMethod method;
    g_assert_true(gst_video_orientation_from_tag(tags, &method));
    send_orientation(rig, *orientation, GST_TAG_SCOPE_STREAM);
    assert_direction(rig, input, direction_names[method]);
    assert_downstream_tag(rig, "rotate-0");
  }
}

TEST(other_directions_leave_the_tag_alone) {
  static const char *const directions[][2] = {{"video-direction=identity", "identity"},
                                              {"video-direction=custom", "identity"},
                                              {"video-direction=horiz", "horiz"}};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (direction, directions) {
    g_autoptr(Rig) rig = rig_with_caps(input, (*direction)[0]);
    send_orientation(rig, "rotate-90", GST_TAG_SCOPE_STREAM);
    assert_direction(rig, input, (*direction)[1]);
    assert_downstream_tag(rig, "rotate-90");
  }
}

TEST(a_missing_or_unknown_tag_turns_nothing) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_with_caps(input, "video-direction=auto");
  assert_direction(rig, input, "identity");
  send_orientation(rig, "rotate-45", GST_TAG_SCOPE_STREAM);
  assert_direction(rig, input, "identity");
  assert_downstream_tag(rig, "rotate-45");
}

TEST(a_tag_does_not_outlive_its_stream) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_with_caps(input, "video-direction=auto");
  send_orientation(rig, "rotate-90", GST_TAG_SCOPE_STREAM);
  assert_direction(rig, input, "90r");
  start_new_stream(rig, input);
  assert_direction(rig, input, "identity");
}

TEST(a_tag_survives_a_flush_and_other_tags) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_with_caps(input, "video-direction=auto");
  send_orientation(rig, "rotate-90", GST_TAG_SCOPE_STREAM);
  assert_direction(rig, input, "90r");
  rig_flush(rig);
  assert_direction(rig, input, "90r");
  GstTagList *global = gst_tag_list_new(GST_TAG_TITLE, "no orientation", NULL);
  gst_tag_list_set_scope(global, GST_TAG_SCOPE_GLOBAL);
  rig_send(rig, gst_event_new_tag(global));
  assert_direction(rig, input, "90r");
}

TEST(a_streams_tag_beats_a_global_one) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_with_caps(input, "video-direction=auto");
  send_orientation(rig, "rotate-180", GST_TAG_SCOPE_GLOBAL);
  assert_direction(rig, input, "180");
  send_orientation(rig, "rotate-90", GST_TAG_SCOPE_STREAM);
  assert_direction(rig, input, "90r");
  send_orientation(rig, "rotate-270", GST_TAG_SCOPE_GLOBAL);
  assert_direction(rig, input, "90r");
}

TEST(downstream_may_be_fixed_to_the_turned_size) {
  g_autoptr(Image) input = image_new_noise("NV12", 320, 600, 1);
  g_autoptr(Rig) rig = rig_new("video-direction=auto");
  rig_set_downstream(rig, "width=600,height=320");
  rig_set_caps(rig, input, NULL);
  send_orientation(rig, "rotate-90", GST_TAG_SCOPE_STREAM);
  assert_direction(rig, input, "90r");
}

TEST(downstream_sees_only_the_turned_caps_and_before_the_segment) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_with_caps(input, "video-direction=auto");
  send_orientation(rig, "rotate-90", GST_TAG_SCOPE_STREAM);
  rig_push(rig, image_to_buffer(input));
  gst_event_unref(rig_pull_event(rig, GST_EVENT_CAPS));
  gst_event_unref(rig_pull_event(rig, GST_EVENT_SEGMENT));
  gst_event_unref(rig_pull_event(rig, GST_EVENT_TAG));
  g_autoptr(GstSample) output = rig_pull(rig);
  assert_sample_filtered(output, input, "video-direction=90r");
  g_assert_cmpint(rig->n_caps_events, ==, 1);
}

TEST(a_stream_with_no_frame_still_ends) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_with_caps(input, "video-direction=auto");
  rig_send(rig, gst_event_new_eos());
  gst_event_unref(rig_pull_event(rig, GST_EVENT_EOS));
  g_assert_cmpint(g_async_queue_length(rig->errors), ==, 0);
}

TEST(a_phone_clip_becomes_an_upright_letterbox) {
  const char *square = "width=64,height=64";
  g_autoptr(Image) input = image_new_noise("NV12", 160, 90, 1);
  g_autoptr(Rig) rig = rig_new("op=scale video-direction=auto fill-color=0xff727272");
  rig_set_downstream(rig, square);
  rig_set_caps(rig, input, NULL);
  send_orientation(rig, "rotate-90", GST_TAG_SCOPE_STREAM);
  g_autoptr(Image) got = rig_filter(rig, input);
  g_autoptr(Image) expected =
      reference_filter(input, NULL, "op=scale video-direction=90r fill-color=0xff727272", square);
  assert_image_matches(got, expected);
}

TEST(the_video_direction_interface_is_there) {
  g_autoptr(Rig) rig = rig_new("op=none");
  g_assert_true(GST_IS_VIDEO_DIRECTION(rig->filter));
}
