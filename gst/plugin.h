#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN(cif_debug);
#define GST_CAT_DEFAULT cif_debug

GST_ELEMENT_REGISTER_DECLARE(cudaimgfilter);
GST_ELEMENT_REGISTER_DECLARE(cudaimgtensor);
GST_ELEMENT_REGISTER_DECLARE(cudamandelbrotsrc);

#define CIF_AUTHOR "The cudaimgfilter authors"

/* Posts a CIF_ERROR on the element's bus. */
void cif_post_error(gpointer element, const GError *error);
