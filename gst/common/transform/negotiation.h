/* The settings and caps in force. */
#pragma once

#include "gst/common/transform/transform.h"

/* Whether `video-direction` is `auto`. */
gboolean cif_transform_follows_tags(CifTransform *self);

/* Puts the properties in force, and asks for new caps if they need them. */
gboolean cif_transform_follow_settings(CifTransform *self, GError **error);

GstCaps *cif_transform_query_caps(CifTransform *self, GstPad *pad, GstCaps *filter);

/* GstBaseTransform's transform_caps() and accept_caps(). */
GstCaps *cif_transform_negotiate(GstBaseTransform *transform, GstPadDirection direction,
                                 GstCaps *caps, GstCaps *filter);
gboolean cif_transform_accept_caps(GstBaseTransform *transform, GstPadDirection direction,
                                   GstCaps *caps);
