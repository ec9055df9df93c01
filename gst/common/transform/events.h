/* Events and queries, in order with the frames in flight. */
#pragma once

#include "gst/common/transform/transform.h"

void cif_transform_set_flushing(CifTransform *self, gboolean flushing);

/* GstBaseTransform's methods of these names. */
gboolean cif_transform_sink_event(GstBaseTransform *transform, GstEvent *event);
gboolean cif_transform_src_event(GstBaseTransform *transform, GstEvent *event);
gboolean cif_transform_query(GstBaseTransform *transform, GstPadDirection direction,
                             GstQuery *query);
