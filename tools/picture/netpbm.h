/* PBM, PGM and PPM. libvips would shift the samples after a CRLF (8.14) or refuse them after a CR
 * (8.18), misread bits with no spaces between them, and ignore the maximum value. */
#pragma once

#include "tools/files.h"

#include <vips/vips.h>

/* A picture's field for the file's maximum value. Its samples are stretched to 8 or 16 bits. */
#define NETPBM_MAXIMUM "netpbm-maximum"

/* NULL if the file is of another kind. */
VipsImage *netpbm_read(int source, const char *name);

/* `maximum` is used if it suits the picture's depth. */
void netpbm_write(VipsImage *image, int maximum, const Destination *destination);
