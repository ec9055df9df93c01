/* A crop meta on a frame whose caps have the full size. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

enum { WIDTH = 32, HEIGHT = 24 };
static const Box VISIBLE = {4, 2, 16, 12};

/* The visible part is always the same; the seed decides the rest. */
static Image *input_new(const char *format, guint32 seed) {
  g_autoptr(Image) visible = image_new_noise(format, WIDTH, HEIGHT, 1);
  Image *image = image_new_noise(format, WIDTH, HEIGHT, seed);
  for (int c = 0; c < image->format->n_channels; c++) {
    int sub_x = format_sub_x(image->format, c), sub_y = format_sub_y(image->format, c);
    for (int y = VISIBLE.y / sub_y; y < (VISIBLE.y + VISIBLE.height) / sub_y; y++)
      for (int x = VISIBLE.x / sub_x; x < (VISIBLE.x + VISIBLE.width) / sub_x; x++)
        SAMPLE(&image->channels[c], x, y) = SAMPLE(&visible->channels[c], x, y);
  }
  return image;
}

static GstSample *process(Rig *rig, const Image *input, Box visible) {
  GstBuffer *buffer = image_to_buffer(input);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(buffer);
  crop->x = visible.x;
  crop->y = visible.y;
  crop->width = visible.width;
  crop->height = visible.height;
  return rig_process(rig, buffer);
}

TEST(the_output_does_not_depend_on_hidden_pixels) {
  static const char *const formats[] = {"RGB", "NV12", "YUY2", "v210"};
  static const char *const chains[] = {
      "op=reflect",
      "op=blur",
      "op=rotate angle=30",
      "op=redact regions=\"<<0,0,10,10>>\"",
      "op=crop+scale crop-left=2 scale-factor=1.5 interpolation=lanczos",
  };
  FOR_EACH (format, formats)
    FOR_EACH (chain, chains) {
      test_note("%s, %s", *format, *chain);
      g_autoptr(Image) one = input_new(*format, 2);
      g_autoptr(Image) other = input_new(*format, 3);
      g_autoptr(Rig) rig = rig_new("%s", *chain);
      rig_set_caps(rig, one, NULL);
      g_autoptr(GstSample) first = process(rig, one, VISIBLE);
      g_autoptr(GstSample) second = process(rig, other, VISIBLE);
      assert_same_frames(first, second);
    }
}

TEST(the_visible_part_and_its_meta_follow_the_picture) {
  g_autoptr(Image) input = input_new("GRAY8", 2);
  g_autoptr(Rig) rig = rig_new("op=reflect");
  rig_set_caps(rig, input, NULL);
  g_autoptr(GstSample) output = process(rig, input, VISIBLE);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(gst_sample_get_buffer(output));
  g_assert_true(crop && crop->x == 12 && crop->y == 2 && crop->width == 16 && crop->height == 12);
  g_autoptr(Image) got = image_from_sample(output);
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++) {
      gboolean shows = x >= 12 && x < 28 && y >= 2 && y < 14;
      g_assert_cmpint(SAMPLE(got->channels, x, y), ==,
                      shows ? SAMPLE(input->channels, WIDTH - 1 - x, y) : 0);
    }

  g_autoptr(Image) whole = rig_filter(rig, input);
  assert_filtered(whole, input, "op=reflect");
}

TEST(a_crop_meta_beyond_the_frame_leaves_only_fill) {
  g_autoptr(Image) input = input_new("NV12", 2);
  g_autoptr(Rig) rig = rig_new("op=reflect");
  rig_set_caps(rig, input, NULL);
  g_autoptr(GstSample) output = process(rig, input, (Box){G_MAXINT, -1, 8, -1});
  g_autoptr(Image) got = image_from_sample(output);
  assert_flat(got, (int[]){16, 128, 128});
}

TEST(both_fields_keep_the_chroma_of_their_visible_rows) {
  g_autoptr(Image) input = image_new_flat(format_named("I420"), WIDTH, HEIGHT, (int[]){90, 60, 60});
  g_autoptr(Rig) rig = rig_new("op=reflect");
  rig_set_caps(rig, input, "interlace-mode=interleaved");
  g_autoptr(GstSample) output = process(rig, input, VISIBLE);
  g_autoptr(Image) got = image_from_sample(output);
  for (int y = VISIBLE.y; y < VISIBLE.y + VISIBLE.height; y++)
    g_assert_cmpint(SAMPLE(&got->channels[1], 8, y / 4 * 2 + y % 2), ==, 60);
}
