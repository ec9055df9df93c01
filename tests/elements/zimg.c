/* The colours, held against zimg through FFmpeg's zscale. */
#include <glib/gstdio.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/job.h"
#include "tests/support/runner.h"

/* zimg mirrors a picture at its edges, where the filter drops taps. */
enum { WIDTH = 128, HEIGHT = 64, EDGE = 1 };
enum { NOMINAL_NITS = 100 }; /* what 1 means in its linear light */

/* A planar format by both its names, in GStreamer's range:matrix:transfer:primaries. */
typedef struct {
  const char *format, *ffmpeg_format, *colorimetry, *site;
} Side;

static GBytes *ffmpeg(const char *arguments) {
  g_autofree char *path = NULL;
  close(g_file_open_tmp("cudaimgfilter-XXXXXX", &path, NULL));
  g_autofree char *quoted = g_shell_quote(path);
  g_autofree char *command =
      g_strdup_printf("ffmpeg -nostdin -y -v error %s %s", arguments, quoted);
  int status;
  char *data = NULL;
  gsize size = 0;
  gboolean ran = g_spawn_command_line_sync(command, NULL, NULL, &status, NULL) && status == 0 &&
                 g_file_get_contents(path, &data, &size, NULL);
  g_remove(path);
  if (!ran)
    test_fail("this failed: %s", command);
  return g_bytes_new_take(data, size);
}

static gboolean find_zscale(void) {
  g_autofree char *filters = NULL;
  gboolean found =
      g_spawn_command_line_sync("ffmpeg -v error -filters", &filters, NULL, NULL, NULL) &&
      strstr(filters, " zscale ");
  if (!found)
    test_skip("no ffmpeg with zscale");
  return found;
}

/* `suffix` is "in" for the input's options. */
static char *zscale_options(const Side *side, const char *suffix) {
  GstVideoColorimetry colorimetry;
  g_assert_true(gst_video_colorimetry_from_string(&colorimetry, side->colorimetry));
  const char *site = g_strcmp0(side->site, "mpeg2") == 0     ? "left"
                     : g_strcmp0(side->site, "cosited") == 0 ? "topleft"
                                                             : "center";
  return g_strdup_printf("range%s=%s:matrix%s=%u:transfer%s=%u:primaries%s=%u:chromal%s=%s", suffix,
                         colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255 ? "full" : "limited",
                         suffix, gst_video_color_matrix_to_iso(colorimetry.matrix), suffix,
                         gst_video_transfer_function_to_iso(colorimetry.transfer), suffix,
                         gst_video_color_primaries_to_iso(colorimetry.primaries), suffix, site);
}

/* At this size, neither program pads rows or planes. */
static GBytes *zscale(const Image *input, const Side *from, const Side *to) {
  g_autofree char *path = NULL;
  close(g_file_open_tmp("cudaimgfilter-XXXXXX", &path, NULL));
  g_autoptr(GstBuffer) buffer = image_to_buffer(input);
  g_autofree gpointer data = NULL;
  gsize size;
  gst_buffer_extract_dup(buffer, 0, gst_buffer_get_size(buffer), &data, &size);
  g_assert_true(g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));

  g_autofree char *quoted = g_shell_quote(path);
  g_autofree char *in = zscale_options(from, "in");
  g_autofree char *out = zscale_options(to, "");
  g_autofree char *arguments = g_strdup_printf(
      "-filter_threads 1 -f rawvideo -pix_fmt %s -s %dx%d -i %s "
      "-vf zscale=%s:%s:filter=bilinear:dither=none:agamma=0:npl=%d,format=%s -f rawvideo",
      from->ffmpeg_format, WIDTH, HEIGHT, quoted, in, out, NOMINAL_NITS, to->ffmpeg_format);
  GBytes *output = ffmpeg(arguments);
  g_remove(path);
  return output;
}

static char *caps_fields(const Side *side) {
  return g_strconcat("colorimetry=(string)", side->colorimetry, side->site ? ",chroma-site=" : NULL,
                     side->site, NULL);
}

static void allow_error(Image *expected, int error) {
  for (int c = 0; c < expected->format->n_channels; c++) {
    Channel *channel = &expected->channels[c];
    gboolean has_edge = channel->width < WIDTH;
    for (int y = 0; y < channel->height; y++)
      for (int x = 0; x < channel->width; x++) {
        int inset = MIN(MIN(x, channel->width - 1 - x), MIN(y, channel->height - 1 - y));
        SLACK(channel, x, y) = has_edge && inset < EDGE ? G_MAXUINT16 : error;
      }
  }
}

static Image *filter(const Image *input, const Side *from, const Side *to) {
  g_autofree char *fields = caps_fields(from);
  g_autofree char *downstream = caps_fields(to);
  return job_check_image(CONVERSION(from->format, to->format, WIDTH, HEIGHT, "", .fields = fields,
                                    .downstream = downstream),
                         input);
}

static void compare(const Side *from, const Side *to, Pattern pattern, double outlier_share) {
  g_autoptr(Image) input = image_new_pattern(from->format, WIDTH, HEIGHT, pattern, 1);
  g_autoptr(Image) got = filter(input, from, to);
  g_autoptr(GBytes) bytes = zscale(input, from, to);
  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped_bytes(bytes);
  g_autoptr(GstCaps) caps = image_caps(got, NULL);
  g_autoptr(GstSample) sample = gst_sample_new(buffer, caps, NULL, NULL);
  g_autoptr(Image) expected = image_from_sample(sample);
  allow_error(expected, step_error(got->format));
  expected->outlier_share = outlier_share;
  assert_image_matches(got, expected);
}

