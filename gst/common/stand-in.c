#include "gst/common/stand-in.h"

static guint running_minor_version(void) {
  guint major, minor, micro, nano;
  gst_version(&major, &minor, &micro, &nano);
  return minor;
}

/* On any other format 1.22 aborts, and later versions fail. */
static gboolean is_known_to_allocator(const GstVideoInfo *frame) {
  static const struct {
    guint since_minor_version;
    const char *formats;
  } known[] = {
      {22, "I420 YV12 I420_10LE Y42B I422_10LE I422_12LE NV12 NV21 P010_10LE P016_LE Y444 "
           "Y444_16LE RGBP BGRP GBR GBRA RGB BGR RGBA BGRA ARGB ABGR RGBx BGRx RGB10A2_LE "
           "BGR10A2_LE YUY2 UYVY"},
      {24, "I420_12LE P012_LE Y444_10LE Y444_12LE GBR_10LE GBR_12LE GBR_16LE"},
      {26, "VUYA"},
  };
  for (guint i = 0; i < G_N_ELEMENTS(known); i++) {
    g_auto(GStrv) names = g_strsplit(known[i].formats, " ", -1);
    if (g_strv_contains((const char *const *)names, frame->finfo->name))
      return running_minor_version() >= known[i].since_minor_version;
  }
  return FALSE;
}

/* 1.22 starts such a V plane in the middle of a row, which a host mapping does not copy. */
static gboolean has_misplaced_plane(const GstVideoInfo *frame) {
  return frame->height % 2 && frame->finfo->n_planes == 3 && frame->finfo->h_sub[1] > 0 &&
         running_minor_version() < 24;
}

/* In every format of ours, plane i is as high as component i. */
static guint rows_above(const GstVideoInfo *frame, guint plane) {
  guint rows = 0;
  for (guint i = 0; i < plane; i++)
    rows += GST_VIDEO_INFO_COMP_HEIGHT(frame, i);
  return rows;
}

gboolean cif_stand_in_find(const GstVideoInfo *frame, GstVideoInfo *allocated) {
  if (!is_known_to_allocator(frame) || has_misplaced_plane(frame))
    return gst_video_info_set_format(allocated, GST_VIDEO_FORMAT_RGBA,
                                     GST_ROUND_UP_4(frame->stride[0]) / 4,
                                     rows_above(frame, frame->finfo->n_planes));
  /* This one would lack its last row of chroma. cudaconvert can still make textures of NV12. */
  if (GST_VIDEO_INFO_FORMAT(frame) == GST_VIDEO_FORMAT_NV21 && frame->height % 2)
    return gst_video_info_set_format(allocated, GST_VIDEO_FORMAT_NV12, frame->width, frame->height);
  *allocated = *frame;
  return TRUE;
}

void cif_stand_in_describe(GstVideoMeta *meta, const GstVideoInfo *frame) {
  meta->format = GST_VIDEO_INFO_FORMAT(frame);
  meta->width = frame->width;
  meta->height = frame->height;
  meta->n_planes = frame->finfo->n_planes;
  for (guint i = 1; i < meta->n_planes; i++) {
    meta->stride[i] = meta->stride[0];
    meta->offset[i] = (gsize)meta->stride[0] * rows_above(frame, i);
  }
}
