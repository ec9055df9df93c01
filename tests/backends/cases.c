#include "tests/backends/cases.h"

#include "core/plan/ops.h"
#include "core/tensor/items.h"
#include "core/tensor/tensor.h"

#include <math.h>

/* Keeps the oracle's time for one case to a fraction of a second. */
enum { MAX_PIXELS = 600000 };

static GArray *known_formats(void) {
  static GArray *formats;
  if (formats)
    return formats;
  formats = g_array_new(FALSE, FALSE, sizeof(GstVideoFormat));
  g_auto(GStrv) names = g_strsplit(CIF_FORMATS, ",", 0);
  for (char **name = names; *name; name++) {
    /* GStreamer declares this function const, so it may be called after `names` is freed. */
    GstVideoFormat format =
        gst_video_format_from_string(g_intern_string(g_strstrip(g_strdelimit(*name, "{}", ' '))));
    if (format != GST_VIDEO_FORMAT_UNKNOWN)
      g_array_append_val(formats, format);
  }
  return formats;
}

GstVideoFormat case_format(int round) {
  return g_array_index(known_formats(), GstVideoFormat, round % known_formats()->len);
}

static bool one_in(GRand *rand, int n) {
  return g_rand_int_range(rand, 0, n) == 0;
}

/* Small values as often as large ones. */
static double draw_scale(GRand *rand, double low, double high) {
  return exp(g_rand_double_range(rand, log(low), log(high)));
}

static GstVideoInfo video_of(GstVideoFormat format, int width, int height) {
  GstVideoInfo video;
  gst_video_info_set_format(&video, format, width, height);
  return video;
}

/* The ranges that a frame's sides are drawn from. */
typedef struct {
  int least_width, most_width, least_height, most_height;
} Sides;

static const Sides small = {1, 700, 1, 300};

static CifShape draw_shape(GRand *rand, Sides sides) {
  int width = (int)draw_scale(rand, sides.least_width, sides.most_width);
  return (CifShape){width, (int)draw_scale(rand, sides.least_height, sides.most_height), 1, 1};
}

static GstVideoInfo draw_video(GRand *rand, GstVideoFormat format, Sides sides) {
  CifShape shape = draw_shape(rand, sides);
  GstVideoInfo video = video_of(format, shape.width, shape.height);
  if (one_in(rand, 3))
    video.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
  if (one_in(rand, 8))
    *(g_rand_boolean(rand) ? &video.par_n : &video.par_d) = (int)draw_scale(rand, 2, 2048);
  return video;
}

/* `ops`, and at random the steps that ride on another's loads and stores. */
static CifSettings draw_settings(GRand *rand, const GstVideoInfo *video, guint ops) {
  CifSettings settings = {.ops = ops, .add_borders = TRUE};
  settings.ops |= g_rand_int(rand) & (CIF_OP_CROP | CIF_OP_NEGATE | CIF_OP_REFLECT);
  settings.ops |= one_in(rand, 3) ? CIF_OP_TRANSLATE : 0;
  settings.sigma = draw_scale(rand, 0.2, one_in(rand, 6) ? 100 : 6);
  settings.angle =
      one_in(rand, 8) ? 45 * g_rand_int_range(rand, -8, 9) : g_rand_double_range(rand, -360, 360);
  settings.crop_left = g_rand_int_range(rand, 0, video->width / 3 + 1);
  settings.crop_right = g_rand_int_range(rand, 0, video->width / 3 + 1);
  settings.crop_top = g_rand_int_range(rand, 0, video->height / 3 + 1);
  settings.crop_bottom = g_rand_int_range(rand, 0, video->height / 3 + 1);
  settings.white_level = g_rand_boolean(rand) ? 0 : (guint)draw_scale(rand, 1, 65535);
  settings.direction =
      g_rand_boolean(rand) ? 0 : g_rand_int_range(rand, 0, GST_VIDEO_ORIENTATION_AUTO);
  settings.flip = g_rand_int_range(rand, 0, CIF_FLIP_BOTH + 1);
  settings.canvas = g_rand_int_range(rand, 0, CIF_CANVAS_EXPAND + 1);
  settings.interpolation = g_rand_int_range(rand, 0, CIF_INTERPOLATION_LANCZOS + 1);
  settings.offset_x = g_rand_int_range(rand, -video->width, video->width + 1) / 2;
  settings.offset_y = g_rand_int_range(rand, -video->height - 1, video->height + 2) / 2;
  settings.fill_color = g_rand_int(rand);
  settings.post_stats = one_in(rand, 4);
  if (ops & CIF_OP_REDACT)
    settings.redact_style = g_rand_boolean(rand) ? CIF_REDACT_FILL : CIF_REDACT_BLUR;
  return settings;
}

/* Its range, matrix and sites are at random. */
static CifFormat draw_format(GRand *rand, GstVideoFormat format) {
  GstVideoInfo video = draw_video(rand, format, small);
  video.colorimetry.matrix =
      g_rand_int_range(rand, GST_VIDEO_COLOR_MATRIX_BT709, GST_VIDEO_COLOR_MATRIX_BT601 + 1);
  if (one_in(rand, 8))
    video.colorimetry.range = GST_VIDEO_COLOR_RANGE_16_235;
  video.chroma_site = g_rand_int_range(rand, 0, 4) * GST_VIDEO_CHROMA_SITE_H_COSITED;
  return cif_format_from_video(&video);
}