static void compare_both_ways(const Side *a, const Side *b, Pattern pattern) {
  compare(a, b, pattern, 0);
  compare(b, a, pattern, 0);
}

static const Side rgb = {"GBR", "gbrp", "1:1:5:1", NULL};
static const Side deep_rgb = {"GBR_12LE", "gbrp12le", "1:1:5:1", NULL};

CPU_TEST(matrices_ranges_and_depths_are_zimgs) {
  static const Side sides[] = {
      {"Y444", "yuv444p", "2:4:5:1", NULL},          {"Y444", "yuv444p", "1:3:5:1", NULL},
      {"Y444_10LE", "yuv444p10le", "2:3:5:1", NULL}, {"Y444_10LE", "yuv444p10le", "1:5:5:1", NULL},
      {"Y444_12LE", "yuv444p12le", "2:5:5:1", NULL}, {"Y444_12LE", "yuv444p12le", "1:6:5:1", NULL},
      {"Y444_16LE", "yuv444p16le", "2:6:5:1", NULL}, {"Y444_16LE", "yuv444p16le", "1:4:5:1", NULL},
  };
  if (!find_zscale())
    return;
  for (guint i = 0; i < G_N_ELEMENTS(sides); i++) {
    compare_both_ways(&sides[i], i % 4 < 2 ? &rgb : &deep_rgb, PATTERN_NOISE);
    compare(&sides[i], &sides[(i + 3) % G_N_ELEMENTS(sides)], PATTERN_NOISE, 0);
  }
}

CPU_TEST(chroma_sites_are_zimgs) {
  static const Side sides[] = {
      {"I420", "yuv420p", "2:3:5:1", "jpeg"},
      {"I420", "yuv420p", "2:3:5:1", "mpeg2"},
      {"I420_10LE", "yuv420p10le", "2:3:5:1", "cosited"},
      {"Y42B", "yuv422p", "2:3:5:1", "mpeg2"},
  };
  if (!find_zscale())
    return;
  for (guint i = 0; i < G_N_ELEMENTS(sides); i++) {
    compare_both_ways(&sides[i], &rgb, PATTERN_NOISE);
    compare(&sides[i], &sides[(i + 1) % G_N_ELEMENTS(sides)], PATTERN_NOISE, 0);
  }
}

CPU_TEST(primaries_are_zimgs) {
  static const Side wide_rgb = {"GBR", "gbrp", "1:1:5:7", NULL};
  static const Side srgb = {"GBR", "gbrp", "1:1:7:1", NULL};
  static const Side wide_yuv = {"I420_10LE", "yuv420p10le", "2:6:13:7", "mpeg2"};
  if (!find_zscale())
    return;
  compare(&wide_rgb, &rgb, PATTERN_NOISE, 0.001);
  compare(&rgb, &wide_rgb, PATTERN_NOISE, 0.001);
  compare(&wide_rgb, &srgb, PATTERN_NOISE, 0.001);
  compare(&wide_yuv, &rgb, PATTERN_MUTED, 0.001);
}

/* zimg has no tone curve, so it makes linear light in BT.2020's primaries. */
static Image *tone_map_zimgs_light(const Image *input, const Side *from) {
  static const Side linear = {NULL, "gbrpf32le", "1:1:1:7", NULL};
  static const int planes[] = {2, 0, 1};
  g_autoptr(GBytes) bytes = zscale(input, from, &linear);
  g_assert_cmpuint(g_bytes_get_size(bytes), ==, sizeof(float[3][HEIGHT][WIDTH]));
  const float(*light)[HEIGHT][WIDTH] = g_bytes_get_data(bytes, NULL);
  Image *sdr = image_new(format_named(rgb.format), WIDTH, HEIGHT);
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++) {
      double colour[3];
      for (int c = 0; c < 3; c++)
        colour[c] = NOMINAL_NITS * (double)light[planes[c]][y][x];
      tone_map(colour, 1000);
      narrow_primaries(colour);
      encode_light(colour, GST_VIDEO_TRANSFER_BT709);
      for (int c = 0; c < 3; c++)
        SAMPLE(&sdr->channels[c], x, y) = round(255 * colour[c]);
    }
  return sdr;
}

CPU_TEST(hdr_light_is_zimgs) {
  static const struct {
    Side side;
    Pattern pattern;
  } inputs[] = {
      {{"GBR_10LE", "gbrp10le", "1:1:14:7", NULL}, PATTERN_NOISE},
      {{"GBR_10LE", "gbrp10le", "1:1:15:7", NULL}, PATTERN_NOISE},
      {{"I420_10LE", "yuv420p10le", "2:6:14:7", "cosited"}, PATTERN_MUTED},
      {{"I420_10LE", "yuv420p10le", "2:6:15:7", "mpeg2"}, PATTERN_MUTED},
  };
  if (!find_zscale())
    return;
  FOR_EACH (one, inputs) {
    g_autoptr(Image) input = image_new_pattern(one->side.format, WIDTH, HEIGHT, one->pattern, 1);
    g_autoptr(Image) got = filter(input, &one->side, &rgb);
    g_autoptr(Image) expected = tone_map_zimgs_light(input, &one->side);
    allow_error(expected, 2);
    expected->outlier_share = 0.001;
    assert_image_matches(got, expected);
  }
}
