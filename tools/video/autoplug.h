/* What decodebin plugs in. The command and the Python package share this. */
#pragma once

#include <gst/gst.h>

gboolean autoplug_is_named(GstElementFactory *factory, const char *name);

/* Both take NULL. */
gboolean autoplug_is_video_decoder(GstElementFactory *factory);
gboolean autoplug_is_hardware_decoder(GstElementFactory *factory);

/* Such an element would open whatever files and addresses its input names. */
gboolean autoplug_follows_playlists(GstElementFactory *factory);

/* For a stream that no decoder would get right; else NULL. */
const char *autoplug_reason_to_refuse(const GstCaps *caps);

/* A copy for "autoplug-sort": parsers, then decoders from the best. Hardware comes first if it is
 * wanted and gives every frame, and otherwise last. */
GValueArray *autoplug_sort(const GValueArray *factories, const GstCaps *caps,
                           gboolean wants_hardware);
