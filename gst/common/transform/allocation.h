/* Allocation queries, and the frames in flight that they must allow for. */
#pragma once

#include "gst/common/transform/transform.h"

/* `max-in-flight` or our choice, or fewer where the frames would take too much memory. */
guint cif_transform_depth(const CifTransform *self);

gboolean cif_transform_offer_pool(CifTransform *self, GstQuery *query);

/* GstBaseTransform's methods of these names. */
gboolean cif_transform_decide_allocation(GstBaseTransform *transform, GstQuery *query);
gboolean cif_transform_propose_allocation(GstBaseTransform *transform, GstQuery *decided,
                                          GstQuery *query);

/* Has upstream ask again if its buffers may now be kept for longer than it was told. */
void cif_transform_announce_needs(CifTransform *self);