static void draw_view(GRand *rand, CifSettings *settings) {
  settings->crop_to_fit = g_rand_boolean(rand);
  settings->zoom = draw_scale(rand, 1, g_rand_boolean(rand) ? 3 : 1000);
  settings->center_x = g_rand_double(rand);
  settings->center_y = g_rand_double(rand);
}

static double around(GRand *rand, double middle, double reach) {
  return middle + g_rand_double_range(rand, -reach, reach);
}

/* Some lenses are so strong that they fold the picture over. */
static void draw_optics(GRand *rand, const GstVideoInfo *video, CifSettings *settings) {
  double width = video->width, height = video->height,
         focus = MAX(width, height) * draw_scale(rand, 0.3, 3);
  double strength = draw_scale(rand, 0.01, one_in(rand, 8) ? 1e4 : 0.5),
         shift = draw_scale(rand, 0.01, 0.3);
  settings->lens_model = one_in(rand, 3) ? CIF_LENS_FISHEYE : CIF_LENS_PINHOLE;
  settings->camera_matrix = (CifNumbers){
      {focus, focus * 1.01, around(rand, 0.5, 0.1) * width, around(rand, 0.5, 0.1) * height}, 4};
  settings->distortion.count =
      settings->lens_model == CIF_LENS_FISHEYE || g_rand_boolean(rand) ? 4 : 8;
  settings->corners.count = 8;
  for (int i = 0; i < 8; i++) {
    settings->distortion.at[i] = around(rand, 0, i / 2 == 1 ? strength / 20 : strength);
    settings->corners.at[i] =
        i % 2 ? around(rand, i > 4, shift) * height : around(rand, i == 2 || i == 4, shift) * width;
  }
  settings->undistort_zoom = draw_scale(rand, one_in(rand, 8) ? 0.01 : 0.5, 2);
}

/* Each value is often the one that changes nothing, or that leaves nothing. */
static void draw_tones(GRand *rand, CifSettings *settings) {
  settings->adjustment = (CifAdjustment){
      .brightness = one_in(rand, 3) ? 0 : around(rand, 0, 1),
      .contrast = one_in(rand, 3) ? !one_in(rand, 4) : around(rand, 1, 1),
      .saturation = one_in(rand, 3) ? !one_in(rand, 3) : around(rand, 1, 1),
      .hue = g_rand_boolean(rand) ? 0.5 * g_rand_int_range(rand, 0, 3) : around(rand, 0, 1),
      .gamma = one_in(rand, 3) ? draw_scale(rand, 0.1, 10) : 1};
  settings->sharpen_amount = draw_scale(rand, 0.1, 10);
  settings->sharpen_sigma = draw_scale(rand, 0.2, one_in(rand, 6) ? 60 : 4);
}

static CifPlan *draw_between(GRand *rand, const CifFormat *from, const CifFormat *to, guint ops,
                             Sides sides) {
  GstVideoInfo video = draw_video(rand, GST_VIDEO_FORMAT_GRAY8, sides);
  CifSettings settings = draw_settings(rand, &video, ops);
  CifShape output = draw_shape(rand, sides);
  output.par_n = video.par_n;
  output.par_d = video.par_d;
  settings.add_borders = one_in(rand, 4);
  settings.black_level = g_rand_boolean(rand) ? 0 : (guint)draw_scale(rand, 1, 1 << from->depth);
  if (one_in(rand, 4))
    draw_view(rand, &settings);
  if (ops & (CIF_OP_UNDISTORT | CIF_OP_PERSPECTIVE))
    draw_optics(rand, &video, &settings);
  if (ops & (CIF_OP_ADJUST | CIF_OP_SHARPEN))
    draw_tones(rand, &settings);
  CifGeometry geometry;
  if (!cif_geometry_init(&geometry, &settings, from, cif_shape_from_video(&video), to, NULL) ||
      (ops & CIF_OP_SCALE && !cif_geometry_scale_to(&geometry, &settings, output, NULL)) ||
      (gint64)geometry.rotated.width * geometry.rotated.height > MAX_PIXELS)
    return NULL;
  return cif_plan_new(&settings, &geometry, ops & CIF_OP_REDACT,
                      cif_ops_keep_rows(&settings, &geometry) && g_rand_boolean(rand));
}

static CifPlan *draw_plan(GRand *rand, GstVideoFormat format, guint ops, Sides sides) {
  CifFormat both = draw_format(rand, format);
  return draw_between(rand, &both, &both, ops, sides);
}

static GstVideoFormat any_format(GRand *rand) {
  return case_format(g_rand_int_range(rand, 0, (int)known_formats()->len));
}

