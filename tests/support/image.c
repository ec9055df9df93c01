#include "tests/support/image.h"

#include <math.h>
#include <string.h>

#include "tests/support/runner.h"
#include "tests/support/storage.h"

static gsize channel_size(const Channel *channel) {
  return (gsize)channel->width * channel->height;
}

void channel_reset(Channel *channel, int width, int height) {
  g_free(channel->samples);
  g_free(channel->slack);
  channel->width = width;
  channel->height = height;
  channel->samples = g_new0(guint16, channel_size(channel));
  channel->slack = g_new0(guint16, channel_size(channel));
}

void image_set_siting(Image *image, Siting siting) {
  image->siting = siting;
  for (int c = 0; c < image->format->n_channels; c++) {
    int sub_x = format_sub_x(image->format, c), sub_y = format_sub_y(image->format, c);
    image->channels[c].across = (Grid){sub_x, siting.cosited_x ? 0.5 : sub_x / 2.0};
    image->channels[c].down = (Grid){sub_y, siting.cosited_y ? 0.5 : sub_y / 2.0};
  }
}

Image *image_new(const Format *format, int width, int height) {
  Image *image = g_new(Image, 1);
  *image = (Image){.format = format, .width = width, .height = height, .par_n = 1, .par_d = 1};
  for (int c = 0; c < format->n_channels; c++)
    channel_reset(&image->channels[c], divide_up(width, format_sub_x(format, c)),
                  divide_up(height, format_sub_y(format, c)));
  image_set_siting(image, (Siting){0});
  return image;
}

Image *image_new_flat(const Format *format, int width, int height, const int *values) {
  Image *image = image_new(format, width, height);
  for (int c = 0; c < format->n_channels; c++)
    image_fill_channel(image, c, values[c]);
  return image;
}

static guint32 scramble(guint32 seed, int channel, int x, int y) {
  guint64 bits = ((guint64)y << 34 | (guint64)x << 2 | channel) + seed * 0x9e3779b97f4a7c15u + 1;
  for (int round = 0; round < 2; round++)
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93u;
  return bits >> 32;
}

static guint32 pattern_bits(Pattern pattern, guint32 seed, int channel, int x, int y) {
  switch (pattern) {
  case PATTERN_EXTREMES:
    return scramble(seed, channel, x, y) & 1 ? G_MAXUINT32 : 0;
  case PATTERN_BLOCKS:
    return scramble(seed, channel, x / 13, y / 11);
  case PATTERN_FLAT:
    return scramble(seed, channel, 0, 0);
  default:
    return scramble(seed, channel, x, y);
  }
}

/* From -1 to 1. */
static double wave(guint32 seed, int channel, int x, int y) {
  double phase = scramble(seed, channel, 0, 0) % 628 / 100.0;
  return sin(phase + x / (17.0 + 3 * channel) + y / (23.0 - 2 * channel));
}

static int pattern_sample(const Format *format, Pattern pattern, guint32 seed, int c, int x,
                          int y) {
  int max = format_channel_max(format, c);
  if (pattern != PATTERN_MUTED && pattern != PATTERN_SMOOTH)
    return pattern_bits(pattern, seed, c, x, y) & max;
  gboolean is_chroma = format->family == FAMILY_YUV && (c == 1 || c == 2);
  if (pattern == PATTERN_MUTED) {
    /* Weighting by a faint alpha would magnify the overshoot. */
    double middle = c == ALPHA ? 0.75 : 0.5, swing = c == ALPHA ? 0.25 : is_chroma ? 0.06 : 0.12;
    return round(max * (middle + swing * (scramble(seed, c, x, y) / (G_MAXUINT32 / 2.0) - 1)));
  }
  /* Little colour, since in PQ a little more is beyond BT.709. */
  double tint = 0.02 * wave(seed, c, x * format_sub_x(format, c), y * format_sub_y(format, c));
  return round(max * (0.5 + tint + (is_chroma ? 0 : 0.1 * wave(seed + 1, 0, x, y))));
}

Image *image_new_pattern(const char *format, int width, int height, Pattern pattern, guint32 seed) {
  Image *image = image_new(format_named(format), width, height);
  for (int c = 0; c < image->format->n_channels; c++) {
    Channel *channel = &image->channels[c];
    for (int y = 0; y < channel->height; y++)
      for (int x = 0; x < channel->width; x++)
        SAMPLE(channel, x, y) = pattern_sample(image->format, pattern, seed, c, x, y);
  }
  return image;
}

