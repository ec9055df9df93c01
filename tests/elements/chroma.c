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