/* Conversions are often alone, and then whole rows take the kernels' aligned paths. */
static CifPlan *draw_conversion(GRand *rand, const CifFormat *from, const CifFormat *to,
                                Sides sides) {
  if (g_rand_boolean(rand))
    return draw_between(rand, from, to, 0, sides);
  CifSettings settings = {.ops = g_rand_int(rand) & (CIF_OP_REFLECT | CIF_OP_NEGATE)};
  settings.flip = g_rand_int_range(rand, 0, CIF_FLIP_BOTH + 1);
  CifGeometry geometry;
  g_assert_true(cif_geometry_init(&geometry, &settings, from, draw_shape(rand, sides), to, NULL));
  return cif_plan_new(&settings, &geometry, false, one_in(rand, 4));
}

static CifPlan *draw_pair(GRand *rand, GstVideoFormat format, int round) {
  CifFormat from = draw_format(rand, format);
  CifFormat to = draw_format(rand, case_format(round / (int)known_formats()->len));
  return draw_conversion(rand, &from, &to, (Sides){1, 900, 1, 50});
}

/* The same colours and sites, so that samples only change places. */
static CifPlan *draw_repacking(GRand *rand, GstVideoFormat format, int round) {
  CifFormat from = draw_format(rand, format), to = draw_format(rand, any_format(rand));
  for (int i = 0; i < 50 && (to.family != from.family || to.sub_x != from.sub_x); i++)
    to = draw_format(rand, any_format(rand));
  to.colour = to.family == from.family ? from.colour : to.colour;
  to.cosited_x = from.cosited_x;
  to.cosited_y = from.cosited_y;
  return draw_conversion(rand, &from, &to, (Sides){30, 700, 1, 24});
}

/* Pixels to 4:2:0 have loops of their own on both back ends. */
static CifPlan *draw_subsampling(GRand *rand, GstVideoFormat format, int round) {
  static const char *const pixels[] = {"RGB", "BGR", "BGRx", "xRGB", "ABGR", "AYUV"};
  static const char *const planes[] = {"I420", "YV12", "NV12", "NV21"};
  CifFormat from = draw_format(rand, gst_video_format_from_string(pixels[round % 6]));
  CifFormat to = draw_format(rand, gst_video_format_from_string(planes[round / 6 % 4]));
  return draw_conversion(rand, &from, &to, (Sides){1, 2200, 1, 40});
}

static CifFormat draw_mosaic(GRand *rand) {
  static const char *const patterns[] = {"rggb", "grbg", "gbrg", "bggr"};
  static const char *const depths[] = {"", "", "", "10le", "12le", "12be", "14le", "16le", "16be"};
  g_autofree char *name =
      g_strconcat(patterns[g_rand_int_range(rand, 0, 4)],
                  depths[g_rand_int_range(rand, 0, G_N_ELEMENTS(depths))], NULL);
  CifFormat format;
  g_assert_true(cif_format_from_bayer(&format, name));
  return format;
}

static CifPlan *draw_demosaic(GRand *rand, GstVideoFormat format, int round) {
  CifFormat from = draw_mosaic(rand), to = draw_format(rand, format);
  return draw_conversion(rand, &from, &to, (Sides){1, 900, 1, 70});
}

/* With neither contrast nor saturation, no mix takes green or blue. */
static CifPlan *draw_flat_mosaic(GRand *rand, GstVideoFormat format, int round) {
  CifFormat from = draw_mosaic(rand), to = draw_format(rand, format);
  CifSettings settings = {.ops = CIF_OP_ADJUST, .adjustment = {.brightness = 0.3, .gamma = 1}};
  CifGeometry geometry;
  g_assert_true(cif_geometry_init(&geometry, &settings, &from,
                                  draw_shape(rand, (Sides){1, 900, 1, 70}), &to, NULL));
  return cif_plan_new(&settings, &geometry, false, false);
}

/* The CPU cuts rows this long into strips. */
static CifPlan *draw_wide_conversion(GRand *rand, GstVideoFormat format, int round) {
  CifFormat from = one_in(rand, 10) ? draw_mosaic(rand) : draw_format(rand, any_format(rand));
  CifFormat to = draw_format(rand, format);
  return draw_conversion(rand, &from, &to, (Sides){4000, 13000, 1, 7});
}

static void widen_gamut(GRand *rand, CifFormat *format) {
  static const GstVideoTransferFunction transfers[] = {
      GST_VIDEO_TRANSFER_SMPTE2084, GST_VIDEO_TRANSFER_ARIB_STD_B67, GST_VIDEO_TRANSFER_BT2020_10};
  format->colour.primaries = GST_VIDEO_COLOR_PRIMARIES_BT2020;
  format->colour.transfer = transfers[g_rand_int_range(rand, 0, G_N_ELEMENTS(transfers))];
  format->colour.peak_nits = draw_scale(rand, 100, 20000);
}

static CifPlan *draw_light(GRand *rand, GstVideoFormat format, int round) {
  CifFormat from = draw_format(rand, format), to = draw_format(rand, any_format(rand));
  widen_gamut(rand, &from);
  return draw_conversion(rand, &from, &to, (Sides){1, 900, 1, 70});
}

static CifFormat draw_format_of(GRand *rand, const char *names) {
  g_auto(GStrv) all = g_strsplit(names, " ", 0);
  const char *name = g_intern_string(all[g_rand_int_range(rand, 0, (int)g_strv_length(all))]);
  return draw_format(rand, gst_video_format_from_string(name));
}

