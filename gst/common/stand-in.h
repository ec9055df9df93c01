/* GStreamer's CUDA allocator knows only some formats, and misplaces the chroma of a few at odd
 * heights. Such a frame is allocated as another that it gets right, a stand-in, whose rows hold the
 * frame's planes one below the other. Only the video meta tells readers the truth. */
#pragma once

#include <gst/video/video.h>

/* What to allocate for a frame: the frame itself if it can be. FALSE if that would be too large. */
gboolean cif_stand_in_find(const GstVideoInfo *frame, GstVideoInfo *allocated);

/* Makes the meta of a stand-in describe the frame. It may already do so. */
void cif_stand_in_describe(GstVideoMeta *meta, const GstVideoInfo *frame);
