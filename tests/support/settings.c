#include "tests/support/settings.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/runner.h"

const char *const op_names[] = {"redact",    "crop",        "negate", "blur",
                                "reflect",   "rotate",      "scale",  "translate",
                                "undistort", "perspective", "adjust", "sharpen"};
const char *const direction_names[] = {"identity", "90r",  "180",   "90l",
                                       "horiz",    "vert", "ul-lr", "ur-ll"};
const char *const kernel_names[] = {"nearest", "linear", "cubic", "lanczos"};

static const Move direction_moves[] = {{0, 0, 0}, {1, 1, 0}, {0, 1, 1}, {1, 0, 1},
                                       {0, 1, 0}, {0, 0, 1}, {1, 0, 0}, {1, 1, 1}};
static const char *const flip_names[] = {"horizontal", "vertical", "both"};
static const Move flip_moves[] = {{0, 1, 0}, {0, 0, 1}, {0, 1, 1}};
static const char *const canvas_names[] = {"auto", "keep", "expand"};

/* The value in the last word "name=value". */
static const char *text_of(GStrv words, const char *name, const char *fallback) {
  gsize length = strlen(name);
  for (; *words; words++)
    if (strncmp(*words, name, length) == 0 && (*words)[length] == '=')
      fallback = *words + length + 1;
  return fallback;
}

static double number_of(GStrv words, const char *name, const char *fallback) {
  return g_ascii_strtod(text_of(words, name, fallback), NULL);
}

static int index_in(const char *const *names, int n_names, const char *name) {
  for (int i = 0; i < n_names; i++)
    if (strcmp(names[i], name) == 0)
      return i;
  test_fail("the reference does not know \"%s\"", name);
}

#define CHOICE_OF(words, name, fallback, names)                                                    \
  index_in(names, G_N_ELEMENTS(names), text_of(words, name, fallback))

static void parse_regions(Settings *settings, const char *text) {
  int numbers[4], n = 0;
  while ((text = strpbrk(text, "-0123456789"))) {
    char *end;
    numbers[n++] = strtol(text, &end, 10);
    text = end;
    if (n == 4) {
      g_assert_cmpint(settings->n_regions, <, G_N_ELEMENTS(settings->regions));
      settings->regions[settings->n_regions++] =
          (Box){numbers[0], numbers[1], numbers[2], numbers[3]};
      n = 0;
    }
  }
}

static void parse_numbers(const char *text, double *numbers) {
  for (char *end; (text = strpbrk(text, "-0123456789")); text = end)
    *numbers++ = g_ascii_strtod(text, &end);
}

static void parse_corrections(Settings *s, GStrv words) {
  double corners[8] = {0};
  parse_numbers(text_of(words, "camera-matrix", ""), s->camera);
  parse_numbers(text_of(words, "distortion", ""), s->distortion);
  parse_numbers(text_of(words, "corners", ""), corners);
  memcpy(s->corners, corners, sizeof corners);
  s->is_fisheye = strcmp(text_of(words, "lens-model", "pinhole"), "fisheye") == 0;
  s->undistort_zoom = number_of(words, "undistort-zoom", "1");
  s->brightness = number_of(words, "brightness", "0");
  s->contrast = number_of(words, "contrast", "1");
  s->saturation = number_of(words, "saturation", "1");
  s->hue = number_of(words, "hue", "0");
  s->gamma = number_of(words, "gamma", "1");
  s->sharpen_amount = number_of(words, "sharpen-amount", "1");
  s->sharpen_sigma = number_of(words, "sharpen-sigma", "1");
}

static void parse_properties(Settings *s, GStrv words) {
  for (guint i = 0; i < G_N_ELEMENTS(op_names); i++)
    if (strstr(text_of(words, "op", "none"), op_names[i]))
      s->ops |= 1 << i;
  parse_corrections(s, words);
  parse_regions(s, text_of(words, "regions", ""));
  s->blurs_regions = strcmp(text_of(words, "redact-style", "fill"), "blur") == 0;
  s->crop_left = number_of(words, "crop-left", "0");
  s->crop_right = number_of(words, "crop-right", "0");
  s->crop_top = number_of(words, "crop-top", "0");
  s->crop_bottom = number_of(words, "crop-bottom", "0");
  s->sigma = number_of(words, "sigma", "2");
  s->direction = direction_moves[CHOICE_OF(words, "video-direction", "identity", direction_names)];
  s->flip = flip_moves[CHOICE_OF(words, "flip", "horizontal", flip_names)];
  s->angle = number_of(words, "angle", "90");
  s->canvas = CHOICE_OF(words, "canvas", "auto", canvas_names);
  s->scale_factor = number_of(words, "scale-factor", "0");
  s->add_borders = strcmp(text_of(words, "add-borders", "true"), "true") == 0;
  s->crop_to_fit = strcmp(text_of(words, "crop-to-fit", "false"), "true") == 0;
  s->zoom = number_of(words, "zoom", "1");
  s->center_x = number_of(words, "center-x", "0.5");
  s->center_y = number_of(words, "center-y", "0.5");
  s->kernel = CHOICE_OF(words, "interpolation", "linear", kernel_names);
  s->offset_x = number_of(words, "offset-x", "0");
  s->offset_y = number_of(words, "offset-y", "0");
  s->fill_color = number_of(words, "fill-color", "0xff000000");
}

