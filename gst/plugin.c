#include "gst/plugin.h"

#include "core/error.h"

GST_DEBUG_CATEGORY(cif_debug);

void cif_post_error(gpointer element, const GError *error) {
  if (error->code == CIF_ERROR_INPUT)
    GST_ELEMENT_ERROR(element, STREAM, FORMAT, ("%s", error->message), (NULL));
  else if (error->code == CIF_ERROR_MEMORY)
    GST_ELEMENT_ERROR(element, RESOURCE, NO_SPACE_LEFT, ("%s", error->message), (NULL));
  else
    GST_ELEMENT_ERROR(element, RESOURCE, FAILED, ("%s", error->message), (NULL));
}

/* No device is touched before an element starts, so the registry is right on any machine. */
static gboolean plugin_init(GstPlugin *plugin) {
  GST_DEBUG_CATEGORY_INIT(cif_debug, "cudaimgfilter", 0, "CUDA image filter");
  return GST_ELEMENT_REGISTER(cudaimgfilter, plugin) &&
         GST_ELEMENT_REGISTER(cudaimgtensor, plugin) &&
         GST_ELEMENT_REGISTER(cudamandelbrotsrc, plugin);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudaimgfilter,
                  "Image filters on the GPU or the CPU", plugin_init, VERSION, "MIT/X11", PACKAGE,
                  PACKAGE)
