#include "tests/support/image.h"

#include <string.h>

#include "tests/support/runner.h"

static gsize channel_size(const Channel *channel) {
  return (gsize)channel->width * channel->height;
}

Image *image_new(const Format *format, int width, int height) {
  Image *image = g_new(Image, 1);
  *image = (Image){.format = format, .width = width, .height = height, .par_n = 1, .par_d = 1};
  for (int c = 0; c < format->n_channels; c++) {
    Channel *channel = &image->channels[c];
    channel->width = divide_up(width, format_sub_x(format, c));
    channel->height = divide_up(height, format_sub_y(format, c));
    channel->samples = g_new0(guint16, channel_size(channel));
    channel->slack = g_new0(guint16, channel_size(channel));
  }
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

Image *image_new_pattern(const char *format, int width, int height, Pattern pattern, guint32 seed) {
  Image *image = image_new(format_named(format), width, height);
  int max = format_max(image->format);
  for (int c = 0; c < image->format->n_channels; c++) {
    Channel *channel = &image->channels[c];
    for (int y = 0; y < channel->height; y++)
      for (int x = 0; x < channel->width; x++)
        SAMPLE(channel, x, y) = pattern_bits(pattern, seed, c, x, y) & max;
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

GstCaps *video_caps(const char *format, int width, int height, const char *fields) {
  gboolean more = fields && *fields;
  g_autofree char *text =
      g_strdup_printf("video/x-raw,format=%s,width=%d,height=%d,framerate=30/1%s%s", format, width,
                      height, more ? "," : "", more ? fields : "");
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

static guint8 *frame_row(const GstVideoFrame *frame, int plane, int y) {
  return (guint8 *)frame->data[plane] + (gssize)y * frame->info.stride[plane];
}

static guint8 *frame_sample(const GstVideoFrame *frame, const SamplePlace *place, int x, int y) {
  return frame_row(frame, place->plane, y) + place->offset + x * place->step;
}

/* Also fails on a frame that does not fit its caps. */
static void map_frame(GstVideoFrame *frame, GstCaps *caps, GstBuffer *buffer, GstMapFlags flags) {
  GstVideoInfo info;
  g_assert_true(gst_video_info_from_caps(&info, caps));
  const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
  if (meta && ((int)meta->width != info.width || (int)meta->height != info.height))
    test_fail("a %ux%u frame under caps for %dx%d", meta->width, meta->height, info.width,
              info.height);
  g_assert_true(gst_video_frame_map(frame, &info, buffer, flags | GST_VIDEO_FRAME_MAP_FLAG_NO_REF));
}

static void map_sample(GstVideoFrame *frame, GstSample *sample) {
  map_frame(frame, gst_sample_get_caps(sample), gst_sample_get_buffer(sample), GST_MAP_READ);
}

/* Byte by byte, since a sample may be at an odd address. */
static void store_sample(const Format *format, guint8 *at, int value) {
  int word = value << format->shift;
  at[format->big_endian] = word & 255;
  if (format->depth > 8)
    at[!format->big_endian] = word >> 8;
}

static int load_sample(const Format *format, const guint8 *at) {
  if (format->depth == 8)
    return *at;
  int word = at[format->big_endian] | at[!format->big_endian] << 8;
  if (word & ~(format_max(format) << format->shift))
    test_fail("%s sample 0x%04x has unused bits set", format->name, word);
  return word >> format->shift;
}

void image_write(const Image *image, GstBuffer *buffer) {
  const Format *format = image->format;
  g_autoptr(GstCaps) caps = image_caps(image, NULL);
  GstVideoFrame frame;
  map_frame(&frame, caps, buffer, GST_MAP_WRITE);
  for (int c = 0; c < format->n_channels; c++) {
    const Channel *channel = &image->channels[c];
    for (int y = 0; y < channel->height; y++)
      for (int x = 0; x < channel->width; x++)
        store_sample(format, frame_sample(&frame, &format->places[c], x, y), SAMPLE(channel, x, y));
  }
  gst_video_frame_unmap(&frame);
}

GstBuffer *image_to_buffer(const Image *image) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, gst_video_format_from_string(image->format->name), image->width,
                            image->height);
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
        SAMPLE(channel, x, y) = load_sample(format, frame_sample(&frame, &format->places[c], x, y));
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
  for (int c = 0; c < got->format->n_channels; c++) {
    const Channel *have = &got->channels[c], *want = &expected->channels[c];
    for (int y = 0; y < want->height; y++)
      for (int x = 0; x < want->width; x++)
        if (ABS(SAMPLE(have, x, y) - SAMPLE(want, x, y)) > SLACK(want, x, y))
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
  test_fail("frames that must be equal differ: %s", difference ? difference : "in the spare luma");
}

void assert_spare_luma_repeats(GstSample *sample) {
  GstVideoFrame frame;
  map_sample(&frame, sample);
  const Format *format = frame_format(&frame);
  int width = frame.info.width;
  if (format_is_packed_yuv(format) && width % 2)
    for (int y = 0; y < frame.info.height; y++)
      g_assert_cmpint(*frame_sample(&frame, format->places, width, y), ==,
                      *frame_sample(&frame, format->places, width - 1, y));
  gst_video_frame_unmap(&frame);
}