Image *image_new_noise(const char *format, int width, int height, guint32 seed) {
  return image_new_pattern(format, width, height, PATTERN_NOISE, seed);
}

Image *image_copy(const Image *image) {
  Image *copy = g_memdup2(image, sizeof *image);
  for (int c = 0; c < image->format->n_channels; c++) {
    const Channel *channel = &image->channels[c];
    gsize bytes = channel_size(channel) * sizeof(guint16);
    copy->channels[c].samples = g_memdup2(channel->samples, bytes);
    copy->channels[c].slack = g_memdup2(channel->slack, bytes);
  }
  return copy;
}

void image_free(Image *image) {
  FOR_EACH (channel, image->channels) {
    g_free(channel->samples);
    g_free(channel->slack);
  }
  g_free(image);
}

void image_fill_channel(Image *image, int channel, int value) {
  for (gsize i = 0; i < channel_size(&image->channels[channel]); i++)
    image->channels[channel].samples[i] = value;
}

static gboolean is_bayer(const char *name) {
  FOR_EACH (format, bayer_formats)
    if (strcmp(format->name, name) == 0)
      return TRUE;
  return FALSE;
}

GstCaps *video_caps(const char *format, int width, int height, const char *fields) {
  gboolean more = fields && *fields;
  g_autofree char *text =
      g_strdup_printf("video/x-%s,format=%s,width=%d,height=%d,framerate=30/1%s%s",
                      is_bayer(format) ? "bayer" : "raw", format, width, height, more ? "," : "",
                      more ? fields : "");
  GstCaps *caps = gst_caps_from_string(text);
  g_assert_nonnull(caps);
  return caps;
}

GstCaps *image_caps(const Image *image, const char *fields) {
  return video_caps(image->format->name, image->width, image->height, fields);
}

static const Format *frame_format(const GstVideoFrame *frame) {
  return format_named(GST_VIDEO_INFO_NAME(&frame->info));
}

/* Also fails on a frame that does not fit its caps. */
static void map_frame(GstVideoFrame *frame, GstVideoInfo info, GstBuffer *buffer,
                      GstMapFlags flags) {
  const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
  if (meta && ((int)meta->width != info.width || (int)meta->height != info.height))
    test_fail("a %ux%u frame under caps for %dx%d", meta->width, meta->height, info.width,
              info.height);
  g_assert_true(gst_video_frame_map(frame, &info, buffer, flags | GST_VIDEO_FRAME_MAP_FLAG_NO_REF));
}

static void map_sample(GstVideoFrame *frame, GstSample *sample) {
  GstVideoInfo info;
  g_assert_true(gst_video_info_from_caps(&info, gst_sample_get_caps(sample)));
  map_frame(frame, info, gst_sample_get_buffer(sample), GST_MAP_READ);
}

void image_write(const Image *image, GstBuffer *buffer) {
  const Format *format = image->format;
  GstVideoFrame frame;
  map_frame(&frame, format_video_info(format, image->width, image->height), buffer, GST_MAP_WRITE);
  for (int c = 0; c < format->n_channels; c++) {
    const Channel *channel = &image->channels[c];
    for (int y = 0; y < channel->height; y++)
      for (int x = 0; x < channel->width; x++)
        store_sample(&frame, format, c, x, y, SAMPLE(channel, x, y));
  }
  gst_video_frame_unmap(&frame);
}

GstBuffer *image_to_buffer(const Image *image) {
  GstVideoInfo info = format_video_info(image->format, image->width, image->height);
  GstBuffer *buffer = gst_buffer_new_and_alloc(info.size);
  gst_buffer_memset(buffer, 0, 0, info.size);
  image_write(image, buffer);
  return buffer;
}

Image *image_from_sample(GstSample *sample) {
  GstVideoFrame frame;
  map_sample(&frame, sample);
  const Format *format = frame_format(&frame);
  Image *image = image_new(format, frame.info.width, frame.info.height);
  image->par_n = frame.info.par_n;
  image->par_d = frame.info.par_d;
  for (int c = 0; c < format->n_channels; c++) {
    Channel *channel = &image->channels[c];
    for (int y = 0; y < channel->height; y++)
      for (int x = 0; x < channel->width; x++)
        SAMPLE(channel, x, y) = load_sample(&frame, format, c, x, y);
  }
  gst_video_frame_unmap(&frame);
  return image;
}

