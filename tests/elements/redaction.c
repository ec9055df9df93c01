/* Redaction leaks nothing and never fails open. */
#include "tests/support/pipeline.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

static void assert_hidden(GstSample *got, const Image *input, const char *regions) {
  g_autofree char *properties = g_strdup_printf("op=redact regions=<%s>", regions);
  assert_sample_filtered(got, input, properties);
}

/* Pushes a frame with that timestamp and detection, and expects these boxes to be hidden. */
static void check_frame(Rig *rig, const Image *input, GstClockTime time, const Box *detected,
                        const char *regions) {
  test_note("%dx%d at %" GST_TIME_FORMAT ": %s", input->width, input->height, GST_TIME_ARGS(time),
            regions);
  GstBuffer *buffer = image_to_buffer(input);
  GST_BUFFER_PTS(buffer) = time;
  if (detected)
    gst_buffer_add_video_region_of_interest_meta(buffer, "face", detected->x, detected->y,
                                                 detected->width, detected->height);
  g_autoptr(GstSample) output = rig_process(rig, buffer);
  assert_hidden(output, input, regions);
}

/* Inverts every sample that one of the box's pixels has a share in. */
static Image *with_other_secret(const Image *image, Box box, gboolean is_interlaced) {
  Image *other = image_copy(image);
  const Format *format = image->format;
  for (int c = 0; c < format->n_channels; c++)
    for (int y = box.y; y < box.y + box.height; y++)
      for (int x = box.x; x < box.x + box.width; x++) {
        int sub_y = format_sub_y(format, c), u = x / format_sub_x(format, c);
        int v = is_interlaced && sub_y == 2 ? y / 4 * 2 + y % 2 : y / sub_y;
        SAMPLE(&other->channels[c], u, v) =
            format_channel_max(format, c) - SAMPLE(&image->channels[c], u, v);
      }
  return other;
}

TEST(the_output_does_not_depend_on_what_was_in_the_box) {
  static const char *const formats[] = {"GRAY16_BE", "NV12",       "A420", "YUY2",
                                        "v210",      "P010_10LE",  "RGB",  "BGRx",
                                        "RGBA64_LE", "RGB10A2_LE", "rggb"};
  static const struct {
    const char *properties, *fields, *downstream;
  } ways[] = {{"op=redact", NULL, ""},
              {"op=redact fill-color=0", NULL, "format=RGBA"},
              {"op=redact", "interlace-mode=interleaved", ""},
              {"op=redact+blur+rotate+scale angle=20 scale-factor=1.5", NULL, ""}};
  FOR_EACH (format, formats)
    FOR_EACH (way, ways) {
      test_note("%s %s %s", *format, way->properties, way->fields ? way->fields : "");
      g_autoptr(Image) one = image_new_noise(*format, 64, 48, 1);
      g_autoptr(Image) other = with_other_secret(one, (Box){9, 7, 30, 18}, way->fields != NULL);
      g_autoptr(Rig) rig = rig_new("%s regions=\"<<9,7,30,18>>\"", way->properties);
      rig_set_downstream(rig, way->downstream);
      rig_set_caps(rig, one, way->fields);
      g_autoptr(GstSample) first = rig_process(rig, image_to_buffer(one));
      g_autoptr(GstSample) second = rig_process(rig, image_to_buffer(other));
      assert_same_frames(first, second);
    }
}

TEST(a_box_becomes_the_opaque_fill_colour) {
  static const struct {
    const char *format, *properties, *downstream;
    int expected[4];
  } cases[] = {
      {"RGBA", "fill-color=0x00102030", "", {16, 32, 48, 255}},
      {"NV12", "", "", {16, 128, 128}},
      {"GRAY16_LE", "fill-color=0xffffffff white-level=4095", "", {4095}},
      {"GRAY16_LE",
       "fill-color=0xff727272 black-level=200 white-level=4095",
       "format=GRAY8",
       {114}},
      {"rggb12le", "fill-color=0xff102030 black-level=200", "format=RGB", {16, 32, 48}},
  };
  FOR_EACH (one, cases) {
    test_note("%s %s", one->format, one->properties);
    g_autoptr(Image) input = image_new_noise(one->format, 64, 48, 1);
    g_autoptr(Rig) rig = rig_new("op=redact regions=\"<<0,0,64,48>>\" %s", one->properties);
    rig_set_downstream(rig, one->downstream);
    g_autoptr(Image) got = rig_filter(rig, input);
    assert_flat(got, one->expected);
  }
}

TEST(the_margin_grows_every_box) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=redact redact-margin=0.1 regions=\"<<10,10,30,5>>\"");
  rig_set_caps(rig, input, NULL);
  check_frame(rig, input, 0, &(Box){-10, 30, 20, 10}, "<7,9,36,7>,<0,29,12,12>");
  set_properties(rig->filter, "redact-margin=100 regions=<<1,1,2147483647,2147483647>>");
  check_frame(rig, input, 0, NULL, "<0,0,64,48>");
}

TEST(a_detection_is_held_for_its_time) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=redact redact-hold=100000000");
  rig_set_caps(rig, input, NULL);
  const Box left = {2, 2, 9, 9}, right = {40, 2, 9, 9};
  check_frame(rig, input, 0, &left, "<2,2,9,9>");
  check_frame(rig, input, 50 * GST_MSECOND, &right, "<2,2,9,9>,<40,2,9,9>");
  check_frame(rig, input, 100 * GST_MSECOND, NULL, "<2,2,9,9>,<40,2,9,9>");
  check_frame(rig, input, 101 * GST_MSECOND, &right, "<40,2,9,9>");
  check_frame(rig, input, 201 * GST_MSECOND, NULL, "<40,2,9,9>");
  check_frame(rig, input, 202 * GST_MSECOND, NULL, "");
}

