/* Conversion of matrices, ranges, depths, levels, alpha and fill. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

/* GStreamer's range:matrix:transfer:primaries. These differ in the first two alone. */
#define CODED(range_and_matrix) "colorimetry=(string)" range_and_matrix ":5:1"
#define FULL_RGB CODED("1:1")
#define LIMITED_RGB CODED("2:1")

static const char *const yuv_codings[] = {CODED("2:3"), CODED("2:4"), CODED("2:5"), CODED("2:6"),
                                          CODED("1:3"), CODED("1:4"), CODED("1:5"), CODED("1:6")};
static const char *const rgb_codings[] = {FULL_RGB, LIMITED_RGB};
static const char *const yuv_depths[] = {"Y444", "I422_10LE", "P012_LE", "Y444_16LE"};
static const char *const rgb_depths[] = {"RGB", "GBR_10LE", "GBR_12LE", "RGBA64_LE"};

static void check_coded(const char *from, const char *from_coding, const char *to,
                        const char *to_coding) {
  static guint32 turn;
  turn++;
  job_check(CONVERSION(from, to, 35, 5, "", .fields = from_coding, .downstream = to_coding,
                       .seed = turn, .pattern = turn % 3 ? PATTERN_NOISE : PATTERN_EXTREMES));
}

TEST(yuv_and_rgb_follow_each_matrix_range_and_depth) {
  FOR_EACH (yuv, yuv_depths)
    FOR_EACH (yuv_coding, yuv_codings)
      FOR_EACH (rgb, rgb_depths)
        FOR_EACH (rgb_coding, rgb_codings) {
          check_coded(*yuv, *yuv_coding, *rgb, *rgb_coding);
          check_coded(*rgb, *rgb_coding, *yuv, *yuv_coding);
        }
}

TEST(yuv_changes_its_matrix_range_and_depth) {
  guint turn = 0;
  FOR_EACH (from_coding, yuv_codings)
    FOR_EACH (to_coding, yuv_codings) {
      turn++;
      check_coded("NV12", *from_coding, "NV12", *to_coding);
      for (guint i = 0; i < G_N_ELEMENTS(yuv_depths); i++)
        check_coded(yuv_depths[i], *from_coding, yuv_depths[(i + turn + turn / 8) % 4], *to_coding);
    }
}

TEST(rgb_changes_its_range_and_depth) {
  FOR_EACH (from, rgb_depths)
    FOR_EACH (to, rgb_depths) {
      check_coded(*from, FULL_RGB, *to, LIMITED_RGB);
      check_coded(*from, LIMITED_RGB, *to, FULL_RGB);
      check_coded(*from, LIMITED_RGB, *to, LIMITED_RGB);
    }
}

TEST(grey_is_full_range_luma) {
  static const char *const greys[] = {"GRAY8", "GRAY16_LE"};
  FOR_EACH (grey, greys) {
    FOR_EACH (coding, yuv_codings) {
      check_coded("NV12", *coding, *grey, NULL);
      check_coded(*grey, NULL, "P010_10LE", *coding);
    }
    check_coded("RGB", LIMITED_RGB, *grey, NULL);
    check_coded(*grey, NULL, "RGB", LIMITED_RGB);
  }
}

typedef struct {
  const char *from, *fields, *to, *downstream, *properties;
  int in[4], out[4];
} KnownColour;

static void check_known_colour(const KnownColour *one) {
  g_autoptr(Image) got =
      job_check_flat(CONVERSION(one->from, one->to, 9, 5, one->properties, .fields = one->fields,
                                .downstream = one->downstream),
                     one->in);
  assert_flat(got, one->out);
}

TEST(known_colours_have_their_published_codes) {
  static const KnownColour colours[] = {
      {"RGB", LIMITED_RGB, "RGB", LIMITED_RGB, "op=negate", {16, 235, 100}, {235, 16, 151}},
      {"RGB", FULL_RGB, "NV12", CODED("2:4"), "", {255, 0, 0}, {81, 90, 240}},
      {"RGB", FULL_RGB, "NV12", CODED("2:3"), "", {255, 0, 0}, {63, 102, 240}},
      {"RGB", FULL_RGB, "v210", CODED("2:3"), "", {0, 0, 255}, {127, 960, 471}},
      {"RGB", FULL_RGB, "P010_10LE", CODED("2:6"), "", {0, 255, 0}, {658, 189, 100}},
      {"RGB", NULL, "GRAY8", NULL, "", {0, 255, 0}, {150}},
      {"YUY2", NULL, "GRAY8", NULL, "", {126, 20, 200}, {128}},
      {"NV12", NULL, "P010_10LE", NULL, "", {200, 31, 255}, {800, 124, 1020}},
      {"Y444", NULL, "Y444_16LE", NULL, "", {200, 31, 255}, {51200, 7936, 65280}},
      {"RGB", NULL, "RGBA64_BE", NULL, "", {1, 128, 254}, {257, 32896, 65278, 65535}},
  };
  FOR_EACH (one, colours)
    check_known_colour(one);
}

