/* op=adjust and op=sharpen. */
#include <math.h>

#include "tests/support/job.h"
#include "tests/support/runner.h"

#define BALANCE "brightness=0.07 contrast=1.3 saturation=1.6 hue=0.2"

TEST(every_format_matches_the_reference) {
  static const char *const works[] = {
      ("op=adjust " BALANCE), "op=negate+adjust gamma=2.2 saturation=0",
      "op=adjust contrast=0 brightness=0.5", "op=sharpen sharpen-amount=2.5"};
  FOR_EACH (format, all_formats)
    FOR_EACH (work, works)
      job_check(JOB(format->name, 37, 21, *work));
}

/* It truncates its tables, where the element rounds. */
TEST(adjust_looks_like_videobalance) {
  g_autoptr(Image) input = image_new_noise("I420", 64, 48, 1);
  g_autoptr(Rig) stock = rig_new_launch("videobalance name=filter " BALANCE);
  g_autoptr(Image) expected = rig_filter(stock, input);
  for (int c = 0; c < 3; c++)
    for (int i = 0; i < expected->channels[c].width * expected->channels[c].height; i++)
      expected->channels[c].slack[i] = 1;
  g_autoptr(Image) got = job_check_image(JOB("I420", 64, 48, "op=adjust " BALANCE), input);
  assert_image_matches(got, expected);
}

/* In these patterns nothing is clamped in between. */
TEST(adjust_goes_with_any_conversion) {
  static const char *const works[] = {"op=adjust contrast=0.9 saturation=0.8 hue=0.3",
                                      "op=adjust+reflect gamma=1.4",
                                      "op=adjust+sharpen+scale brightness=0.05 scale-factor=0.6"};
  static const char *const formats[] = {"GRAY8", "NV12", "YUY2", "P010_10LE", "BGRx"};
  FOR_EACH (from, formats)
    FOR_EACH (to, formats)
      FOR_EACH (work, works)
        job_check(CONVERSION(*from, *to, 48, 32, *work, .pattern = PATTERN_SMOOTH));
}

TEST(gamma_keeps_black_and_white) {
  for (int value = 0; value <= 255; value += 255) {
    g_autoptr(Image) got =
        job_check_flat(JOB("RGB", 8, 8, "op=adjust gamma=10"), (int[]){value, value, value});
    assert_flat(got, (int[]){value, value, value});
  }
}

TEST(gamma_takes_a_white_of_few_bits) {
  static const char *const works[] = {"op=adjust white-level=255", "op=adjust white-level=100",
                                      "op=negate+adjust white-level=100"};
  FOR_EACH (work, works) {
    g_autofree char *properties = g_strconcat(*work, " gamma=2 contrast=2", NULL);
    for (int value = 0; value < 120; value += 17)
      image_free(job_check_flat(JOB("GRAY16_LE", 8, 8, properties), &value));
  }
}

TEST(a_sensors_range_is_adjusted_and_never_passed) {
  g_autoptr(Image) lifted =
      job_check_flat(JOB("GRAY16_LE", 8, 8, "op=adjust gamma=2 white-level=4096"), (int[]){1024});
  assert_flat(lifted, (int[]){2048});
  g_autoptr(Image) held = job_check_flat(
      JOB("GRAY16_LE", 8, 8, "op=adjust contrast=2 white-level=4095"), (int[]){3000});
  assert_flat(held, (int[]){4095});

  g_autoptr(Image) input = image_new_flat(format_named("GRAY16_LE"), 8, 8, (int[]){1280});
  g_autoptr(GstSample) output =
      job_run(CONVERSION("GRAY16_LE", "GRAY8", 8, 8,
                         "op=negate+adjust+blur gamma=0.5 black-level=256 white-level=4352"),
              input, test_backend());
  g_autoptr(Image) shown = image_from_sample(output);
  assert_flat(shown, (int[]){(int)round(255 * 0.75 * 0.75)});
}

TEST(sharpen_leaves_chroma_and_alpha_alone) {
  g_autoptr(Image) input = image_new_noise("AYUV", 64, 48, 1);
  g_autoptr(Image) got = job_check_image(JOB("AYUV", 64, 48, "op=sharpen"), input);
  for (int c = 0; c < 4; c++)
    g_assert_true((memcmp(got->channels[c].samples, input->channels[c].samples,
                          sizeof(guint16) * 64 * 48) == 0) == (c > 0));
}
