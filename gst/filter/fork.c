#include "gst/filter/fork.h"

static gboolean collect_pad(GstPad *pad, gpointer pads) {
  g_ptr_array_add(pads, gst_object_ref(pad));
  return FALSE;
}

gboolean cif_can_reach_fork(GstPad *srcpad, const GstCaps *caps) {
  g_autoptr(GstPad) peer = gst_pad_get_peer(srcpad);
  g_autoptr(GPtrArray) onward = g_ptr_array_new_with_free_func(gst_object_unref);
  if (peer)
    gst_pad_forward(peer, collect_pad, onward);
  if (onward->len == 0 || (onward->len == 1 && !cif_can_reach_fork(onward->pdata[0], caps)))
    return FALSE;
  g_autoptr(GstCaps) allowed = gst_pad_query_caps(peer, NULL);
  return gst_caps_can_intersect(allowed, caps);
}
