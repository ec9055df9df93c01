/* A video format as data: its planes, and what colours are in it. */
#pragma once

#include "core/plan/pass.h"

#include <gst/video/video.h>

#define CIF_FORMATS                                                                                \
  "{ GRAY8, GRAY16_LE, GRAY16_BE, I420, YV12, NV12, NV21, Y42B, Y444, YUY2, UYVY, P010_10LE, "     \
  "I420_10LE, RGB, BGR, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, xRGB, xBGR }"

enum { CIF_COMPONENT_ALPHA = 3 };

typedef struct {
  CifLayout layout;
  int sub_x, sub_y;                /* frame pixels to a pixel of the plane */
  int component[CIF_MAX_CHANNELS]; /* what each channel holds: Y,U,V or R,G,B, then alpha */
} CifPlane;

typedef struct {
  const GstVideoFormatInfo *info;
  int n_planes; /* as stored */
  CifPlane planes[CIF_MAX_PLANES];
  int sub_x, sub_y; /* of chroma */
  bool cosited_x, cosited_y;
  bool full_range;
  double kr, kb; /* luma weights of red and blue */
} CifFormat;

/* `video` is in one of CIF_FORMATS. */
CifFormat cif_format_from_video(const GstVideoInfo *video);

/* YUY2 and UYVY. Their one plane has four-channel pixels, each a pair of the frame's. */
bool cif_format_is_packed_422(const CifFormat *format);

int cif_plane_width(const CifPlane *plane, int frame_width);
int cif_plane_height(const CifPlane *plane, int frame_height);

/* The value of each of a plane's channels for an ARGB colour. */
void cif_format_colour(const CifFormat *format, const CifPlane *plane, guint32 argb,
                       guint white_level, int values[CIF_MAX_CHANNELS]);

/* The pivot of each of a plane's channels for cif_negate(). */
void cif_format_pivots(const CifFormat *format, const CifPlane *plane, guint white_level,
                       int pivots[CIF_MAX_CHANNELS]);

/* Where the samples of Y,U,V or R,G,B,A number `index` are. */
CifComponent cif_format_component(const CifFormat *format, int index, int width, int height);
