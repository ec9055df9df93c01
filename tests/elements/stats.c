/* post-stats. */
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

static const GValue *entry(const GstStructure *stats, const char *name, guint channel,
                           guint n_channels) {
  const GValue *array = gst_structure_get_value(stats, name);
  g_assert_true(array && GST_VALUE_HOLDS_ARRAY(array));
  g_assert_cmpuint(gst_value_array_get_size(array), ==, n_channels);
  return gst_value_array_get_value(array, channel);
}

static void assert_channel_stats(const GstStructure *stats, const Image *image, int c, int n) {
  const Channel *channel = &image->channels[c];
  /* Alpha of 2 bits is measured at the colours' 10. */
  int unit = format_max(image->format) / format_channel_max(image->format, c);
  double sum = 0;
  int min = G_MAXINT, max = 0;
  for (int y = 0; y < channel->height; y++)
    for (int x = 0; x < channel->width; x++) {
      int value = unit * SAMPLE(channel, x, y);
      sum += value;
      min = MIN(min, value);
      max = MAX(max, value);
    }
  g_assert_cmpint(g_value_get_int(entry(stats, "min", c, n)), ==, min);
  g_assert_cmpint(g_value_get_int(entry(stats, "max", c, n)), ==, max);
  g_assert_cmpfloat_with_epsilon(g_value_get_double(entry(stats, "mean", c, n)),
                                 sum / channel->width / channel->height, 1e-6);
}

/* The next message must describe the next frame. */
static void assert_next_stats(Rig *rig) {
  g_autoptr(GstSample) output = rig_pull(rig);
  g_autoptr(GstMessage) message = g_async_queue_pop(rig->element_messages);
  g_assert_true(GST_MESSAGE_SRC(message) == GST_OBJECT(rig->filter));
  const GstStructure *stats = gst_message_get_structure(message);
  g_assert_cmpstr(gst_structure_get_name(stats), ==, "cudaimgfilter");
  GstClockTime timestamp;
  g_assert_true(gst_structure_get_clock_time(stats, "timestamp", &timestamp));
  g_assert_cmpuint(timestamp, ==, GST_BUFFER_PTS(gst_sample_get_buffer(output)));

  g_autoptr(Image) image = image_from_sample(output);
  int n = image->format->n_channels - format_has_padding(image->format);
  for (int c = 0; c < n; c++)
    assert_channel_stats(stats, image, c, n);
}

static void check_all_formats(const char *properties) {
  g_autoptr(Rig) rig = rig_new("post-stats=true %s", properties);
  FOR_EACH (format, all_formats) {
    test_note("%s %s", format->name, properties);
    /* Blocks, since the extremes of noise are the same in every channel. */
    g_autoptr(Image) input = image_new_pattern(format->name, 37, 23, PATTERN_BLOCKS, 1);
    rig_set_caps(rig, input, NULL);
    Layout padded = {.custom = TRUE, .padding = 10};
    rig_push(rig, stamp(guarded_buffer_from_image(input, &padded), format - all_formats));
    assert_next_stats(rig);
  }
}

TEST(stats_describe_the_output) {
  check_all_formats("op=negate+scale+translate scale-factor=1.4 offset-x=4 fill-color=0x80808080");
}

TEST(stats_are_posted_with_no_op) {
  check_all_formats("op=none");
}

TEST(stats_describe_a_converted_output) {
  g_autoptr(Image) input = image_new_pattern("A420", 37, 23, PATTERN_BLOCKS, 1);
  FOR_EACH (format, all_formats) {
    test_note("to %s", format->name);
    g_autoptr(Rig) rig = rig_new("post-stats=true");
    g_autofree char *downstream = g_strconcat("format=", format->name, NULL);
    rig_set_downstream(rig, downstream);
    rig_set_caps(rig, input, NULL);
    rig_push(rig, stamp(image_to_buffer(input), 0));
    assert_next_stats(rig);
  }
}

TEST(stats_stay_with_their_frames) {
  enum { N_FRAMES = 20 };
  g_autoptr(Rig) rig = rig_new("op=blur post-stats=true");
  g_assert_true(rig_try_caps(rig, video_caps("NV12", 64, 48, NULL)));
  for (int i = 0; i < N_FRAMES; i++) {
    g_autoptr(Image) input = image_new_pattern("NV12", 64, 48, PATTERN_BLOCKS, i);
    rig_push(rig, stamp(image_to_buffer(input), i));
  }
  for (int i = 0; i < N_FRAMES; i++)
    assert_next_stats(rig);
}

TEST(the_sum_of_a_bright_4k_frame_does_not_overflow) {
  g_autoptr(Image) black = image_new(format_named("GRAY16_LE"), 3840, 2160);
  g_autoptr(Rig) rig = rig_new("op=negate post-stats=true");
  rig_set_caps(rig, black, NULL);
  rig_push(rig, stamp(image_to_buffer(black), 0));
  assert_next_stats(rig);
}

TEST(stats_can_be_switched_while_playing) {
  static const char *const ops[] = {"op=none", "op=negate"};
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  FOR_EACH (op, ops) {
    g_autoptr(Rig) rig = rig_new("%s", *op);
    for (int i = 0; i < 4; i++) {
      g_object_set(rig->filter, "post-stats", i % 2, NULL);
      g_autoptr(Image) got = rig_filter(rig, input);
      assert_filtered(got, input, *op);
      rig_assert_no_frame(rig);
      g_assert_cmpint(g_async_queue_length(rig->element_messages), ==, (i + 1) / 2);
    }
  }
}