/* The GPU has kernels without tiles for some kinds of conversion. They take aligned pictures that
 * fill the frame, which other draws seldom make. */
static CifPlan *draw_aligned(GRand *rand, const CifFormat *from, const CifFormat *to, guint ops,
                             Sides sides) {
  CifShape shape = draw_shape(rand, sides);
  CifSettings settings = {.ops = ops | (g_rand_int(rand) & (CIF_OP_CROP | CIF_OP_REFLECT)),
                          .flip = CIF_FLIP_VERTICAL};
  settings.ops |= one_in(rand, 6) ? CIF_OP_NEGATE : 0;
  settings.crop_left = g_rand_int_range(rand, 0, cif_min(shape.width / 64, 3) + 1) * 32;
  settings.crop_right = g_rand_int_range(rand, 0, cif_min(shape.width / 3, 20) + 1);
  settings.crop_top = g_rand_int_range(rand, 0, cif_min(shape.height / 3, 20) + 1);
  settings.crop_bottom = g_rand_int_range(rand, 0, cif_min(shape.height / 3, 20) + 1);
  settings.white_level = one_in(rand, 3) ? (guint)draw_scale(rand, 1, 1 << from->depth) : 0;
  draw_tones(rand, &settings);
  if (from->family == CIF_FAMILY_RGB && !from->is_mosaic)
    settings.adjustment.gamma = draw_scale(rand, 0.1, 10);
  CifGeometry geometry;
  if (!cif_geometry_init(&geometry, &settings, from, shape, to, NULL))
    return NULL;
  return cif_plan_new(&settings, &geometry, false,
                      cif_ops_keep_rows(&settings, &geometry) && one_in(rand, 4));
}

/* The GPU's kernel for these takes any crop and either flip. */
static CifPlan *draw_upsampling(GRand *rand, GstVideoFormat format, int round) {
  CifFormat from = draw_format_of(rand, "I420 YV12 NV12 NV21");
  CifFormat to = draw_format_of(rand, "RGB BGR BGRx xRGB RGBA");
  return draw_conversion(rand, &from, &to, (Sides){1, 1300, 1, 60});
}

static CifPlan *draw_direct_of(GRand *rand, int round, Sides sides) {
  enum { MOSAIC, MOSAIC_PIXELS, HDR };
  static const struct {
    const char *from, *to;
    int adjusts_one_in;
  } kinds[] = {
      [MOSAIC] = {NULL,
                  "I420 YV12 A420 NV12 P010_10LE I420_12LE NV16 Y42B I422_10LE YUY2 UYVY YVYU v210",
                  8},
      [MOSAIC_PIXELS] = {NULL, "GRAY8 GRAY16_LE GRAY16_BE RGB BGR BGRx ARGB VUYA", 8},
      [HDR] = {"P010_10LE P016_LE I420_10LE I420_12LE",
               "I420 YV12 NV12 NV21 P010_10LE I420_12LE RGB BGR BGRx ARGB VUYA", 8},
      {"YUY2 UYVY YVYU v210", "I420 YV12 NV12 NV21 P010_10LE I420_10LE P016_LE", 4},
      {"GRAY8 I420 YV12 NV12 NV21", "GRAY8 I420 YV12 NV12 NV21", 2},
      {"YUY2 UYVY YVYU", "YUY2 UYVY YVYU", 2},
      {"GRAY16_LE P010_10LE P016_LE I420_10LE I420_12LE",
       "GRAY8 GRAY16_LE I420 NV12 NV21 P010_10LE I420_12LE", 2},
      {"I422_10LE I422_12LE", "Y42B NV16 I422_10LE", 2},
      {"Y444_10LE Y444_16LE GBR_12LE", "Y444 Y444_12LE RGBP GBR_10LE", 2},
      {"I420 YV12 NV12 NV21", "RGB BGR BGRx xRGB", 8},
      {"RGB BGR RGBA BGRx xRGB ABGR", "RGB BGR RGBA BGRx xRGB ABGR", 1},
  };
  int kind = round % (int)G_N_ELEMENTS(kinds);
  CifFormat from = kinds[kind].from ? draw_format_of(rand, kinds[kind].from) : draw_mosaic(rand);
  CifFormat to = draw_format_of(rand, kinds[kind].to);
  if (kind == HDR)
    widen_gamut(rand, &from);
  if (!from.is_mosaic && !one_in(rand, 4)) {
    to.cosited_x = from.cosited_x;
    to.cosited_y = from.cosited_y;
  }
  return draw_aligned(rand, &from, &to,
                      one_in(rand, kinds[kind].adjusts_one_in) ? CIF_OP_ADJUST : 0, sides);
}

static CifPlan *draw_direct(GRand *rand, GstVideoFormat format, int round) {
  return draw_direct_of(rand, round, (Sides){1, 1300, 1, 80});
}

/* Long walks, and a lone frame's portions. */
static CifPlan *draw_large_direct(GRand *rand, GstVideoFormat format, int round) {
  return draw_direct_of(rand, round, (Sides){2100, 2200, 1500, 1550});
}