/* The codes of a grey from 0 to 255, in the default range. */
static void code_grey(const Format *format, int level, int codes[4]) {
  int unit = 1 << (format->depth - 8), is_yuv = format->family == FAMILY_YUV;
  codes[0] = is_yuv ? (16 + level * 219 / 255) * unit : level * format_max(format) / 255;
  codes[1] = codes[2] = is_yuv ? 128 * unit : codes[0];
  codes[ALPHA] = format_channel_max(format, ALPHA);
}

TEST(black_and_white_are_exact) {
  FOR_EACH (from, storage_kinds)
    FOR_EACH (to, storage_kinds)
      for (int level = 0; level <= 255; level += 255) {
        KnownColour colour = {.from = *from, .to = *to, .properties = ""};
        code_grey(format_named(*from), level, colour.in);
        code_grey(format_named(*to), level, colour.out);
        check_known_colour(&colour);
      }
}

static Image *grey_ramp(const char *name) {
  const Format *format = format_named(name);
  int middle = (format_max(format) + 1) / 2;
  Image *ramp = image_new_flat(format, 256, 2, (int[]){0, middle, middle, 0});
  for (int c = 0; c < (format->family == FAMILY_RGB ? 3 : 1); c++)
    for (int y = 0; y < ramp->height; y++)
      for (int x = 0; x < ramp->width; x++)
        SAMPLE(&ramp->channels[c], x, y) = x * format_max(format) / 255;
  return ramp;
}

static void check_greys(const char *from, const char *fields, const char *to,
                        const char *downstream) {
  g_autoptr(Image) ramp = grey_ramp(from);
  g_autoptr(Image) got = job_check_image(CONVERSION(from, to, ramp->width, ramp->height, "",
                                                    .fields = fields, .downstream = downstream),
                                         ramp);
  for (int c = 1; c < 3; c++)
    for (int x = 0; x < got->channels[c].width; x++) {
      int neutral = got->format->family == FAMILY_YUV ? 1 << (got->format->depth - 1)
                                                      : SAMPLE(got->channels, x, 0);
      g_assert_cmpint(SAMPLE(&got->channels[c], x, 0), ==, neutral);
    }
}

TEST(greys_take_on_no_colour) {
  FOR_EACH (yuv, yuv_depths)
    FOR_EACH (coding, yuv_codings) {
      FOR_EACH (rgb, rgb_depths) {
        check_greys(*yuv, *coding, *rgb, FULL_RGB);
        check_greys(*rgb, FULL_RGB, *yuv, *coding);
      }
      check_greys("NV12", CODED("2:4"), *yuv, *coding);
      check_greys("GRAY16_LE", NULL, *yuv, *coding);
    }
}

TEST(levels_become_black_and_white) {
  static const char *const windows[] = {"white-level=4095",
                                        "black-level=256 white-level=4095",
                                        "black-level=30000",
                                        "black-level=20000 white-level=20255",
                                        "black-level=999 white-level=1000",
                                        "white-level=100000",
                                        "op=negate black-level=9000 white-level=50000"};
  static const char *const outputs[] = {"GRAY8", "RGB", "NV12", "v210", "RGBA64_LE"};
  g_autoptr(Image) ramp = image_new(format_named("GRAY16_BE"), 1024, 64);
  for (int i = 0; i < 65536; i++)
    SAMPLE(ramp->channels, i % 1024, i / 1024) = i;
  FOR_EACH (to, outputs) {
    FOR_EACH (window, windows)
      image_free(job_check_image(CONVERSION("GRAY16_BE", *to, 1024, 64, *window), ramp));
    job_check(CONVERSION("GRAY8", *to, 67, 9, "black-level=16 white-level=200"));
  }
  job_check(CONVERSION("GRAY8", "GRAY16_LE", 67, 9, "op=negate black-level=16 white-level=200"));
}

