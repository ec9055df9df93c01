/* Where a plane's samples lie in the picture, to half a pixel. Crops and flips move them off the
 * sites that a format gives them. */
#pragma once

#include "core/format/format.h"

/* Sample i is centred `site` + 2 i `sub` half pixels from the picture's edge. */
typedef struct {
  int sub, site, count;
} CifGridAxis;

typedef struct {
  CifGridAxis x, y;
} CifGrid;

/* A part of one side of a picture, with this many fraction bits to a pixel. */
enum { CIF_SPAN_BITS = 24 };

typedef struct {
  gint64 start, length;
} CifSpan;

static inline CifSpan cif_span_of_pixels(int pixels) {
  return (CifSpan){0, (gint64)pixels << CIF_SPAN_BITS};
}

/* Whether it is the first `pixels` pixels. */
static inline bool cif_span_is(CifSpan span, int pixels) {
  return span.start == 0 && span.length == cif_span_of_pixels(pixels).length;
}

static inline CifGridAxis cif_grid_axis(int sub, bool cosited, int pixels) {
  return (CifGridAxis){sub, cosited ? 1 : sub, cif_divide_up(pixels, sub)};
}

static inline CifGrid cif_grid_of_pixels(int width, int height) {
  return (CifGrid){cif_grid_axis(1, false, width), cif_grid_axis(1, false, height)};
}

static inline CifGrid cif_grid_of_chroma(const CifFormat *format, int width, int height) {
  return (CifGrid){cif_grid_axis(format->sub_x, format->cosited_x, width),
                   cif_grid_axis(format->sub_y, format->cosited_y, height)};
}

/* The sample that a pixel belongs to, for a pixel that may be negative. */
static inline int cif_grid_sample(CifGridAxis axis, int pixel) {
  return GST_ROUND_DOWN_N(pixel, axis.sub) / axis.sub;
}

/* The same samples, for a picture that starts `pixels` into the first. */
static inline CifGridAxis cif_grid_shifted(CifGridAxis axis, int pixels) {
  axis.site -= 2 * (pixels & (axis.sub - 1));
  return axis;
}

static inline CifGridAxis cif_grid_flipped(CifGridAxis axis, int pixels) {
  axis.site = 2 * pixels - axis.site - 2 * axis.sub * (axis.count - 1);
  return axis;
}

static inline bool cif_grid_axes_equal(CifGridAxis a, CifGridAxis b) {
  return a.sub == b.sub && a.site == b.site && a.count == b.count;
}
