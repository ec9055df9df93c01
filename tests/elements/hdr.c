/* Conversions that go through linear light: primaries, and HDR to SDR. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

#define BT709 "colorimetry=bt709"
#define BT2020 "colorimetry=bt2020"
#define SRGB "colorimetry=sRGB"
#define PQ "colorimetry=bt2100-pq"
#define HLG "colorimetry=bt2100-hlg"
/* GStreamer's range:matrix:transfer:primaries. */
#define RGB_709 "colorimetry=(string)1:1:5:1"
#define RGB_2020 "colorimetry=(string)1:1:5:7"
#define RGB_LINEAR "colorimetry=(string)1:1:1:1"
#define RGB_PQ "colorimetry=(string)1:1:14:7"
#define RGB_HLG "colorimetry=(string)1:1:15:7"

#define MAX_CLL(nits) ",content-light-level=(string)" #nits ":100"
#define MASTERED(nits)                                                                             \
  ",mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:" #nits "0000:50"

typedef struct {
  const char *from, *fields, *to, *downstream;
} Route;

/* Frames of enough samples for one in a thousand to mean something. */
static void check_route(const Route *route) {
  static const Pattern patterns[] = {PATTERN_NOISE, PATTERN_MUTED};
  FOR_EACH (pattern, patterns)
    job_check(CONVERSION(route->from, route->to, 131, 47, "", .fields = route->fields,
                         .downstream = route->downstream, .pattern = *pattern));
}

TEST(primaries_are_converted_in_linear_light) {
  static const Route routes[] = {
      {"P010_10LE", BT2020, "NV12", BT709},     {"NV12", BT709, "P010_10LE", BT2020},
      {"NV12", BT2020, "NV12", BT709},          {"YUY2", "colorimetry=bt601", "Y444", BT2020},
      {"I420_10LE", BT2020, "BGRx", SRGB},      {"RGBA", SRGB, "I422_10LE", BT2020},
      {"RGB", RGB_2020, "RGB", RGB_709},        {"RGBA64_LE", RGB_709, "RGBA64_BE", RGB_2020},
      {"NV12", BT709, "RGBA64_LE", RGB_LINEAR}, {"RGBA64_LE", RGB_LINEAR, "RGB", SRGB},
  };
  FOR_EACH (route, routes)
    check_route(route);
}

TEST(other_primaries_and_sdr_transfers_count_as_equal) {
  static const char *const others[] = {RGB_709, "colorimetry=(string)1:1:16:4",
                                       "colorimetry=(string)1:1:13:3"};
  g_autoptr(Image) input = image_new_noise("RGB", 37, 9, 1);
  FOR_EACH (other, others) {
    g_autoptr(Image) got =
        job_check_image(JOB("RGB", 37, 9, "", .fields = SRGB, .downstream = *other), input);
    assert_image_matches(got, input);
  }
}

TEST(pq_and_hlg_become_sdr) {
  static const Route routes[] = {
      {"P010_10LE", PQ, "NV12", NULL},       {"P010_10LE", HLG, "NV12", NULL},
      {"I420_10LE", PQ, "BGRx", NULL},       {"v210", HLG, "RGB", NULL},
      {"P010_10LE", PQ, "P010_10LE", BT709}, {"Y444_12LE", HLG, "I422_10LE", BT709},
      {"RGB10A2_LE", RGB_PQ, "RGBA", NULL},  {"RGBA64_LE", RGB_HLG, "A420", BT709},
      {"P016_LE", PQ, "RGBA64_LE", RGB_709}, {"NV12", HLG, "NV12", BT709},
  };
  FOR_EACH (route, routes)
    check_route(route);
}

TEST(the_peak_is_max_cll_or_else_the_mastering_maximum) {
  static const char *const peaks[] = {PQ MAX_CLL(4000),
                                      PQ MASTERED(4000),
                                      PQ MAX_CLL(600) MASTERED(4000),
                                      PQ MAX_CLL(0) MASTERED(2000),
                                      PQ MAX_CLL(0),
                                      PQ MAX_CLL(10000),
                                      PQ MAX_CLL(250),
                                      HLG MAX_CLL(4000) MASTERED(4000)};
  FOR_EACH (peak, peaks)
    check_route(&(Route){"P010_10LE", *peak, "RGB", NULL});
}

TEST(hdr_that_stays_deep_is_not_tone_mapped) {
  static const char *const kinds[] = {PQ, HLG};
  FOR_EACH (kind, kinds) {
    g_autoptr(Image) got = job_check_flat(
        CONVERSION("P010_10LE", "Y444_12LE", 8, 4, "", .fields = *kind), (int[]){700, 400, 600});
    assert_flat(got, (int[]){2800, 1600, 2400});
  }
}

TEST(hdr_greys_land_where_the_curve_puts_them) {
  static const struct {
    const char *fields;
    int luma, sdr;
  } greys[] = {
      {PQ, 64, 0},     {PQ, 327, 73},                 /* 10 nits, below the knee */
      {PQ, 723, 255},                                 /* 1,000 nits, the peak */
      {PQ, 940, 255},  {HLG, 64, 0},  {HLG, 283, 72}, /* a quarter of the signal, 9.6 nits */
      {HLG, 940, 255},
  };
  FOR_EACH (grey, greys) {
    g_autoptr(Image) got = job_check_flat(
        CONVERSION("P010_10LE", "RGB", 8, 4, "", .fields = grey->fields, .downstream = RGB_709),
        (int[]){grey->luma, 512, 512});
    assert_flat(got, (int[]){grey->sdr, grey->sdr, grey->sdr});
  }
}
