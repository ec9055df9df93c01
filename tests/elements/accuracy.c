/* What a tolerance of 1 would hide: bias, ripple on flat frames, and the ends of each range. */
#include <math.h>

#include "tests/support/job.h"
#include "tests/support/runner.h"

static const char *const depths[] = {"GRAY8", "GRAY16_LE", "P010_10LE", "RGBA"};

static const char *const filters[] = {
    "op=blur sigma=0.7",
    "op=blur sigma=2.5",
    "op=blur sigma=12",
    "op=scale scale-factor=0.31",
    "op=scale scale-factor=1.37",
    "op=scale scale-factor=0.43 interpolation=cubic",
    "op=scale scale-factor=1.37 interpolation=lanczos",
    "op=rotate angle=2",
    "op=rotate angle=33 interpolation=cubic",
};

/* Without the colours that are all but invisible, which may be anything. */
static double mean_error(const Format *format, const Channel *got, const Channel *expected) {
  double sum = 0, count = 0;
  for (int y = 0; y < got->height; y++)
    for (int x = 0; x < got->width; x++)
      if (SLACK(expected, x, y) <= 3 * step_error(format)) {
        sum += SAMPLE(got, x, y) - SAMPLE(expected, x, y);
        count++;
      }
  g_assert_cmpfloat(count, >, 0.8 * got->width * got->height);
  return sum / count;
}

static void check_bias(const Job *job, double limit_at_16_bits) {
  g_autoptr(Image) input = job_input(job);
  g_autoptr(GstSample) output = job_run(job, input, test_backend());
  g_autoptr(Image) got = job_check_image(job, input);
  g_autoptr(Image) expected = job_expected(job, input, output);
  /* Truncating instead of rounding would show as 0.5. */
  for (int c = 0; c < got->format->n_channels; c++)
    g_assert_cmpfloat(fabs(mean_error(got->format, &got->channels[c], &expected->channels[c])), <,
                      got->format->depth == 16 ? limit_at_16_bits : 0.1);
}

TEST(filters_have_no_bias) {
  FOR_EACH (format, depths)
    FOR_EACH (filter, filters)
      check_bias(JOB(*format, 160, 120, *filter, .pattern = PATTERN_BLOCKS), 0.3);
}

/* A tenth of the error that is allowed, as at other depths. */
static void check_conversion_bias(const Job *job) {
  check_bias(job, 1.6);
}

TEST(conversions_have_no_bias) {
  static const char *const formats[] = {"GRAY8", "GRAY16_LE", "NV12",      "YUY2", "P010_10LE",
                                        "Y444",  "Y444_16LE", "RGBA64_LE", "RGBA"};
  FOR_EACH (from, formats)
    FOR_EACH (to, formats)
      check_conversion_bias(CONVERSION(*from, *to, 96, 64, ""));
  check_conversion_bias(CONVERSION("grbg12le", "RGB", 96, 64, ""));
  check_conversion_bias(
      CONVERSION("NV12", "RGB", 160, 120, "op=scale scale-factor=0.43", .pattern = PATTERN_MUTED));
  check_conversion_bias(CONVERSION("P010_10LE", "NV12", 96, 64, "",
                                   .fields = "colorimetry=bt2100-pq", .pattern = PATTERN_MUTED));
}

TEST(flat_frames_stay_flat) {
  static const char *const more_filters[] = {
      "op=blur sigma=100", "op=scale scale-factor=0.02 interpolation=lanczos",
      "op=scale scale-factor=7 interpolation=cubic",
      "op=redact redact-style=blur regions=\"<<3,3,50,40>>\""};
  FOR_EACH (format, depths) {
    int max = format_max(format_named(*format));
    const int values[] = {max, 1, max / 2, max - 1};
    FOR_EACH (filter, filters) {
      /* With the same colour around it, a rotated frame is flat too. */
      g_autofree char *properties = g_strdup_printf("%s fill-color=0xffffffff", *filter);
      const int white[][4] = {{max}, {940, 512, 512}, {max, max, max, max}};
      const int *colour = white[format_named(*format)->family];
      g_autoptr(Image) got = job_check_flat(JOB(*format, 67, 45, properties), colour);
      assert_flat(got, colour);
    }
    FOR_EACH (filter, more_filters) {
      g_autoptr(Image) got = job_check_flat(JOB(*format, 67, 45, *filter), values);
      assert_flat(got, values);
    }
  }
}

TEST(edges_are_written_and_not_green) {
  const int colour[4] = {180, 90, 200}, black[] = {16, 128, 128};
  g_autoptr(Image) scaled =
      job_check_flat(JOB("NV12", 688, 368, "op=scale scale-factor=0.7"), colour);
  assert_flat(scaled, colour);
  g_autoptr(Image) blurred = job_check_flat(JOB("NV12", 688, 368, "op=blur"), colour);
  assert_flat(blurred, colour);
  g_autoptr(Image) turned = job_check_flat(JOB("NV12", 688, 368, "op=rotate angle=30"), colour);
  for (int c = 0; c < 3; c++) {
    const Channel *channel = &turned->channels[c];
    g_assert_cmpint(SAMPLE(channel, 0, 0), ==, black[c]);
    g_assert_cmpint(SAMPLE(channel, channel->width - 1, channel->height - 1), ==, black[c]);
    g_assert_cmpint(SAMPLE(channel, channel->width / 2, channel->height / 2), ==, colour[c]);
  }
}

TEST(overshoot_is_clamped_only_at_the_end) {
  FOR_EACH (format, depths)
    FOR_EACH (filter, filters)
      job_check(JOB(*format, 67, 45, *filter, .pattern = PATTERN_EXTREMES));
}

TEST(wide_blurs_match_the_definition) {
  FOR_EACH (format, depths) {
    job_check(JOB(*format, 5, 5, "op=blur sigma=50"));
    job_check(JOB(*format, 400, 60, "op=blur sigma=50", .pattern = PATTERN_BLOCKS));
    job_check(JOB(*format, 20, 700, "op=blur sigma=100", .pattern = PATTERN_BLOCKS));
  }
}

TEST(extreme_ratios_match_the_definition) {
  FOR_EACH (format, depths) {
    job_check(JOB(*format, 32768, 2, "op=scale interpolation=lanczos", .downstream = "width=3",
                  .pattern = PATTERN_BLOCKS));
    job_check(JOB(*format, 2, 32768, "op=scale", .downstream = "height=1"));
    job_check(JOB(*format, 3, 2, "op=scale interpolation=cubic add-borders=false",
                  .downstream = "width=32768,height=3"));
    job_check(JOB(*format, 1, 1, "op=scale scale-factor=100 interpolation=lanczos"));
  }
}

TEST(positions_stay_precise_far_from_the_centre) {
  job_check(JOB("GRAY16_LE", 32768, 8, "op=rotate angle=0.01", .pattern = PATTERN_EXTREMES));
  job_check(JOB("GRAY8", 8, 32768, "op=rotate angle=179.99 interpolation=cubic"));
  job_check(JOB("GRAY16_LE", 32768, 2, "op=scale scale-factor=0.9999"));
  job_check(JOB("NV12", 32768, 3, "op=rotate"));
}