/* Any ops with any conversion, sometimes tall enough for bands. */
static CifPlan *draw_job(GRand *rand, GstVideoFormat format, int round) {
  CifFormat from = one_in(rand, 10) ? draw_mosaic(rand) : draw_format(rand, format);
  CifFormat to = draw_format(rand, any_format(rand));
  if (one_in(rand, 10))
    widen_gamut(rand, &from);
  guint ops = g_rand_int(rand) & 0xff;
  ops &= g_rand_int(rand);
  return draw_between(rand, &from, &to, ops | (g_rand_int(rand) & CIF_OP_SCALE),
                      one_in(rand, 12) ? (Sides){20, 140, 1000, 3000} : (Sides){1, 400, 1, 150});
}

/* Several tiles each way, streamed stores, and a lone frame's portions on the GPU. */
static CifPlan *draw_large_conversion(GRand *rand, GstVideoFormat format, int round) {
  static const char *const pairs[][2] = {
      {"NV12", "BGRx"}, {"RGB", "P010_10LE"}, {"YUY2", "RGB"}, {"I420", "v210"}};
  const char *const *pair = pairs[round % G_N_ELEMENTS(pairs)];
  CifFormat from = draw_format(rand, gst_video_format_from_string(pair[0]));
  CifFormat to = draw_format(rand, gst_video_format_from_string(pair[1]));
  int width = to.has_padding ? 3300 : 1900; /* enough for any CPU to stream */
  return draw_conversion(rand, &from, &to, (Sides){width, width + 200, 960, 1000});
}

static CifPlan *draw_move(GRand *rand, GstVideoFormat format, int round) {
  return draw_plan(rand, format, 0, small);
}

static CifPlan *draw_blur(GRand *rand, GstVideoFormat format, int round) {
  return draw_plan(rand, format, CIF_OP_BLUR, small);
}

static CifPlan *draw_resize(GRand *rand, GstVideoFormat format, int round) {
  return draw_plan(rand, format, CIF_OP_SCALE, small);
}

static CifPlan *draw_warp(GRand *rand, GstVideoFormat format, int round) {
  return draw_plan(rand, format, CIF_OP_ROTATE, small);
}

static CifPlan *draw_chain(GRand *rand, GstVideoFormat format, int round) {
  return draw_plan(rand, format, g_rand_int(rand) & 0xff, small);
}

static CifPlan *draw_mesh(GRand *rand, GstVideoFormat format, int round) {
  return draw_plan(rand, format, CIF_OP_UNDISTORT * g_rand_int_range(rand, 1, 4),
                   g_rand_boolean(rand) ? small : (Sides){200, 700, 100, 300});
}

static CifPlan *draw_sharpening(GRand *rand, GstVideoFormat format, int round) {
  return draw_plan(rand, format, CIF_OP_SHARPEN, small);
}

static CifPlan *draw_adjustment(GRand *rand, GstVideoFormat format, int round) {
  CifFormat from = one_in(rand, 12) ? draw_mosaic(rand) : draw_format(rand, format);
  CifFormat to =
      from.is_mosaic || g_rand_boolean(rand) ? draw_format(rand, any_format(rand)) : from;
  if (one_in(rand, 12))
    widen_gamut(rand, &from);
  return draw_between(rand, &from, &to, CIF_OP_ADJUST, (Sides){1, 900, 1, 50});
}

/* The CPU has a table for so many bits only if the frame has as many samples as that. */
static CifPlan *draw_deep_gamma(GRand *rand, GstVideoFormat format, int round) {
  CifFormat from = draw_format_of(rand, "GRAY16_LE GRAY16_BE P016_LE");
  CifFormat to = g_rand_boolean(rand) ? draw_format(rand, any_format(rand)) : from;
  CifSettings settings = {.ops = CIF_OP_ADJUST | (g_rand_int(rand) & CIF_OP_NEGATE)};
  draw_tones(rand, &settings);
  settings.adjustment.gamma = draw_scale(rand, 0.1, 10);
  CifGeometry geometry;
  g_assert_true(cif_geometry_init(&geometry, &settings, &from,
                                  draw_shape(rand, (Sides){256, 400, 256, 300}), &to, NULL));
  return cif_plan_new(&settings, &geometry, false, false);
}

static CifPlan *draw_correction(GRand *rand, GstVideoFormat format, int round) {
  CifFormat from = one_in(rand, 10) ? draw_mosaic(rand) : draw_format(rand, format);
  CifFormat to =
      from.is_mosaic || g_rand_boolean(rand) ? draw_format(rand, any_format(rand)) : from;
  return draw_between(rand, &from, &to, g_rand_int(rand) & 0xfff,
                      one_in(rand, 12) ? (Sides){20, 140, 1000, 3000} : (Sides){1, 400, 1, 150});
}

/* Its chains have the most passes side by side. */
static CifPlan *draw_alpha_plane(GRand *rand, GstVideoFormat format, int round) {
  return draw_correction(rand, GST_VIDEO_FORMAT_A420, round);
}

