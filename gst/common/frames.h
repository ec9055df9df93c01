/* Finding, checking and mapping the planes of a buffer. */
#pragma once

#include "cuda/backend.h"
#include "gst/common/video.h"

/* Where a buffer keeps its planes, in bytes from its start. */
typedef struct {
  gint64 offset[CIF_MAX_PLANES];
  int stride[CIF_MAX_PLANES];
  gboolean is_default; /* a reader that ignores metas finds the same pixels */
} CifPlacement;

/* Fails if the buffer does not hold a whole frame. */
gboolean cif_placement_find(CifPlacement *placement, GstBuffer *buffer, const CifVideo *video,
                            GError **error);

/* The crop meta with which a larger buffer marks the frame, or NULL. */
GstVideoCropMeta *cif_frame_crop_meta(GstBuffer *buffer, const CifVideo *video);

/* The part of the frame that any other crop meta leaves to be seen; all of it if there is none. */
CifRect cif_frame_visible(GstBuffer *buffer, const CifVideo *video);

typedef struct {
  GstBuffer *buffer;
  int n_maps;
  GstMapInfo maps[CIF_MAX_PLANES];
} CifMapping;

/* Maps a buffer for a back end: on the device if it is memory of `context`, which can be NULL. The
 * mapping takes over the reference to the buffer, and must be ended even if this fails. */
gboolean cif_mapping_begin(CifMapping *mapping, CifFrame *frame, GstBuffer *buffer,
                           const CifVideo *video, GstMapFlags access, CifContext *context,
                           GError **error);

/* Returns the reference to the buffer; NULL if the mapping had ended or never began. */
GstBuffer *cif_mapping_end(CifMapping *mapping);
