/* What decodebin plugs in. The command and the Python package share this. */
#pragma once

#include <gst/gst.h>

/* Both take NULL. */
gboolean autoplug_is_video_decoder(GstElementFactory *factory);
gboolean autoplug_is_hardware_decoder(GstElementFactory *factory);

/* Such an element would open whatever files and addresses its input names. */
gboolean autoplug_follows_playlists(GstElementFactory *factory);

gboolean autoplug_is_jpeg(const GstCaps *caps);

/* Whether a JPEG's chroma sampling, such as "YCbCr-4:2:0", is known and starts so. */
gboolean autoplug_has_sampling(const GstCaps *caps, const char *start);

/* A copy for "autoplug-sort": parsers, then decoders from the best. Hardware comes first if it is
 * wanted and gives every frame, and otherwise last. */
GValueArray *autoplug_sort(const GValueArray *factories, const GstCaps *caps,
                           gboolean wants_hardware);
