#include "tools/video/mend.h"

#include "tools/caps-probe.h"
#include "tools/video/autoplug.h"
#include "tools/video/chroma-site.h"
#include "tools/video/colorimetry.h"

/* Takes a demuxer's messages in place of its parent's bus. */
static GstBusSyncReply route_message(GstBus *bus, GstMessage *message, gpointer parents_bus) {
  gboolean is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  g_autoptr(GstObject) parent = is_error ? gst_object_get_parent(message->src) : NULL;
  if (parent)
    gst_element_post_message(GST_ELEMENT(parent), message);
  else
    gst_bus_post(parents_bus, message);
  return GST_BUS_DROP;
}

/* decodebin discards an element's errors while it plugs it in. A demuxer's own thread may fail by
 * then, and the pipeline would wait for ever. */
static void keep_early_errors(GstElement *element) {
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_bus_set_sync_handler(bus, route_message, gst_element_get_bus(element), gst_object_unref);
  gst_element_set_bus(element, bus);
}

/* pngdec shifts these samples along the row, in a way that depends on its version. */
static GstPadProbeReturn refuse_deep_colour(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  GstCaps *caps = probed_caps(info);
  if (!caps ||
      g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "format"), "ARGB64") != 0)
    return GST_PAD_PROBE_OK;
  GST_ELEMENT_ERROR(
      GST_PAD_PARENT(pad), STREAM, WRONG_TYPE,
      ("PNG of 16 bits with colour or alpha is not supported, because GStreamer garbles it"),
      (NULL));
  return GST_PAD_PROBE_DROP;
}

static void prepare_element(GstBin *decoder, GstBin *parent, GstElement *element, gpointer unused) {
  GstElementFactory *factory = gst_element_get_factory(element);
  if (!factory)
    return;
  if (gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DEMUXER))
    keep_early_errors(element);
  if (autoplug_is_video_decoder(factory))
    chroma_site_name_for(element);
  else if (gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_PARSER |
                                                         GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO))
    colorimetry_take_range_from(element);
  if (autoplug_is_named(factory, "y4mdec"))
    colorimetry_take_range_from_header(element);
  if (autoplug_is_named(factory, "pngdec"))
    gst_pad_add_probe(element->srcpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                      refuse_deep_colour, NULL, NULL);
  /* Its default lowers every sample by half a level. */
  if (autoplug_is_named(factory, "jpegdec"))
    gst_util_set_object_arg(G_OBJECT(element), "idct-method", "islow");
}

void mend_plugged_elements(GstElement *decodebin) {
  g_signal_connect(decodebin, "deep-element-added", G_CALLBACK(prepare_element), NULL);
}
