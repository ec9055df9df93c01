/* What fixed caps say about the frames. */
#pragma once

#include "core/plan/plan.h"

#define CIF_RAW "video/x-raw"
#define CIF_BAYER "video/x-bayer"
#define CIF_CUDA_MEMORY "memory:CUDAMemory"

typedef struct {
  GstVideoInfo info; /* for Bayer, that of grey frames with the same bytes */
  CifFormat format;
  CifFrameSize size;
  gboolean is_cuda_memory;

  /* 0 for video. A tensor is one row of items, and the shape and format are each item's picture's.
   */
  gsize item_bytes;
} CifVideo;

/* Sizes a tensor. */
void cif_video_hold_items(CifVideo *tensor, guint count);

/* `what` names the frames in an error. */
gboolean cif_video_from_caps(CifVideo *video, const GstCaps *caps, const char *what,
                             GError **error);

/* How a format is stored; its colour is unknown. */
CifFormat cif_format_of(GstVideoFormat format);

/* The colorimetry of frames whose caps have this text, or none for NULL. A range or a matrix that
 * it leaves open is GStreamer's default for such frames. */
GstVideoColorimetry cif_colorimetry_read(const char *text, GstVideoFormat format, int height);
