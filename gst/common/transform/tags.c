#include "gst/common/transform/tags.h"

void cif_tags_reset(CifTags *tags, GstBaseTransform *element) {
  g_queue_clear_full(&tags->held, (GDestroyNotify)gst_event_unref);
  GST_OBJECT_LOCK(element);
  *tags = (CifTags){.element = element,
                    .stream = GST_VIDEO_ORIENTATION_AUTO,
                    .global = GST_VIDEO_ORIENTATION_AUTO};
  GST_OBJECT_UNLOCK(element);
}

GstVideoOrientationMethod cif_tags_orientation(const CifTags *tags) {
  return tags->stream != GST_VIDEO_ORIENTATION_AUTO ? tags->stream : tags->global;
}

/* The tags of an event that has an orientation, else NULL. */
static GstTagList *parse_orientation(GstEvent *event, GstVideoOrientationMethod *orientation) {
  GstTagList *list = NULL;
  if (GST_EVENT_TYPE(event) == GST_EVENT_TAG)
    gst_event_parse_tag(event, &list);
  return list && gst_video_orientation_from_tag(list, orientation) ? list : NULL;
}

/* Some versions of GStreamer keep the tags when the same stream starts again. */
static gboolean ends_tags(const CifTags *tags, GstEvent *event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_STREAM_START)
    return FALSE;
  g_autoptr(GstEvent) kept = gst_pad_get_sticky_event(tags->element->sinkpad, GST_EVENT_TAG, 0);
  return kept == NULL;
}

static void note_orientation(CifTags *tags, GstEvent *event) {
  GstVideoOrientationMethod orientation = GST_VIDEO_ORIENTATION_AUTO;
  GstTagList *list = parse_orientation(event, &orientation);
  if (!list && !ends_tags(tags, event))
    return;
  GST_OBJECT_LOCK(tags->element);
  if (list && gst_tag_list_get_scope(list) == GST_TAG_SCOPE_GLOBAL)
    tags->global = orientation;
  else
    tags->stream = orientation;
  GST_OBJECT_UNLOCK(tags->element);
}

static GList *find_held(const CifTags *tags, GstEventType type) {
  GList *link = tags->held.head;
  while (link && GST_EVENT_TYPE(link->data) != type)
    link = link->next;
  return link;
}

gboolean cif_tags_receive(CifTags *tags, GstEvent *event, gboolean are_followed) {
  note_orientation(tags, event);
  GstEventType type = GST_EVENT_TYPE(event);
  GList *earlier_caps = find_held(tags, GST_EVENT_CAPS);
  gboolean can_wait =
      GST_EVENT_IS_STICKY(event) && type != GST_EVENT_EOS && !GST_PAD_IS_EOS(tags->element->srcpad);
  if (type == GST_EVENT_CAPS && earlier_caps)
    gst_event_take((GstEvent **)&earlier_caps->data, event);
  else if (tags->held.length > 0 ? can_wait : type == GST_EVENT_CAPS && are_followed)
    g_queue_push_tail(&tags->held, event);
  else
    return FALSE;
  return TRUE;
}

void cif_tags_hold_caps(CifTags *tags, GstEvent *event) {
  g_queue_push_tail(&tags->held, event);
}

gboolean cif_tags_forward(CifTags *tags, GstEvent *event) {
  GstTagList *list = parse_orientation(event, &(GstVideoOrientationMethod){0});
  if (list && tags->rewrites) {
    list = gst_tag_list_copy(list);
    gst_tag_list_add(list, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);
    GstEvent *upright = gst_event_new_tag(list);
    gst_event_set_seqnum(upright, gst_event_get_seqnum(event));
    gst_event_take(&event, upright);
  }
  return CIF_BASE_TRANSFORM_METHODS->sink_event(tags->element, event);
}

/* Tags that have already gone downstream are sent again, rewritten or as they came. */
static void resend_tags(CifTags *tags, CifFrameQueue *queue) {
  GstEvent *event;
  for (guint i = 0; (event = gst_pad_get_sticky_event(tags->element->sinkpad, GST_EVENT_TAG, i));
       i++) {
    cif_frame_queue_drain(queue);
    if (tags->held.length == 0 && parse_orientation(event, &(GstVideoOrientationMethod){0}))
      cif_tags_forward(tags, event);
    else
      gst_event_unref(event);
  }
}

/* As on a pad, an event that is refused stays, with those after it, for the next try. */
gboolean cif_tags_catch_up(CifTags *tags, CifFrameQueue *queue, gboolean are_followed) {
  GQueue *held = &tags->held;
  if (tags->rewrites != are_followed) {
    tags->rewrites = are_followed;
    resend_tags(tags, queue);
  }
  while (held->length > 0 && cif_tags_forward(tags, gst_event_ref(g_queue_peek_head(held))))
    gst_event_unref(g_queue_pop_head(held));
  return held->length == 0;
}

void cif_tags_flush(CifTags *tags) {
  for (GList *segment; (segment = find_held(tags, GST_EVENT_SEGMENT));) {
    gst_event_unref(segment->data);
    g_queue_delete_link(&tags->held, segment);
  }
}