Siting siting_of(const GstStructure *caps) {
  int height = 0;
  gst_structure_get_int(caps, "height", &height);
  const char *name = gst_structure_get_string(caps, "chroma-site");
  GstVideoChromaSite site = name           ? gst_video_chroma_site_from_string(name)
                            : height > 576 ? GST_VIDEO_CHROMA_SITE_MPEG2
                                           : GST_VIDEO_CHROMA_SITE_JPEG;
  return (Siting){(site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0,
                  (site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0};
}

static double peak_nits_of(const GstCaps *caps, GstVideoTransferFunction transfer) {
  GstVideoContentLightLevel light;
  GstVideoMasteringDisplayInfo display;
  if (transfer != GST_VIDEO_TRANSFER_SMPTE2084)
    return 1000;
  if (gst_video_content_light_level_from_caps(&light, caps) && light.max_content_light_level)
    return light.max_content_light_level;
  if (gst_video_mastering_display_info_from_caps(&display, caps) &&
      display.max_display_mastering_luminance)
    return display.max_display_mastering_luminance / 10000.0;
  return 1000;
}

static void parse_input(Settings *s, const GstCaps *caps) {
  const GstStructure *fields = gst_caps_get_structure(caps, 0);
  s->in.format = format_named(gst_structure_get_string(fields, "format"));
  s->in.siting = siting_of(fields);
  s->par_n = s->par_d = 1;
  gst_structure_get_fraction(fields, "pixel-aspect-ratio", &s->par_n, &s->par_d);
  if (s->in.format->family == FAMILY_BAYER)
    return;
  GstVideoInfo info;
  g_assert_true(gst_video_info_from_caps(&info, caps));
  s->is_interlaced = info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  s->in.colorimetry = info.colorimetry;
  s->in.peak_nits = peak_nits_of(caps, info.colorimetry.transfer);
}

static void parse_downstream(Settings *s, const char *fields) {
  g_autofree char *text = g_strconcat("fields", *fields ? "," : "", fields, NULL);
  g_autoptr(GstStructure) structure = gst_structure_new_from_string(text);
  g_assert_nonnull(structure);
  gst_structure_get_int(structure, "width", &s->out_width);
  gst_structure_get_int(structure, "height", &s->out_height);
  gst_structure_get_fraction(structure, "pixel-aspect-ratio", &s->out_par_n, &s->out_par_d);

  s->out = s->in;
  const char *format = gst_structure_get_string(structure, "format");
  if (format)
    s->out.format = format_named(format);
  if (gst_structure_has_field(structure, "chroma-site"))
    s->out.siting = siting_of(structure);
  const char *colorimetry = gst_structure_get_string(structure, "colorimetry");
  if (colorimetry)
    g_assert_true(gst_video_colorimetry_from_string(&s->out.colorimetry, colorimetry));
  else if (s->out.format->family != s->in.format->family)
    test_fail("the reference needs the colorimetry of the %s output", s->out.format->name);
}

static void parse_levels(Settings *s, GStrv words) {
  const Format *from = s->in.format, *to = s->out.format;
  gboolean stays_gray = from->family == FAMILY_GRAY && codes_are_equal(&s->in, &s->out);
  s->maps_levels = from->family == FAMILY_BAYER || (from->family == FAMILY_GRAY && !stays_gray);
  int white = number_of(words, "white-level", "0"), black = number_of(words, "black-level", "0");
  if (white == 0 || white > format_max(from) || !(s->maps_levels || stays_gray))
    white = format_max(from);
  if (!s->maps_levels)
    black = 0;
  gboolean swaps = s->maps_levels && s->ops & OP_NEGATE;
  s->in.black = swaps ? white : black;
  s->in.white = swaps ? black : white;
  s->out.white = stays_gray ? white : format_max(to);
}

Settings settings_parse(const GstCaps *input, const char *properties, const char *downstream) {
  g_auto(GStrv) words = g_strsplit(properties, " ", -1);
  Settings settings = {0};
  parse_properties(&settings, words);
  parse_input(&settings, input);
  parse_downstream(&settings, downstream ? downstream : "");
  parse_levels(&settings, words);
  return settings;
}
