/* A picture as plain arrays of samples, whatever its format's layout in memory. */
#pragma once

#include <gst/video/video.h>

#include "tests/support/format.h"

typedef struct {
  int width, height;
  guint16 *samples;
  guint16 *slack; /* in an expected image, how far each sample may be off */
} Channel;

typedef struct {
  const Format *format;
  int width, height;
  int par_n, par_d;
  Channel channels[4];
} Image;

#define SAMPLE(channel, x, y) ((channel)->samples[(gsize)(y) * (channel)->width + (x)])
#define SLACK(channel, x, y) ((channel)->slack[(gsize)(y) * (channel)->width + (x)])

typedef enum {
  PATTERN_NOISE,
  PATTERN_EXTREMES, /* noise of 0 and the maximum: the most overshoot and the largest sums */
  PATTERN_BLOCKS,   /* noise in blocks, which keeps some contrast through a wide filter */
  PATTERN_FLAT,
} Pattern;

/* All samples 0. */
Image *image_new(const Format *format, int width, int height);
Image *image_new_pattern(const char *format, int width, int height, Pattern pattern, guint32 seed);
Image *image_new_noise(const char *format, int width, int height, guint32 seed);
Image *image_copy(const Image *image);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

void image_fill_channel(Image *image, int channel, int value);

/* Raw video caps at 30/1. `fields`, such as "chroma-site=jpeg", add or override; may be NULL. */
GstCaps *video_caps(const char *format, int width, int height, const char *fields);
GstCaps *image_caps(const Image *image, const char *fields);

/* These honour GstVideoMeta, and reach CUDA memory through its host mapping. */
void image_write(const Image *image, GstBuffer *buffer);
GstBuffer *image_to_buffer(const Image *image);
Image *image_from_sample(GstSample *sample);

/* Fails, naming the first wrong sample, unless all are within the slack of `expected`. */
void assert_image_matches(const Image *got, const Image *expected);
gboolean image_matches(const Image *got, const Image *expected);
/* Fails unless two frames have the same bytes, row padding aside. */
void assert_same_frames(GstSample *got, GstSample *expected);
/* An odd-width YUY2 or UYVY row has a spare luma, which must repeat its neighbour. */
void assert_spare_luma_repeats(GstSample *sample);
