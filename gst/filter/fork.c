#include "gst/filter/fork.h"

static gboolean collect_pad(GstPad *pad, gpointer pads) {
  g_ptr_array_add(pads, gst_object_ref(pad));
  return FALSE;
}

/* NULL stands for any caps, and takes no queries. */
static gboolean reaches_fork(GstPad *srcpad, const GstCaps *caps) {
  g_autoptr(GstPad) peer = gst_pad_get_peer(srcpad);
  g_autoptr(GPtrArray) onward = g_ptr_array_new_with_free_func(gst_object_unref);
  if (peer)
    gst_pad_forward(peer, collect_pad, onward);
  if (onward->len == 0 || (onward->len == 1 && !reaches_fork(onward->pdata[0], caps)))
    return FALSE;
  g_autoptr(GstCaps) allowed = caps ? gst_pad_query_caps(peer, NULL) : NULL;
  return !caps || gst_caps_can_intersect(allowed, caps);
}

gboolean cif_leads_to_fork(GstPad *srcpad) {
  return reaches_fork(srcpad, NULL);
}

gboolean cif_can_reach_fork(GstPad *srcpad, const GstCaps *caps) {
  return reaches_fork(srcpad, caps);
}
