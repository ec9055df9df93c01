/* Each operation together with a conversion. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

#define LEFT_SITED "chroma-site=mpeg2"

typedef struct {
  const char *from, *fields, *to, *downstream;
  gboolean mixes_sites; /* it mixes luma with chroma twice, or not linearly */
} Route;

static const Route routes[] = {
    {"NV12", NULL, "RGB", NULL, FALSE},
    {"I420", LEFT_SITED, "BGRA", NULL, FALSE},
    {"YUY2", LEFT_SITED, "GRAY8", NULL, FALSE},
    {"UYVY", LEFT_SITED, "BGRx", NULL, FALSE},
    {"RGBA", NULL, "A420", NULL, FALSE},
    {"BGR", NULL, "YUY2", LEFT_SITED, FALSE},
    {"NV12", LEFT_SITED, "I420", NULL, FALSE},
    {"NV12", LEFT_SITED, "NV12", "chroma-site=cosited", FALSE},
    {"P010_10LE", NULL, "NV12", NULL, FALSE},
    {"YUY2", LEFT_SITED, "NV12", NULL, FALSE},
    {"NV16", NULL, "v210", NULL, FALSE},
    {"v210", NULL, "RGB10A2_LE", NULL, FALSE},
    {"RGBA64_BE", NULL, "GBRA", NULL, FALSE},
    {"GRAY16_LE", NULL, "NV21", NULL, FALSE},
    {"grbg12le", NULL, "RGB", NULL, FALSE},
    {"bggr", NULL, "NV12", NULL, FALSE},
    {"NV12", "colorimetry=bt601", "I420", "colorimetry=bt709", TRUE},
    {"P010_10LE", "colorimetry=bt2100-pq", "NV12", NULL, TRUE},
    {"P010_10LE", "colorimetry=bt2100-hlg", "RGB", NULL, TRUE},
};

/* `pattern` is the hardest picture on which the steps can be judged. */
static void check_routes(const char *properties, const char *size, Pattern pattern) {
  static guint32 turn;
  turn++;
  FOR_EACH (route, routes) {
    turn++;
    g_autofree char *downstream =
        size ? g_strjoin(",", size, route->downstream, NULL) : g_strdup(route->downstream);
    job_check(CONVERSION(route->from, route->to, 66 + turn % 2, 44 + turn / 2 % 2, properties,
                         .fields = route->fields, .downstream = downstream, .seed = turn,
                         .pattern = route->mixes_sites && pattern == PATTERN_MUTED ? PATTERN_SMOOTH
                                                                                   : pattern));
  }
}

TEST(converted_redact) {
  check_routes("op=redact regions=\"<<3,5,41,33>,<30,20,19,17>>\"", NULL, PATTERN_NOISE);
}

TEST(converted_crop) {
  check_routes("op=crop crop-left=3 crop-right=6 crop-top=5 crop-bottom=2", NULL, PATTERN_NOISE);
  check_routes("op=crop crop-left=4 crop-right=1 crop-top=2 crop-bottom=3", NULL, PATTERN_NOISE);
  check_routes("op=crop crop-left=65 crop-top=43", NULL, PATTERN_NOISE);
}

TEST(converted_negate) {
  check_routes("op=negate", NULL, PATTERN_NOISE);
}

TEST(converted_blur) {
  check_routes("op=blur sigma=1.5", NULL, PATTERN_MUTED);
}

TEST(converted_reflect_and_quarter_turns) {
  FOR_EACH (direction, direction_names) {
    g_autofree char *properties = g_strdup_printf("video-direction=%s", *direction);
    check_routes(properties, NULL, PATTERN_NOISE);
  }
  check_routes("op=reflect", NULL, PATTERN_NOISE);
  check_routes("op=rotate+crop crop-left=1 crop-top=3", NULL, PATTERN_NOISE);
}

TEST(turned_chroma_is_not_clamped_before_it_is_resampled) {
  static const char *const outputs[] = {"I420_12LE", "I422_12LE"};
  FOR_EACH (to, outputs)
    job_check(CONVERSION("YUY2", *to, 66, 44, "op=rotate", .fields = "colorimetry=bt601",
                         .downstream = "colorimetry=(string)1:3:5:1"));
}

TEST(converted_rotate) {
  check_routes("op=rotate angle=30 fill-color=0xff807870", NULL, PATTERN_SMOOTH);
  check_routes("op=rotate angle=-110 canvas=expand interpolation=cubic", NULL, PATTERN_SMOOTH);
}

TEST(converted_scale) {
  FOR_EACH (kernel, kernel_names) {
    g_autofree char *shrinks =
        g_strdup_printf("op=scale scale-factor=0.37 interpolation=%s", *kernel);
    g_autofree char *enlarges =
        g_strdup_printf("op=scale scale-factor=1.7 interpolation=%s", *kernel);
    check_routes(shrinks, NULL, PATTERN_MUTED);
    check_routes(enlarges, NULL, PATTERN_MUTED);
  }
  check_routes("op=scale add-borders=false", "width=100,height=20", PATTERN_MUTED);
}

TEST(converted_letterbox) {
  check_routes("op=scale fill-color=0xff20c0e0", "width=50,height=51", PATTERN_MUTED);
  check_routes("op=scale video-direction=90r", "width=99,height=80", PATTERN_MUTED);
}

TEST(converted_translate) {
  check_routes("op=translate offset-x=7 offset-y=-3 fill-color=0xffff8000", NULL, PATTERN_NOISE);
  check_routes("op=translate offset-x=-6 offset-y=9", NULL, PATTERN_NOISE);
  check_routes("op=translate offset-x=2147483647 offset-y=-2147483648", NULL, PATTERN_NOISE);
}

TEST(converted_chains) {
  check_routes("op=crop+negate+reflect+translate crop-left=3 crop-top=1 offset-x=3", NULL,
               PATTERN_NOISE);
  check_routes("op=crop+reflect+scale+translate crop-left=1 crop-top=1 flip=both scale-factor=2 "
               "offset-x=3 offset-y=1",
               NULL, PATTERN_MUTED);
  check_routes("op=translate+scale+rotate+reflect+blur+negate+crop+redact redact-style=blur "
               "regions=\"<<9,9,30,20>>\" "
               "crop-left=5 crop-top=2 sigma=0.8 video-direction=90r angle=12 scale-factor=1.4 "
               "offset-x=-4 offset-y=3 fill-color=0xff807870",
               NULL, PATTERN_SMOOTH);
}
