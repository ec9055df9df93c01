/* Where each format keeps its samples. Written out, not taken from GstVideoFormatInfo, so that the
 * tests share no mistake with the plugin. */
#pragma once

#include <gst/video/video.h>

typedef enum { FAMILY_GRAY, FAMILY_YUV, FAMILY_RGB, FAMILY_BAYER } Family;

enum { ALPHA = 3 }; /* the channel of alpha or padding */

typedef struct {
  int plane, offset, step; /* bytes, or fields where the format has them */
} SamplePlace;

typedef struct {
  const char *name;
  Family family;
  int n_channels; /* in Y,U,V,A or R,G,B,A order; padding counts as alpha */
  int depth, shift;
  int chroma_x, chroma_y; /* pixels to a chroma sample */
  int fields_per_word;    /* samples in 32 little-endian bits, 10 bits apart; 0 for whole bytes */
  SamplePlace places[4];
} Format;

/* GBR_16LE came with GStreamer 1.24. */
#define HAS_GBR_16LE GST_CHECK_VERSION(1, 24, 0)

extern const Format all_formats[47 + HAS_GBR_16LE], bayer_formats[36];
/* One of each way to store samples. */
extern const char *const storage_kinds[16];

const Format *format_named(const char *name);
/* The largest colour sample, and the largest sample of one channel. */
int format_max(const Format *format);
int format_channel_max(const Format *format, int channel);
int format_sub_x(const Format *format, int channel);
int format_sub_y(const Format *format, int channel);
gboolean format_is_big_endian(const Format *format);
gboolean format_has_padding(const Format *format);
gboolean format_has_alpha(const Format *format);
gboolean format_is_packed_422(const Format *format);
int format_n_planes(const Format *format);
int format_row_bytes(const Format *format, int plane, int width);
int format_rows(const Format *format, int plane, int height);
/* GStreamer's default layout. A Bayer frame is described as a grey one. */
GstVideoInfo format_video_info(const Format *format, int width, int height);

static inline int divide_up(int value, int divisor) {
  return (value + divisor - 1) / divisor;
}
