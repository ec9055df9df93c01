/* What the filter's settings mean for caps. */
#pragma once

#include "gst/common/frames.h"

/* Pad template caps for a format list; any size, so that one past the limits gets its own error. */
GstCaps *cif_caps_template(const char *formats);

/* Each structure in system memory and, if `with_cuda`, in CUDA memory. Takes over the reference. */
GstCaps *cif_caps_in_any_memory(GstCaps *caps, gboolean with_cuda, gboolean cuda_first);

/* The first of `ours` that `peer` takes, in the peer's order, narrowed to what it takes; NULL if
 * there is none. It is CUDA memory only where the peer asks for that by name. */
GstCaps *cif_caps_choose(GstCaps *ours, GstCaps *peer);

/* The caps that one pad can have, given those on the other side. If `may_turn`, an orientation tag
 * may yet swap the sides. The result is in system memory. */
GstCaps *cif_caps_downstream(const CifSettings *settings, gboolean may_turn, const GstCaps *input);
GstCaps *cif_caps_upstream(const CifSettings *settings, gboolean may_turn, const GstCaps *output);

/* The fixed caps to send from `srcpad` for fixed input caps and their geometry; NULL, with *error
 * saying what was offered, if downstream takes none. */
GstCaps *cif_caps_negotiate(GstPad *srcpad, GstCaps *input, const CifSettings *settings,
                            const CifGeometry *geometry, gboolean with_cuda, GError **error);
