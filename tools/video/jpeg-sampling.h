/* An element that adds "sampling" to the caps of Motion JPEG, by which its decoder is chosen.
 * jpegparse would also cut frames anew, parting their fields, and drop a container's aspect ratio.
 */
#pragma once

#include <gst/gst.h>

/* Returns a reference. */
GstElementFactory *jpeg_sampling_factory(void);
