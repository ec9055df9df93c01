/* A picture as plain arrays of samples, whatever its format's layout in memory. */
#pragma once

#include "tests/support/format.h"

/* One axis of one channel: pixels to a sample, and the position in pixels of the first sample. */
typedef struct {
  int sub;
  double site;
} Grid;

typedef struct {
  gboolean cosited_x, cosited_y;
} Siting;

typedef struct {
  int width, height;
  Grid across, down;
  guint16 *samples;
  guint16 *slack; /* in an expected image, how far each sample may be off */
} Channel;

typedef struct {
  const Format *format;
  int width, height;
  int par_n, par_d;
  Siting siting;
  Channel channels[4];
  double outlier_share; /* in an expected image, the share of samples that may pass their slack */
} Image;

#define SAMPLE(channel, x, y) ((channel)->samples[(gsize)(y) * (channel)->width + (x)])
#define SLACK(channel, x, y) ((channel)->slack[(gsize)(y) * (channel)->width + (x)])

typedef enum {
  PATTERN_NOISE,
  PATTERN_EXTREMES, /* noise of 0 and the maximum: the most overshoot and the largest sums */
  PATTERN_BLOCKS,   /* noise in blocks, which keeps some contrast through a wide filter */
  PATTERN_FLAT,
  PATTERN_MUTED, /* noise around middle grey, whose colours every format holds, overshoot and all */
  PATTERN_SMOOTH, /* slow waves of paler colours still */
} Pattern;

/* All samples 0. */
Image *image_new(const Format *format, int width, int height);
Image *image_new_flat(const Format *format, int width, int height, const int *values);
Image *image_new_pattern(const char *format, int width, int height, Pattern pattern, guint32 seed);
Image *image_new_noise(const char *format, int width, int height, guint32 seed);
Image *image_copy(const Image *image);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

void image_set_siting(Image *image, Siting siting);
/* Gives a channel another size, and samples of 0. */
void channel_reset(Channel *channel, int width, int height);
void image_fill_channel(Image *image, int channel, int value);

/* Raw or Bayer caps at 30/1. `fields`, such as "chroma-site=jpeg", add or override; may be NULL. */
GstCaps *video_caps(const char *format, int width, int height, const char *fields);
GstCaps *image_caps(const Image *image, const char *fields);

/* These honour GstVideoMeta, and reach CUDA memory through its host mapping. */
void image_write(const Image *image, GstBuffer *buffer);
GstBuffer *image_to_buffer(const Image *image);
Image *image_from_sample(GstSample *sample);

/* Fails, naming the first wrong sample, unless all are within the slack of `expected`. */
void assert_image_matches(const Image *got, const Image *expected);
gboolean image_matches(const Image *got, const Image *expected);
/* These take a value for each channel, for the whole image or its top left corner. */
void assert_flat(const Image *image, const int *values);
void assert_corner(const Image *image, const int *values);
/* Fails unless two frames have the same bytes, row padding aside. */
void assert_same_frames(GstSample *got, GstSample *expected);
/* A packed 4:2:2 row of odd width has a spare luma, which must repeat its neighbour. The other
 * spare samples of v210 must be 0. */
void assert_spare_samples(GstSample *sample);
