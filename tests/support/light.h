/* Between R'G'B' from 0 to 1 and linear light, by the formulas of the standards. */
#pragma once

#include <gst/video/video.h>

gboolean is_hdr(const GstVideoColorimetry *colorimetry);
/* Whether going from one to the other takes linear light. */
gboolean light_differs(const GstVideoColorimetry *from, const GstVideoColorimetry *to);

/* From nits to light in which 1 is SDR's white. */
void tone_map(double rgb[3], double peak_nits);
/* From BT.2020's to BT.709's. */
void narrow_primaries(double rgb[3]);
/* Clips light and makes it R'G'B'. */
void encode_light(double rgb[3], GstVideoTransferFunction transfer);
/* The whole way between two colorimetries whose light differs. */
void convert_light(double rgb[3], const GstVideoColorimetry *from, const GstVideoColorimetry *to,
                   double peak_nits);
