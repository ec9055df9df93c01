/* What travels with a frame. */
#include "tests/support/boxes.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

static GstVideoRegionOfInterestMeta *add_region(GstBuffer *buffer, const char *label, Box box) {
  return gst_buffer_add_video_region_of_interest_meta(buffer, label, box.x, box.y, box.width,
                                                      box.height);
}

static guint count_regions(GstBuffer *buffer) {
  return gst_buffer_get_n_meta(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

static GstSample *process(const char *properties, const char *downstream, GstBuffer *buffer) {
  test_note("%s", properties);
  g_autoptr(Rig) rig = rig_new("%s", properties);
  rig_set_downstream(rig, downstream);
  g_assert_true(rig_try_caps(rig, video_caps("NV12", 64, 48, NULL)));
  return rig_process(rig, buffer);
}

static Image *input_image(void) {
  return image_new_noise("NV12", 64, 48, 1);
}

static GstBuffer *input_buffer(void) {
  g_autoptr(Image) image = input_image();
  return image_to_buffer(image);
}

TEST(regions_follow_the_picture) {
  FOR_EACH (one, box_cases) {
    g_autoptr(GstBuffer) input = input_buffer();
    GstVideoRegionOfInterestMeta *sent = add_region(input, "face", moved_box);
    sent->id = 7;
    sent->parent_id = 3;
    gst_video_region_of_interest_meta_add_param(sent, gst_structure_new_empty("detector"));
    g_autoptr(GstSample) sample = process(one->properties, one->downstream, gst_buffer_ref(input));
    assert_box((Box){sent->x, sent->y, sent->w, sent->h}, moved_box);

    GstBuffer *output = gst_sample_get_buffer(sample);
    g_assert_cmpuint(count_regions(output), ==, one->expected.width > 0);
    if (one->expected.width == 0)
      continue;
    GstVideoRegionOfInterestMeta *got = gst_buffer_get_video_region_of_interest_meta_id(output, 7);
    g_assert_nonnull(got);
    assert_box((Box){got->x, got->y, got->w, got->h}, one->expected);
    g_assert_cmpstr(g_quark_to_string(got->roi_type), ==, "face");
    g_assert_cmpint(got->parent_id, ==, 3);
    g_assert_nonnull(gst_video_region_of_interest_meta_get_param(got, "detector"));
  }
}

TEST(regions_are_redacted_after_the_propertys_boxes) {
  static const char *const cases[][2] = {
      {"op=redact", "op=redact regions=<<2,2,30,20>,<20,10,40,36>>"},
      {"op=redact region-type=plate", "op=redact regions=<<20,10,40,36>>"},
      {"op=redact region-type=cat", ""},
      {"op=redact region-type=face,plate", "op=redact regions=<<2,2,30,20>,<20,10,40,36>>"},
      {"op=redact region-type=\"cat, plate ,\"", "op=redact regions=<<20,10,40,36>>"},
      {"op=redact region-type=\"\"", "op=redact regions=<<2,2,30,20>,<20,10,40,36>>"},
      {"op=redact redact-style=blur region-type=face regions=\"<<10,0,40,40>>\"",
       "op=redact redact-style=blur regions=<<10,0,40,40>,<2,2,30,20>>"},
      {"op=redact+crop+reflect region-type=face crop-left=8",
       "op=redact+crop+reflect regions=<<2,2,30,20>> crop-left=8"},
      {"op=negate", "op=negate"},
  };
  g_autoptr(Image) input = input_image();
  FOR_EACH (one, cases) {
    GstBuffer *buffer = image_to_buffer(input);
    add_region(buffer, "face", (Box){2, 2, 30, 20});
    add_region(buffer, "plate", (Box){20, 10, 40, 36});
    g_autoptr(GstSample) output = process((*one)[0], "", buffer);
    assert_sample_filtered(output, input, (*one)[1]);
    g_assert_cmpuint(count_regions(gst_sample_get_buffer(output)), ==, 2);
  }
}

TEST(a_detectors_negative_corner_is_clipped) {
  g_autoptr(Image) input = input_image();
  GstBuffer *buffer = image_to_buffer(input);
  add_region(buffer, "face", (Box){-10, -10, 50, 50});
  add_region(buffer, "face", (Box){5, 5, 0, 0});
  add_region(buffer, "face", (Box){500, 500, 9, 9});
  g_autoptr(GstSample) output = process("op=redact", "", buffer);
  assert_sample_filtered(output, input, "op=redact regions=<<0,0,40,40>>");
}

TEST(moving_boxes_stay_with_their_frames) {
  enum { N_FRAMES = 24 };
  g_autoptr(Image) input = input_image();
  g_autoptr(Rig) rig = rig_new("op=redact");
  rig_set_caps(rig, input, NULL);
  /* Every third frame has no box. */
  for (int i = 0; i < N_FRAMES; i++) {
    GstBuffer *buffer = image_to_buffer(input);
    if (i % 3)
      add_region(buffer, "face", (Box){i, i, 10 + i, 20});
    rig_push(rig, buffer);
  }
  for (int i = 0; i < N_FRAMES; i++) {
    g_autofree char *box = g_strdup_printf("op=redact regions=<<%d,%d,%d,20>>", i, i, 10 + i);
    g_autoptr(GstSample) output = rig_pull(rig);
    assert_sample_filtered(output, input, i % 3 ? box : "");
    g_assert_cmpuint(count_regions(gst_sample_get_buffer(output)), ==, i % 3 != 0);
  }
}

static void check_crowd(const char *properties) {
  g_autoptr(Image) input = input_image();
  g_autoptr(Image) expected = image_copy(input);
  GstBuffer *buffer = image_to_buffer(input);
  for (int y = 0; y < 48; y += 4)
    for (int x = 0; x < 64; x += 4) {
      add_region(buffer, "face", (Box){x, y, 4, 2});
      g_autofree char *box = g_strdup_printf("%s regions=<<%d,%d,4,2>>", properties, x, y);
      g_autoptr(Image) before = expected;
      expected = reference_filter(before, NULL, box, NULL);
    }
  g_autoptr(GstSample) output = process(properties, "", buffer);
  g_autoptr(Image) got = image_from_sample(output);
  assert_image_matches(got, expected);
}

TEST(a_crowd_of_boxes_is_redacted) {
  check_crowd("op=redact");
  check_crowd("op=redact redact-style=blur");
}

TEST(metas_without_positions_are_kept) {
  g_autoptr(GstCaps) clock = gst_caps_new_empty_simple("timestamp/x-ntp");
  GstBuffer *input = input_buffer();
  gst_buffer_add_reference_timestamp_meta(input, clock, 1234, GST_CLOCK_TIME_NONE);
  gst_buffer_add_video_caption_meta(input, GST_VIDEO_CAPTION_TYPE_CEA608_RAW, (guint8[]){1, 2}, 2);
  g_autoptr(GstSample) sample = process("op=rotate+scale scale-factor=2", "", input);

  GstBuffer *output = gst_sample_get_buffer(sample);
  GstReferenceTimestampMeta *time = gst_buffer_get_reference_timestamp_meta(output, clock);
  g_assert_nonnull(time);
  g_assert_cmpuint(time->timestamp, ==, 1234);
  g_assert_cmpuint(gst_buffer_get_n_meta(output, GST_VIDEO_CAPTION_META_API_TYPE), ==, 1);
}

/* Positions that GStreamer has no way to move. */
static gboolean copy_landmarks(GstBuffer *to, GstCustomMeta *meta, GstBuffer *from, GQuark type,
                               gpointer data, gpointer user_data) {
  return GST_META_TRANSFORM_IS_COPY(type) && gst_buffer_add_custom_meta(to, "Landmarks");
}

TEST(unknown_positions_are_dropped_once_the_picture_moves) {
  static const char *tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                               GST_META_TAG_VIDEO_ORIENTATION_STR, NULL};
  static const struct {
    const char *properties;
    gboolean kept;
  } cases[] = {{"op=negate+blur", TRUE},
               {"op=reflect", FALSE},
               {"op=translate offset-x=2", FALSE},
               {"op=scale scale-factor=2", FALSE}};
  if (!gst_meta_get_info("Landmarks"))
    gst_meta_register_custom("Landmarks", tags, copy_landmarks, NULL, NULL);
  FOR_EACH (one, cases) {
    GstBuffer *input = input_buffer();
    gst_buffer_add_custom_meta(input, "Landmarks");
    g_autoptr(GstSample) output = process(one->properties, "", input);
    g_assert_cmpint(gst_buffer_get_custom_meta(gst_sample_get_buffer(output), "Landmarks") != NULL,
                    ==, one->kept);
  }
}

static gboolean copy_palette(GstBuffer *to, GstCustomMeta *meta, GstBuffer *from, GQuark type,
                             gpointer data, gpointer user_data) {
  return gst_buffer_add_custom_meta(to, "Palette") != NULL;
}

TEST(a_conversion_drops_only_the_metas_that_describe_colours) {
  static const char *tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_COLORSPACE_STR, NULL};
  if (!gst_meta_get_info("Palette"))
    gst_meta_register_custom("Palette", tags, copy_palette, NULL, NULL);
  for (int converts = 0; converts < 2; converts++) {
    GstBuffer *input = input_buffer();
    gst_buffer_add_custom_meta(input, "Palette");
    gst_buffer_add_video_meta(input, 0, GST_VIDEO_FORMAT_NV12, 64, 48);
    add_region(input, "face", moved_box);
    g_autoptr(GstSample) sample = process("op=reflect", converts ? "format=RGB" : "", input);
    GstBuffer *output = gst_sample_get_buffer(sample);
    g_assert_cmpint(gst_buffer_get_custom_meta(output, "Palette") == NULL, ==, converts);
    g_assert_cmpuint(count_regions(output), ==, 1);
    g_assert_null(gst_buffer_get_video_meta(output));
  }
}

TEST(a_crop_meta_is_scaled_with_the_picture) {
  GstBuffer *input = input_buffer();
  GstVideoCropMeta *sent = gst_buffer_add_video_crop_meta(input);
  sent->x = 4;
  sent->y = 8;
  sent->width = 10;
  sent->height = 12;
  g_autoptr(GstSample) output = process("op=scale scale-factor=2", "", input);
  const GstVideoCropMeta *got = gst_buffer_get_video_crop_meta(gst_sample_get_buffer(output));
  g_assert_nonnull(got);
  assert_box((Box){got->x, got->y, got->width, got->height}, (Box){8, 16, 20, 24});
}