TEST(known_levels_are_exact) {
  static const KnownColour levels[] = {
      {"GRAY16_LE", NULL, "GRAY8", NULL, "white-level=4095", {4095}, {255}},
      {"GRAY16_LE", NULL, "GRAY8", NULL, "white-level=4095", {9000}, {255}},
      {"GRAY16_LE", NULL, "GRAY8", NULL, "black-level=100 white-level=355", {214}, {114}},
      {"GRAY16_LE", NULL, "NV12", NULL, "black-level=256", {200}, {16, 128, 128}},
      {"GRAY16_LE",
       NULL,
       "RGB",
       NULL,
       "op=negate black-level=256 white-level=4095",
       {256},
       {255, 255, 255}},
      /* At the same depth, and for colour, levels do nothing. */
      {"GRAY16_LE", NULL, "GRAY16_BE", NULL, "black-level=256 white-level=4095", {9000}, {9000}},
      {"RGB", NULL, "GRAY8", NULL, "black-level=50 white-level=100", {200, 200, 200}, {200}},
  };
  FOR_EACH (one, levels)
    check_known_colour(one);
}

TEST(alpha_is_kept_and_padding_is_not_alpha) {
  static const KnownColour alphas[] = {
      {"RGBA", NULL, "A420", NULL, "", {0, 0, 0, 7}, {16, 128, 128, 7}},
      {"VUYA", NULL, "RGBA64_LE", NULL, "", {16, 128, 128, 7}, {0, 0, 0, 1799}},
      {"RGBA", NULL, "RGB10A2_LE", NULL, "", {0, 0, 0, 170}, {0, 0, 0, 2}},
      {"BGR10A2_LE", NULL, "ARGB", NULL, "", {0, 0, 0, 1}, {0, 0, 0, 85}},
      {"RGB", NULL, "ABGR", NULL, "", {1, 2, 3}, {1, 2, 3, 255}},
      {"RGB", NULL, "BGRx", NULL, "", {1, 2, 3}, {1, 2, 3, 255}},
      {"RGBA", NULL, "xRGB", NULL, "", {1, 2, 3, 7}, {1, 2, 3, 255}},
      {"RGBx", NULL, "RGBA", NULL, "", {1, 2, 3, 7}, {1, 2, 3, 255}},
      {"RGBx", NULL, "xBGR", NULL, "", {1, 2, 3, 7}, {1, 2, 3, 7}},
      {"RGBA", NULL, "BGR", NULL, "", {1, 2, 3, 0}, {1, 2, 3}},
  };
  FOR_EACH (one, alphas)
    check_known_colour(one);
}

TEST(fill_is_given_in_the_outputs_format) {
  static const struct {
    const char *from, *fields, *to, *properties;
    int fill[4];
  } cases[] = {
      {"NV12", NULL, "RGB", "fill-color=0xff727272", {114, 114, 114}},
      {"P010_10LE", "colorimetry=bt2100-pq", "BGR", "fill-color=0xff727272", {114, 114, 114}},
      {"rggb12le", NULL, "RGBP", "fill-color=0xff727272 black-level=256", {114, 114, 114}},
      {"GRAY16_LE", NULL, "GRAY8", "fill-color=0xff727272 white-level=200", {114}},
      {"YUY2", NULL, "GRAY8", "fill-color=0xff727272 white-level=200", {114}},
      {"RGB", LIMITED_RGB, "BGR", "fill-color=0xff00ff00", {16, 235, 16}},
      {"NV12", NULL, "RGBA", "fill-color=0", {0, 0, 0, 0}},
      {"RGB", NULL, "A420", "fill-color=0", {16, 128, 128, 0}},
      {"YUY2", NULL, "RGBA64_LE", "fill-color=0x11223344", {0x2222, 0x3333, 0x4444, 0x1111}},
  };
  static const char *const steps[] = {"op=scale", "op=scale+negate+translate offset-x=2",
                                      "op=rotate+scale angle=45"};
  FOR_EACH (one, cases)
    FOR_EACH (step, steps) {
      g_autofree char *properties = g_strdup_printf("%s %s", *step, one->properties);
      const Job *job = CONVERSION(one->from, one->to, 48, 24, properties, .fields = one->fields,
                                  .downstream = "width=32,height=32", .pattern = PATTERN_SMOOTH);
      g_autoptr(Image) input = job_input(job);
      g_autoptr(Image) got = job_check_image(job, input);
      assert_corner(got, one->fill);
    }
}
