/* Where each format keeps its samples. Written out, not taken from GstVideoFormatInfo, so that the
 * tests share no mistake with the plugin. */
#pragma once

#include <glib.h>

typedef enum { FAMILY_GRAY, FAMILY_YUV, FAMILY_RGB } Family;

typedef struct {
  int plane, offset, step; /* bytes */
} SamplePlace;

typedef struct {
  const char *name;
  Family family;
  int n_channels; /* in Y,U,V or R,G,B,A order; padding counts as alpha */
  int depth, shift;
  gboolean big_endian;
  int chroma_x, chroma_y; /* pixels to a chroma sample */
  SamplePlace places[4];
} Format;

extern const Format all_formats[23];

const Format *format_named(const char *name);
int format_max(const Format *format);
int format_sub_x(const Format *format, int channel);
int format_sub_y(const Format *format, int channel);
gboolean format_is_packed_yuv(const Format *format);
int format_n_planes(const Format *format);
int format_row_bytes(const Format *format, int plane, int width);
int format_rows(const Format *format, int plane, int height);

static inline int divide_up(int value, int divisor) {
  return (value + divisor - 1) / divisor;
}