static CifPlan *draw_alpha(GRand *rand, GstVideoFormat format, int round) {
  static const char *const formats[] = {"RGBA", "ARGB", "VUYA",     "AYUV",
                                        "A420", "GBRA", "RGBA64_BE"};
  static const guint ops[] = {CIF_OP_BLUR, CIF_OP_SCALE, CIF_OP_SCALE, CIF_OP_ROTATE};
  return draw_plan(rand, gst_video_format_from_string(formats[round % 7]), ops[round % 4],
                   one_in(rand, 4) ? small : (Sides){60, 500, 40, 200});
}

/* A GPU's blocks then walk down far enough to meet uneven alpha halfway. */
static CifPlan *draw_tall_alpha(GRand *rand, GstVideoFormat format, int round) {
  return draw_plan(rand, round % 2 ? GST_VIDEO_FORMAT_RGBA : GST_VIDEO_FORMAT_ARGB,
                   round % 3 ? CIF_OP_SCALE : CIF_OP_BLUR, (Sides){120, 200, 2500, 4000});
}

static CifPlan *draw_redaction(GRand *rand, GstVideoFormat format, int round) {
  return draw_plan(rand, format, CIF_OP_REDACT, (Sides){30, 900, 30, 500});
}

/* Ratios near 1 have few taps, and wide rows make several tiles of them. */
static CifPlan *draw_short_filter(GRand *rand, GstVideoFormat format, int round) {
  return draw_plan(rand, format, CIF_OP_SCALE, (Sides){600, 3600, 8, 48});
}

/* Tall frames have room for several bands. Packed 4:2:2 has the most passes between them. */
static CifPlan *draw_bands(GRand *rand, GstVideoFormat format, int round) {
  if (one_in(rand, 3))
    format = g_rand_boolean(rand) ? GST_VIDEO_FORMAT_YUY2 : GST_VIDEO_FORMAT_UYVY;
  guint ops = g_rand_int(rand) & (CIF_OP_BLUR | CIF_OP_ROTATE | CIF_OP_SCALE);
  bool is_turned = one_in(rand, 3); /* a wide frame is tall once it is turned */
  return draw_plan(rand, format, ops,
                   is_turned ? (Sides){2000, 8000, 20, 70} : (Sides){20, 140, 2000, 4000});
}

static CifTensorSettings draw_tensor_settings(GRand *rand, CifTensorSource source) {
  CifTensorSettings tensor = {.mean.count = 3, .std.count = 3, .source = source};
  tensor.type = g_rand_int_range(rand, 0, CIF_TYPE_UINT8 + 1);
  tensor.layout = g_rand_int_range(rand, 0, CIF_LAYOUT_NHWC + 1);
  tensor.color = g_rand_int_range(rand, 0, CIF_COLOR_GRAY + 1);
  for (int i = 0; i < 3; i++) {
    tensor.mean.at[i] = tensor.type == CIF_TYPE_UINT8 ? 0 : g_rand_double(rand);
    tensor.std.at[i] = tensor.type == CIF_TYPE_UINT8 ? 1 : draw_scale(rand, 0.01, 10);
  }
  return tensor;
}

static CifPlan *draw_tensor_of(GRand *rand, GstVideoFormat format, CifTensorSource source,
                               Sides frame, Sides item) {
  CifFormat from = one_in(rand, 10) ? draw_mosaic(rand) : draw_format(rand, format);
  if (one_in(rand, 10))
    widen_gamut(rand, &from);
  GstVideoInfo video = draw_video(rand, GST_VIDEO_FORMAT_GRAY8, frame);
  CifSettings settings = draw_settings(rand, &video, 0);
  settings.tensor = draw_tensor_settings(rand, source);
  settings.post_stats = FALSE;
  settings.add_borders = g_rand_boolean(rand);
  if (one_in(rand, 4))
    draw_view(rand, &settings);
  cif_tensor_complete_settings(&settings);
  CifFormat to = cif_tensor_format(&settings.tensor, &from);
  CifGeometry geometry;
  g_assert_true(
      cif_geometry_init(&geometry, &settings, &from, cif_shape_from_video(&video), &to, NULL));
  bool is_frame = source == CIF_SOURCE_FRAME;
  CifShape size = is_frame && one_in(rand, 5) ? geometry.output : draw_shape(rand, item);
  g_assert_true(cif_geometry_scale_to(&geometry, &settings, size, NULL));
  return cif_plan_new_tensor(&settings, &geometry, is_frame ? 1 : (guint)draw_scale(rand, 1, 9),
                             one_in(rand, 4));
}

/* Sometimes large enough for bands. */
static CifPlan *draw_tensor(GRand *rand, GstVideoFormat format, int round) {
  Sides sides = one_in(rand, 16) ? (Sides){100, 300, 700, 1500} : (Sides){1, 600, 1, 150};
  return draw_tensor_of(rand, format, CIF_SOURCE_FRAME, sides, sides);
}

static CifPlan *draw_items(GRand *rand, GstVideoFormat format, int round) {
  return draw_tensor_of(rand, format, CIF_SOURCE_REGIONS, (Sides){1, 500, 1, 300},
                        (Sides){1, 100, 1, 100});
}

static CifPlan *draw_measure(GRand *rand, GstVideoFormat format, int round) {
  GstVideoInfo video = draw_video(rand, format, small);
  CifFormat planes = cif_format_from_video(&video);
  return cif_plan_new_measure(&planes, video.width, video.height);
}