/* NULL when there is none. */
static char *describe_difference(const Image *got, const Image *expected) {
  if (got->format != expected->format || got->width != expected->width ||
      got->height != expected->height)
    return g_strdup_printf("expected %s %dx%d, got %s %dx%d", expected->format->name,
                           expected->width, expected->height, got->format->name, got->width,
                           got->height);
  gint64 outliers_left = 0;
  for (int c = 0; c < got->format->n_channels; c++)
    outliers_left += expected->outlier_share * channel_size(&expected->channels[c]);
  for (int c = 0; c < got->format->n_channels; c++) {
    const Channel *have = &got->channels[c], *want = &expected->channels[c];
    for (int y = 0; y < want->height; y++)
      for (int x = 0; x < want->width; x++)
        if (ABS(SAMPLE(have, x, y) - SAMPLE(want, x, y)) > SLACK(want, x, y) &&
            outliers_left-- == 0)
          return g_strdup_printf("channel %d (%dx%d) at %d,%d: expected %d within %d, got %d", c,
                                 want->width, want->height, x, y, SAMPLE(want, x, y),
                                 SLACK(want, x, y), SAMPLE(have, x, y));
  }
  return NULL;
}

gboolean image_matches(const Image *got, const Image *expected) {
  g_autofree char *difference = describe_difference(got, expected);
  return difference == NULL;
}

void assert_image_matches(const Image *got, const Image *expected) {
  g_autofree char *difference = describe_difference(got, expected);
  if (difference)
    test_fail("%s", difference);
}

void assert_flat(const Image *image, const int *values) {
  g_autoptr(Image) flat = image_new_flat(image->format, image->width, image->height, values);
  assert_image_matches(image, flat);
}

void assert_corner(const Image *image, const int *values) {
  for (int c = 0; c < image->format->n_channels; c++)
    g_assert_cmpint(SAMPLE(&image->channels[c], 0, 0), ==, values[c]);
}

static gboolean have_same_bytes(const GstVideoFrame *a, const GstVideoFrame *b) {
  const Format *format = frame_format(a);
  int width = a->info.width, height = a->info.height;
  if (frame_format(b) != format || b->info.width != width || b->info.height != height)
    return FALSE;
  for (int plane = 0; plane < format_n_planes(format); plane++)
    for (int y = 0; y < format_rows(format, plane, height); y++)
      if (memcmp(frame_row(a, plane, y), frame_row(b, plane, y),
                 format_row_bytes(format, plane, width)) != 0)
        return FALSE;
  return TRUE;
}

void assert_same_frames(GstSample *got, GstSample *expected) {
  GstVideoFrame have, want;
  map_sample(&have, got);
  map_sample(&want, expected);
  gboolean same = have_same_bytes(&have, &want);
  gst_video_frame_unmap(&have);
  gst_video_frame_unmap(&want);
  if (same)
    return;
  g_autoptr(Image) got_image = image_from_sample(got);
  g_autoptr(Image) expected_image = image_from_sample(expected);
  g_autofree char *difference = describe_difference(got_image, expected_image);
  test_fail("frames that must be equal differ: %s",
            difference ? difference : "in the spare samples");
}

static void assert_spare_samples_of_row(const GstVideoFrame *frame, int y) {
  const Format *format = frame_format(frame);
  int width = frame->info.width, whole_pairs = GST_ROUND_UP_2(width);
  if (width % 2)
    g_assert_cmpint(load_sample(frame, format, 0, width, y), ==,
                    load_sample(frame, format, 0, width - 1, y));
  for (int x = whole_pairs; format->fields_per_word && x % 6; x++)
    for (int c = 0; c < format->n_channels; c++)
      g_assert_cmpint(load_sample(frame, format, c, x / format_sub_x(format, c), y), ==, 0);
}

void assert_spare_samples(GstSample *sample) {
  GstVideoFrame frame;
  map_sample(&frame, sample);
  if (format_is_packed_422(frame_format(&frame)))
    for (int y = 0; y < frame.info.height; y++)
      assert_spare_samples_of_row(&frame, y);
  gst_video_frame_unmap(&frame);
}
