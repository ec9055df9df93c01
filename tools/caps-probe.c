#include "tools/caps-probe.h"

GstCaps *probed_caps(GstPadProbeInfo *info) {
  GstCaps *caps = NULL;
  if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS)
    gst_event_parse_caps(info->data, &caps);
  return caps;
}

void replace_probed_caps(GstPadProbeInfo *info, GstCaps *caps) {
  gst_event_take((GstEvent **)&info->data, gst_event_new_caps(caps));
  gst_caps_unref(caps);
}

GstStructure *edit_probed_caps(GstPadProbeInfo *info) {
  replace_probed_caps(info, gst_caps_copy(probed_caps(info)));
  return gst_caps_get_structure(probed_caps(info), 0);
}
