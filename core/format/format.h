/* A video format as data: its planes, and what colours are in it. */
#pragma once

#include "core/math/sample.h"

#include <gst/video/video.h>

/* By name, since an older GStreamer lacks some of them. */
#define CIF_FORMATS                                                                                \
  "{ GRAY8, GRAY16_LE, GRAY16_BE, I420, YV12, NV12, NV21, Y42B, NV16, Y444, YUY2, UYVY, YVYU, "    \
  "A420, AYUV, VUYA, P010_10LE, P012_LE, P016_LE, I420_10LE, I420_12LE, I422_10LE, I422_12LE, "    \
  "v210, Y444_10LE, Y444_12LE, Y444_16LE, RGB, BGR, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, xRGB, "    \
  "xBGR, RGBP, BGRP, GBR, GBRA, GBR_10LE, GBR_12LE, GBR_16LE, RGB10A2_LE, BGR10A2_LE, "            \
  "RGBA64_LE, RGBA64_BE }"

enum { CIF_COMPONENT_ALPHA = 3 };

typedef enum { CIF_FAMILY_GREY, CIF_FAMILY_YUV, CIF_FAMILY_RGB } CifFamily;

typedef struct {
  CifLayout layout;
  int sub_x, sub_y;                /* frame pixels to a pixel of the plane */
  int component[CIF_MAX_CHANNELS]; /* what each channel holds: Y,U,V or R,G,B, then alpha */
} CifPlane;

typedef struct {
  bool full_range;
  double kr, kb; /* luma weights of red and blue; BT.601's unless YUV has others */
  GstVideoTransferFunction transfer;
  GstVideoColorPrimaries primaries;
  double peak_nits; /* of PQ content; 0 if the caps do not say */
} CifColour;

typedef struct {
  const char *name;
  CifFamily family;
  int depth;
  bool has_alpha, has_padding; /* padding is stored and filtered as alpha is */
  int n_planes;
  CifPlane planes[CIF_MAX_PLANES]; /* in packed 4:2:2, a pixel is a pair of the frame's */
  int sub_x, sub_y;                /* of chroma */
  bool cosited_x, cosited_y;
  CifColour colour;

  bool is_mosaic;   /* Bayer: RGB in one channel. It is only ever an input */
  int red_x, red_y; /* within each 2x2 of it */
} CifFormat;

/* `video` is in one of CIF_FORMATS. Its height decides the default chroma site. */
CifFormat cif_format_from_video(const GstVideoInfo *video);

/* From the format of video/x-bayer caps, such as "rggb" or "gbrg12le"; FALSE for any other. */
gboolean cif_format_from_bayer(CifFormat *format, const char *name);

/* Whether all its planes have plain layouts, and hold whole components. */
bool cif_format_is_plain(const CifFormat *format);

/* The same samples in plain planes: the format itself if it is plain. */
CifFormat cif_format_plain(const CifFormat *format);

/* Whether the planes hold the same components in the same way, whatever their subsampling. */
bool cif_format_stores_alike(const CifFormat *a, const CifFormat *b);

/* Whether chroma has the same subsampling and sites. */
bool cif_format_sites_alike(const CifFormat *a, const CifFormat *b);

/* 1 for grey, 3, or 4 with alpha; padding does not count. */
int cif_format_n_components(const CifFormat *format);

double cif_format_bytes_per_pixel(const CifFormat *format);

/* Where a component is: its first channel. Both are -1 if the format does not store it. */
typedef struct {
  int plane, channel;
} CifPlace;

CifPlace cif_format_find(const CifFormat *format, int component);

/* Whether a plane holds only U, V or both. */
bool cif_plane_is_chroma(const CifFormat *format, const CifPlane *plane);

int cif_plane_width(const CifPlane *plane, int frame_width);
int cif_plane_height(const CifPlane *plane, int frame_height);
