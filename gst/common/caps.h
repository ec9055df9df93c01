/* Sets of caps: pad templates, and the same frames in other formats or memory. */
#pragma once

#include "gst/common/video.h"

#define CIF_PAR "pixel-aspect-ratio"
#define CIF_HDR_FIELDS "mastering-display-info", "content-light-level"

/* Pad template caps for those in a list of formats that GStreamer knows. They have any size, so
 * that one past the limits gets its own error. */
GstCaps *cif_caps_template(const char *formats);

/* The same for every format that can be read, Bayer too. */
GstCaps *cif_caps_input_template(void);

/* Each structure in system memory and, if `with_cuda`, in CUDA memory. Takes over the reference. */
GstCaps *cif_caps_in_any_memory(GstCaps *caps, gboolean with_cuda, gboolean cuda_first);

/* Each structure without its format and colour, as raw video and then as Bayer, in system memory.
 */
GstCaps *cif_caps_in_any_format(const GstCaps *caps);

#define CIF_OVERLAY GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION

/* Each structure with the feature that announces overlay metas. */
GstCaps *cif_caps_with_overlay(const GstCaps *caps);

/* The structures that have a feature, or may have, now without it. */
GstCaps *cif_caps_take_feature(const GstCaps *caps, const char *feature);

/* The first of `ours` that `peer` takes, in the peer's order, narrowed to what it takes; NULL if
 * there is none. It is CUDA memory only where the peer asks for that by name. */
GstCaps *cif_caps_choose(GstCaps *ours, GstCaps *peer);

/* Goes through a field that is a string or a list of strings; NULL past its end, or if it is NULL.
 */
const char *cif_caps_nth_string(const GValue *field, guint index);

void cif_caps_set_size(GstStructure *structure, int width, int height);

/* Lets "width" or "height" be anything. */
void cif_caps_open_side(GstStructure *structure, const char *side);
void cif_caps_open_size(GstStructure *structure);
