/* nvcodec, openh264dec and libde265dec name no chroma site, and no parser does. Small frames would
 * then be taken as centred, and large ones as left-sited, whatever their stream says. */
#pragma once

#include <gst/gst.h>

/* Makes the decoder's caps name the site of an MPEG stream, if they name none. */
void chroma_site_name_for(GstElement *decoder);