static CifPlan *draw_mandelbrot(GRand *rand, GstVideoFormat format, int round) {
  static const GstVideoFormat formats[] = {GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_NV12,
                                           GST_VIDEO_FORMAT_RGBA};
  GstVideoInfo video = draw_video(rand, formats[round % G_N_ELEMENTS(formats)], small);
  CifFormat planes = cif_format_from_video(&video);
  CifMandelbrotSettings settings = {.center_x = -0.743643887, .center_y = 0.131825904};
  settings.span = one_in(rand, 8) ? draw_scale(rand, 1, 1e300) : draw_scale(rand, 1e-6, 10);
  settings.max_iterations = (int)draw_scale(rand, 1, 1000);
  settings.smooth = g_rand_boolean(rand);
  return cif_plan_new_mandelbrot(&settings, &planes, video.width, video.height, NULL);
}

/* Sizes that random draws do not reach: the limits, several tiles each way, streamed stores. */
static const struct {
  const char *format; /* NULL for any */
  int width, height, to_width, to_height;
  CifSettings settings;
} extremes[] = {
    {NULL, 32768, 3, 1, 1, {.ops = CIF_OP_SCALE, .interpolation = CIF_INTERPOLATION_LANCZOS}},
    {NULL, 3, 32768, 1, 1, {.ops = CIF_OP_SCALE, .interpolation = CIF_INTERPOLATION_LINEAR}},
    {NULL, 1, 1, 32768, 2, {.ops = CIF_OP_SCALE, .interpolation = CIF_INTERPOLATION_CUBIC}},
    {NULL, 2, 2, 2, 32768, {.ops = CIF_OP_SCALE, .interpolation = CIF_INTERPOLATION_LANCZOS}},
    {NULL, 2000, 1500, 7, 5, {.ops = CIF_OP_SCALE}},
    {NULL,
     1300,
     900,
     1900,
     1100,
     {.ops = CIF_OP_SCALE | CIF_OP_REFLECT,
      .flip = CIF_FLIP_BOTH,
      .interpolation = CIF_INTERPOLATION_LINEAR}},
    {NULL, 5, 5, 0, 0, {.ops = CIF_OP_BLUR, .sigma = 100}},
    {NULL, 900, 40, 0, 0, {.ops = CIF_OP_BLUR, .sigma = 100}},
    {NULL, 32768, 5, 0, 0, {.ops = CIF_OP_BLUR | CIF_OP_REFLECT, .sigma = 1, .post_stats = TRUE}},
    {NULL,
     32768,
     9,
     0,
     0,
     {.ops = CIF_OP_ROTATE, .angle = 0.01, .interpolation = CIF_INTERPOLATION_CUBIC}},
    {NULL, 9, 32768, 0, 0, {.ops = CIF_OP_ROTATE, .angle = 90}},
    {NULL, 32768, 9, 0, 0, {.ops = CIF_OP_REDACT}},
    {NULL, 9, 32768, 0, 0, {.ops = CIF_OP_REDACT}},
    {NULL, 32768, 9, 0, 0, {.ops = CIF_OP_REDACT, .redact_style = CIF_REDACT_BLUR}},
    {NULL, 9, 32768, 0, 0, {.ops = CIF_OP_REDACT, .redact_style = CIF_REDACT_BLUR}},
    {"RGBA", 2048, 1540, 0, 0, {.ops = CIF_OP_ROTATE, .angle = 180}},
    {"RGB", 2100, 2000, 0, 0, {.ops = CIF_OP_NEGATE | CIF_OP_REFLECT}},
    {"RGBA", 1540, 2064, 0, 0, {.ops = CIF_OP_ROTATE, .angle = 270}},
    {"BGRA",
     1300,
     1010,
     0,
     0,
     {.ops = CIF_OP_BLUR | CIF_OP_REFLECT, .flip = CIF_FLIP_VERTICAL, .sigma = 1}},
    {"ARGB",
     330,
     260,
     1320,
     1040,
     {.ops = CIF_OP_SCALE, .interpolation = CIF_INTERPOLATION_LINEAR}},
    {"RGBA", 330, 260, 660, 520, {.ops = CIF_OP_SCALE, .interpolation = CIF_INTERPOLATION_LINEAR}},
    {"RGB", 1500, 1010, 0, 0, {.ops = CIF_OP_SHARPEN, .sharpen_amount = 2, .sharpen_sigma = 1}},
    {"UYVY", 3001, 2100, 0, 0, {.ops = CIF_OP_TRANSLATE, .offset_x = 3, .offset_y = -40}},
    {"NV12", 1926, 60, 321, 10, {.ops = CIF_OP_SCALE, .interpolation = CIF_INTERPOLATION_LINEAR}},
    {"GRAY8",
     700,
     100,
     0,
     0,
     {.ops = CIF_OP_ROTATE, .angle = 3.5, .interpolation = CIF_INTERPOLATION_LINEAR}},
    {"YUY2", 3300, 150, 0, 0, {.ops = CIF_OP_ROTATE, .angle = 90}},
    {"GRAY8", 40, 30, 4160, 3120, {.ops = CIF_OP_SCALE, .interpolation = CIF_INTERPOLATION_LINEAR}},
    {"GRAY16_BE",
     40,
     30,
     2944,
     2208,
     {.ops = CIF_OP_SCALE, .interpolation = CIF_INTERPOLATION_CUBIC}},
    /* One block takes nearly all of Turing's shared memory. */
    {"GRAY8", 1920, 40, 126, 40, {.ops = CIF_OP_SCALE, .interpolation = CIF_INTERPOLATION_LINEAR}},
};