TEST(without_useful_timestamps_a_hold_counts_frames) {
  static const GstClockTime times[] = {GST_CLOCK_TIME_NONE, 0};
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  FOR_EACH (time, times) {
    g_autoptr(Rig) rig = rig_new("op=redact redact-hold=70000000");
    rig_set_caps(rig, input, NULL);
    for (int i = 0; i < 4; i++)
      check_frame(rig, input, *time, i == 0 ? &(Box){2, 2, 9, 9} : NULL, i < 3 ? "<2,2,9,9>" : "");
  }
}

TEST(a_held_box_stretches_and_ends_with_a_flush) {
  g_autoptr(Image) small = image_new_noise("GRAY8", 32, 24, 1);
  g_autoptr(Image) large = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=redact redact-hold=1000000000");
  rig_set_caps(rig, small, NULL);
  check_frame(rig, small, 0, &(Box){2, 2, 9, 9}, "<2,2,9,9>");
  rig_set_caps(rig, large, NULL);
  check_frame(rig, large, 1, NULL, "<4,4,18,18>");
  rig_flush(rig);
  rig_send_segment(rig, 0);
  check_frame(rig, large, 2, NULL, "");
}

TEST(a_late_frames_detection_is_held_too) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=redact redact-hold=1000000000 qos=true");
  rig_set_caps(rig, input, NULL);
  gst_harness_push_upstream_event(
      rig->harness, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, 5 * FRAME_DURATION, 0));
  GstBuffer *late = stamp(image_to_buffer(input), 1);
  gst_buffer_add_video_region_of_interest_meta(late, "face", 2, 2, 9, 9);
  rig_push(rig, late);
  rig_assert_no_frame(rig);
  check_frame(rig, input, 20 * FRAME_DURATION, NULL, "<2,2,9,9>");
}

TEST(regions_stretch_with_the_frame_until_set_again) {
  g_autoptr(Image) small = image_new_noise("GRAY8", 32, 24, 1);
  g_autoptr(Image) large = image_new_noise("GRAY8", 64, 36, 1);
  g_autoptr(Rig) rig = rig_new("op=redact regions=\"<<3,5,10,6>>\"");
  for (int round = 0; round < 2; round++) {
    rig_set_caps(rig, small, NULL);
    check_frame(rig, small, 0, NULL, "<3,5,10,6>");
    rig_set_caps(rig, large, NULL);
    check_frame(rig, large, 0, NULL, "<6,7,20,10>");
  }
  set_properties(rig->filter, "regions=<<3,5,10,6>>");
  check_frame(rig, large, 0, NULL, "<3,5,10,6>");
  rig_set_caps(rig, small, NULL);
  check_frame(rig, small, 0, NULL, "<1,3,6,5>");
}

TEST(regions_without_their_op_are_an_error) {
  static const char *const cases[][2] = {{"regions=\"<<8,5,30,7>>\"", "op=redact"},
                                         {"op=scale regions=\"<<8,5,30,7>>\"", "op=redact"},
                                         {"op=negate regions=\"<8,5,30,7>\"", "four numbers"}};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (one, cases) {
    test_note("%s", (*one)[0]);
    g_autoptr(Rig) rig = rig_new("%s", (*one)[0]);
    rig_set_caps(rig, input, NULL);
    rig_assert_refuses(rig, image_to_buffer(input), (*one)[1]);
    g_assert_cmpint(gst_pad_push(rig->harness->srcpad, image_to_buffer(input)), ==, GST_FLOW_ERROR);
    rig_assert_no_frame(rig);
    g_assert_cmpint(g_async_queue_length(rig->warnings), ==, 0);
  }
  g_autoptr(Pipeline) pipeline =
      pipeline_new("videotestsrc ! cudaimgfilter backend=%s regions=\"<<8,5,30,7>>\" ! fakesink",
                   test_backend());
  pipeline_assert_fails(pipeline, "op=redact");
}

TEST(redaction_can_be_switched_while_playing) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("regions=\"<<8,5,30,7>>\"");
  rig_set_caps(rig, input, NULL);
  set_properties(rig->filter, "op=redact");
  check_frame(rig, input, 0, NULL, "<8,5,30,7>");
  set_properties(rig->filter, "op=none");
  check_frame(rig, input, 0, NULL, "");
}

TEST(a_region_off_the_frame_earns_one_warning) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=redact regions=\"<<60,40,9,9>,<5,5,0,0>>\"");
  rig_set_caps(rig, input, NULL);
  check_frame(rig, input, 0, &(Box){500, 0, 9, 9}, "<60,40,4,8>");
  g_assert_cmpint(g_async_queue_length(rig->warnings), ==, 0);
  for (int i = 0; i < 3; i++) {
    set_properties(rig->filter, "regions=<<1,1,9,9>,<64,0,9,9>>");
    check_frame(rig, input, 0, NULL, "<1,1,9,9>");
  }
  g_assert_cmpint(g_async_queue_length(rig->warnings), ==, 1);
  g_autofree char *text = pop_message_text(rig->warnings);
  assert_contains(text, "Box 2 of regions");
}
