/* The pixels that Bayer input becomes. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

static const char *const patterns[] = {"rggb", "bggr10le", "grbg12be", "gbrg16le"};

TEST(every_pattern_depth_and_byte_order_is_demosaiced) {
  FOR_EACH (format, bayer_formats) {
    job_check(CONVERSION(format->name, "RGB", 70, 9, ""));
    job_check(CONVERSION(format->name, "RGBA64_LE", 69, 8, "", .pattern = PATTERN_EXTREMES));
  }
}

TEST(bayer_becomes_every_format) {
  FOR_EACH (to, all_formats)
    job_check(
        CONVERSION(patterns[(to - all_formats) % G_N_ELEMENTS(patterns)], to->name, 67, 7, ""));
}

TEST(tiny_mosaics_are_mirrored_at_their_edges) {
  FOR_EACH (pattern, patterns)
    for (int height = 1; height <= 5; height++)
      for (int width = 1; width <= 5; width++)
        job_check(CONVERSION(*pattern, "RGB", width, height, "", .input = {.custom = TRUE}));
}

TEST(a_crop_keeps_the_pattern_and_the_frames_edges) {
  FOR_EACH (pattern, patterns)
    for (int cut = 0; cut < 16; cut++) {
      g_autofree char *properties =
          g_strdup_printf("op=crop crop-left=%d crop-top=%d crop-right=%d crop-bottom=%d", cut % 4,
                          cut / 4, cut % 3, cut % 2);
      job_check(CONVERSION(*pattern, cut % 3 ? "RGB" : "NV12", 21, 12, properties));
    }
}

TEST(a_sensors_levels_become_black_and_white) {
  static const char *const windows[] = {"black-level=256", "black-level=256 white-level=3000",
                                        "op=negate black-level=64 white-level=1023",
                                        "white-level=100000"};
  FOR_EACH (window, windows) {
    job_check(CONVERSION("rggb12le", "RGB", 37, 9, *window));
    job_check(CONVERSION("rggb12le", "GBR_12LE", 37, 9, *window));
    job_check(CONVERSION("bggr14be", "NV12", 37, 9, *window));
  }
  job_check(CONVERSION("grbg", "RGB", 37, 9, "black-level=16 white-level=200"));
}

TEST(a_patterns_name_spells_its_first_two_rows) {
  static const struct {
    const char *name;
    int cell[2][2];
  } mosaics[] = {{"rggb", {{200, 100}, {100, 50}}},
                 {"bggr", {{50, 100}, {100, 200}}},
                 {"grbg", {{100, 200}, {50, 100}}},
                 {"gbrg", {{100, 50}, {200, 100}}}};
  FOR_EACH (mosaic, mosaics) {
    g_autoptr(Image) input = image_new(format_named(mosaic->name), 9, 6);
    for (int y = 0; y < input->height; y++)
      for (int x = 0; x < input->width; x++)
        SAMPLE(input->channels, x, y) = mosaic->cell[y % 2][x % 2];
    g_autoptr(Image) got = job_check_image(CONVERSION(mosaic->name, "RGB", 9, 6, ""), input);
    assert_flat(got, (int[]){200, 100, 50});
  }
}