static CifPlan *draw_extreme(GRand *rand, GstVideoFormat format, int round) {
  int i = round % (int)G_N_ELEMENTS(extremes);
  format = extremes[i].format ? gst_video_format_from_string(extremes[i].format) : any_format(rand);
  GstVideoInfo video = video_of(format, extremes[i].width, extremes[i].height);
  const CifSettings *settings = &extremes[i].settings;
  CifShape output = {extremes[i].to_width, extremes[i].to_height, 1, 1};
  CifGeometry geometry;
  CifFormat both = cif_format_from_video(&video);
  g_assert_true(
      cif_geometry_init(&geometry, settings, &both, cif_shape_from_video(&video), &both, NULL));
  g_assert_true(!output.width || cif_geometry_scale_to(&geometry, settings, output, NULL));
  return cif_plan_new(settings, &geometry, settings->ops & CIF_OP_REDACT, false);
}

static void add_item_boxes(GArray *boxes, GRand *rand, const CifPlan *plan) {
  const CifPass *pass = cif_plan_items(plan);
  CifShape frame = pass->tensor.rule->upright.input;
  while (boxes->len <
         plan->output.planes[0].row_bytes / cif_tensor_item_bytes(pass->tensor.values)) {
    CifRect box = {0, 0, frame.width, frame.height};
    if (!one_in(rand, 4)) {
      box.x = g_rand_int_range(rand, 0, frame.width);
      box.y = g_rand_int_range(rand, 0, frame.height);
      box.width = g_rand_int_range(rand, 1, frame.width - box.x + 1);
      box.height = g_rand_int_range(rand, 1, frame.height - box.y + 1);
    }
    g_array_append_val(boxes, box);
  }
}

GArray *case_boxes(GRand *rand, const CifPlan *plan) {
  GArray *boxes = g_array_new(FALSE, FALSE, sizeof(CifRect));
  if (cif_plan_items(plan))
    add_item_boxes(boxes, rand, plan);
  int n_passes = 0;
  const CifPass *pass = cif_plan_redaction(plan, &n_passes);
  if (!pass)
    return boxes;
  int width = pass->redact.x.frame_pixels, height = pass->redact.y.frame_pixels;
  int count = (int)draw_scale(rand, 1, one_in(rand, 5) ? 3000 : 6);
  /* The more there are, the smaller: together they cover the frame a few times at most. */
  double share = MIN(3 / sqrt(count), 1);
  for (int i = 0; i < count; i++) {
    CifRect box = {0, 0, width, height};
    if (i > 0 || !one_in(rand, 4)) {
      box.x = g_rand_int_range(rand, -4, width + 2);
      box.y = g_rand_int_range(rand, -4, height + 2);
      box.width = g_rand_int_range(rand, 1, (int)(share * width) + 2);
      box.height = g_rand_int_range(rand, 1, (int)(share * height) + 2);
    }
    g_array_append_val(boxes, box);
  }
  return boxes;
}

const CaseKind case_kinds[] = {
    {"move", 920, draw_move},
    {"blur", 460, draw_blur},
    {"scale", 920, draw_resize},
    {"rotate", 690, draw_warp},
    {"chain", 460, draw_chain},
    {"mesh", 384, draw_mesh},
    {"sharpen", 384, draw_sharpening},
    {"adjust", 1440, draw_adjustment},
    {"deep-gamma", 12, draw_deep_gamma},
    {"correction", 384, draw_correction},
    {"alpha", 336, draw_alpha},
    {"tall-alpha", 48, draw_tall_alpha},
    {"redact", 576, draw_redaction},
    {"alpha-plane", 200, draw_alpha_plane},
    {"short-filter", 115, draw_short_filter},
    {"bands", 138, draw_bands},
    {"pairs", 48 * 48, draw_pair},
    {"repacking", 960, draw_repacking},
    {"subsampling", 960, draw_subsampling},
    {"upsampling", 480, draw_upsampling},
    {"wide-conversion", 144, draw_wide_conversion},
    {"demosaic", 288, draw_demosaic},
    {"flat-mosaic", 48, draw_flat_mosaic},
    {"light", 192, draw_light},
    {"direct", 3300, draw_direct},
    {"large-direct", 11, draw_large_direct},
    {"job", 960, draw_job},
    {"large-conversion", 4, draw_large_conversion},
    {"tensor", 480, draw_tensor},
    {"items", 384, draw_items},
    {"measure", 115, draw_measure},
    {"mandelbrot", 60, draw_mandelbrot},
    {"extreme", G_N_ELEMENTS(extremes), draw_extreme},
    {0},
};
