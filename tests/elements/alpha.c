/* Filters and warps weight colour by alpha. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

static const char *const formats[] = {"RGBA", "ARGB",      "AYUV",      "VUYA",
                                      "GBRA", "RGBA64_LE", "RGB10A2_LE"};

static const char *const filters[] = {
    "op=scale scale-factor=0.5",
    "op=scale scale-factor=0.11 interpolation=lanczos",
    "op=scale scale-factor=2",
    "op=reflect+scale scale-factor=2.3 interpolation=cubic",
    "op=blur sigma=2",
    "op=negate+blur sigma=25",
    "op=rotate angle=30 fill-color=0",
    "op=rotate angle=-7 fill-color=0 interpolation=cubic",
};

/* White on the left, and on the right `hidden` with no alpha. */
static Image *white_beside(const char *format, int hidden, int white_columns) {
  Image *image = image_new(format_named(format), 64, 40);
  for (int c = 0; c < 4; c++) {
    Channel *channel = &image->channels[c];
    for (int i = 0; i < channel->width * channel->height; i++)
      channel->samples[i] = i % channel->width * channel->across.sub < white_columns
                                ? format_channel_max(image->format, c)
                            : c == ALPHA ? 0
                                         : hidden;
  }
  return image;
}

TEST(a_halved_edge_stays_white) {
  g_autoptr(Image) input = white_beside("RGBA", 0, 33);
  g_autoptr(Image) got = job_check_image(JOB("RGBA", 64, 40, "op=scale scale-factor=0.5"), input);
  for (int c = 0; c < 4; c++)
    g_assert_cmpint(SAMPLE(&got->channels[c], 16, 9), ==, c == ALPHA ? 128 : 255);
}

static void assert_visible_samples_are(const Image *image, int c, int value, int error) {
  const Channel *colour = &image->channels[c], *alpha = &image->channels[ALPHA];
  int max = format_channel_max(image->format, ALPHA), n_translucent = 0;
  for (int y = 0; y < colour->height; y++)
    for (int x = 0; x < colour->width; x++) {
      int visible = SAMPLE(alpha, x * colour->across.sub, y * colour->down.sub);
      n_translucent += 8 * visible >= max && visible < max;
      if (8 * visible >= max && ABS(SAMPLE(colour, x, y) - value) > error)
        test_fail("channel %d at %d,%d is %d, with alpha %d", c, x, y, SAMPLE(colour, x, y),
                  visible);
    }
  g_assert_cmpint(n_translucent, >, 0);
}

TEST(invisible_pixels_add_nothing) {
  FOR_EACH (format, formats)
    FOR_EACH (filter, filters) {
      g_autoptr(Image) input = white_beside(*format, 0, 33);
      g_autoptr(Image) got = job_check_image(JOB(*format, 64, 40, *filter), input);
      for (int c = 0; c < 3 && !strstr(*filter, "negate"); c++)
        assert_visible_samples_are(got, c, format_max(got->format), step_error(got->format));
    }
}

TEST(subsampled_chroma_is_weighted_too) {
  g_autoptr(Image) input = white_beside("A420", 0, 32);
  g_autoptr(Image) got = job_check_image(JOB("A420", 64, 40, "op=blur sigma=8"), input);
  /* The first hidden chroma sample reaches the last visible column by an eighth. */
  assert_visible_samples_are(got, 0, 255, 1);
  assert_visible_samples_are(got, 1, 255, 16);
}

TEST(a_transparent_fill_leaves_no_fringe_on_opaque_input) {
  g_autoptr(Image) got = job_check_flat(
      CONVERSION("RGB", "BGRA", 40, 30, "op=rotate+scale angle=30 fill-color=0 scale-factor=0.7"),
      (int[]){250, 200, 90});
  assert_visible_samples_are(got, 1, 200, 1);
}

TEST(noise_matches_the_reference) {
  FOR_EACH (format, formats)
    FOR_EACH (filter, filters)
      for (Pattern pattern = PATTERN_NOISE; pattern <= PATTERN_BLOCKS; pattern++)
        job_check(JOB(*format, 83, 47, *filter, .pattern = pattern));
}

static Image *with_alpha(const char *format, int alpha) {
  Image *image = image_new_noise(format, 150, 70, 1);
  image_fill_channel(image, ALPHA, alpha);
  return image;
}

/* One corner differs, so that a back end cannot skip the weighting of the rest. */
TEST(even_alpha_gives_the_plain_result) {
  static const int levels[] = {0, 1, 77, 255};
  static const char *const local[] = {"op=blur sigma=1.5",
                                      "op=scale scale-factor=0.6 interpolation=lanczos",
                                      "op=scale scale-factor=2"};
  FOR_EACH (filter, local)
    FOR_EACH (level, levels) {
      g_autoptr(Image) input = with_alpha("RGBA", *level);
      g_autoptr(Image) padded = with_alpha("RGBx", *level);
      SAMPLE(&input->channels[ALPHA], 0, 0) ^= 0x80;
      g_autoptr(Image) got = job_check_image(JOB("RGBA", 150, 70, *filter), input);
      g_autoptr(Image) plain = job_check_image(JOB("RGBx", 150, 70, *filter), padded);
      for (int c = 0; c < 3; c++)
        for (int y = 0; y < got->height; y++)
          for (int x = y < 6 ? 6 : 0; x < got->width; x++)
            g_assert_cmpint(SAMPLE(&got->channels[c], x, y), ==, SAMPLE(&plain->channels[c], x, y));
    }
}

TEST(an_output_without_alpha_shows_every_pixel) {
  g_autoptr(Image) input = white_beside("RGBA", 0, 33);
  g_autoptr(Image) got =
      job_check_image(CONVERSION("RGBA", "RGB", 64, 40, "op=scale scale-factor=0.5"), input);
  g_assert_cmpint(SAMPLE(&got->channels[0], 16, 9), ==, 128);
}
