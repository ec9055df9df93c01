/* Where conversion takes chroma from, and where it puts it. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

#define INTERLEAVED "interlace-mode=interleaved"

static const char *const sites[] = {"chroma-site=jpeg", "chroma-site=mpeg2", "chroma-site=cosited"};
static const char *const subsampled[] = {"NV12", "I420_10LE", "UYVY"};

static void check_each_siting(int width, int height, const char *scan) {
  FOR_EACH (site, sites)
    FOR_EACH (format, subsampled) {
      g_autofree char *fields = g_strjoin(",", *site, scan, NULL);
      job_check(CONVERSION(*format, "Y444", width, height, "", .fields = fields));
      job_check(CONVERSION(*format, "BGRx", width, height, "", .fields = fields));
      FOR_EACH (to_site, sites)
        FOR_EACH (to, subsampled)
          job_check(CONVERSION(*format, *to, width, height, "", .fields = fields,
                               .downstream = *to_site));
      job_check(CONVERSION("RGB", *format, width, height, "", .fields = scan, .downstream = *site));
    }
}

TEST(chroma_goes_from_its_sites_to_the_outputs) {
  check_each_siting(37, 11, NULL);
  check_each_siting(36, 10, NULL);
}

TEST(the_default_siting_depends_on_the_height) {
  for (int height = 576; height <= 578; height += 2) {
    job_check(CONVERSION("I420", "RGB", 8, height, ""));
    job_check(CONVERSION("RGB", "I420", 8, height, ""));
  }
}

TEST(chroma_is_interpolated_at_its_true_position) {
  static const struct {
    const char *site;
    int chroma[6];
  } cases[] = {{"chroma-site=mpeg2", {0, 40, 80, 120, 160, 160}},
               {"chroma-site=jpeg", {0, 20, 60, 100, 140, 160}}};
  g_autoptr(Image) input = image_new(format_named("Y42B"), 6, 1);
  for (int x = 0; x < 3; x++)
    SAMPLE(&input->channels[1], x, 0) = 80 * x;
  FOR_EACH (one, cases) {
    g_autoptr(Image) got =
        job_check_image(CONVERSION("Y42B", "Y444", 6, 1, "", .fields = one->site), input);
    for (int x = 0; x < 6; x++)
      g_assert_cmpint(SAMPLE(&got->channels[1], x, 0), ==, one->chroma[x]);
  }
}

TEST(interlaced_frames_convert_field_by_field) {
  check_each_siting(20, 16, INTERLEAVED);
  /* GStreamer's own layout has a spare row of chroma at some of these heights. */
  Layout tight = {.custom = TRUE};
  for (int height = 1; height <= 7; height++) {
    job_check(CONVERSION("I420", "RGB", 9, height, "", .fields = INTERLEAVED, .input = tight));
    job_check(CONVERSION("YUY2", "NV12", 9, height, "", .fields = INTERLEAVED, .output = tight));
  }
  job_check(CONVERSION("NV12", "BGRA", 36, 16, "op=crop+negate+reflect crop-left=3 crop-bottom=4",
                       .fields = INTERLEAVED));
}

TEST(the_colours_of_two_fields_do_not_mix) {
  static const char *const pairs[][2] = {{"I420", "Y444"}, {"Y42B", "NV12"}};
  FOR_EACH (pair, pairs) {
    g_autoptr(Image) input = image_new(format_named((*pair)[0]), 8, 16);
    Channel *in = &input->channels[1];
    for (int y = 0; y < in->height; y++)
      for (int x = 0; x < in->width; x++)
        SAMPLE(in, x, y) = y % 2 ? 200 : 50;
    g_autoptr(Image) got = job_check_image(
        CONVERSION((*pair)[0], (*pair)[1], 8, 16, "", .fields = INTERLEAVED), input);
    for (int y = 0; y < got->channels[1].height; y++)
      g_assert_cmpint(SAMPLE(&got->channels[1], 1, y), ==, y % 2 ? 200 : 50);
  }
}

/* Luma and U hold one ramp across or down the picture, each at its own sites. */
static Image *ramp_new(const char *format, Siting siting, gboolean runs_down) {
  Image *image = image_new(format_named(format), 24, 24);
  image_set_siting(image, siting);
  for (Channel *channel = image->channels; channel < image->channels + 2; channel++)
    for (int y = 0; y < channel->height; y++)
      for (int x = 0; x < channel->width; x++)
        SAMPLE(channel, x, y) =
            10 * (runs_down ? to_pixels(channel->down, y) : to_pixels(channel->across, x));
  return image;
}

/* In input pixels, at the middle of the output, whose chroma is left-sited or centred. */
static double chroma_drift(const Image *image, gboolean is_left_sited) {
  const Channel *luma = &image->channels[0], *chroma = &image->channels[1];
  int x = chroma->width / 2, y = chroma->height / 2, rows = image->format->chroma_y;
  double sum = 0;
  for (int i = 0; i < 4; i++)
    sum += SAMPLE(luma, 2 * x + (is_left_sited ? 0 : i % 2), rows * y + i / 2 % rows);
  return ABS(sum / 4 - SAMPLE(chroma, x, y)) / 10;
}

TEST(resampled_chroma_stays_with_its_luma) {
  static const char *const formats[] = {"I420", "NV12", "YUY2"};
  static const char *const chains[] = {
      "op=crop+scale crop-left=1 crop-right=1 crop-top=3 scale-factor=8",
      "op=reflect+scale flip=both scale-factor=8",
      "op=crop+rotate+scale crop-left=1 crop-bottom=1 scale-factor=2",
      "op=scale+translate scale-factor=0.5 offset-x=1 offset-y=-1",
      "op=crop+reflect+rotate+translate crop-left=1 crop-top=1 angle=10 offset-x=1 offset-y=1",
      "op=scale zoom=1.7 center-x=0.43",
  };
  FOR_EACH (format, formats)
    FOR_EACH (chain, chains)
      for (int i = 0; i < 4; i++) {
        gboolean is_left_sited = i % 2;
        g_autoptr(Image) input = ramp_new(*format, (Siting){is_left_sited, FALSE}, i / 2);
        g_autoptr(Image) got =
            job_check_image(JOB(*format, 24, 24, *chain, .fields = sites[is_left_sited]), input);
        g_assert_cmpfloat(chroma_drift(got, is_left_sited), <, 0.2);
      }
}

TEST(a_quarter_turn_of_422_keeps_chroma_with_its_luma) {
  g_autoptr(Image) input = ramp_new("Y42B", (Siting){0}, FALSE);
  g_autoptr(Image) got = job_check_image(JOB("Y42B", 24, 24, "op=crop+rotate crop-left=1"), input);
  g_assert_cmpfloat(chroma_drift(got, FALSE), <, 0.2);
}
