/* Orientation tags. One arrives after the caps, yet decides the size that downstream must be told,
 * so an element that follows them holds the caps back until a frame shows that none is coming. */
#pragma once

#include "gst/common/frame-queue.h"

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

/* GstBaseTransform's own methods, to chain up to. */
#define CIF_BASE_TRANSFORM_METHODS                                                                 \
  GST_BASE_TRANSFORM_CLASS(g_type_class_peek_static(GST_TYPE_BASE_TRANSFORM))

/* The streaming thread's, except where noted. */
typedef struct {
  GstBaseTransform *element;
  GstVideoOrientationMethod stream, global; /* `auto` for no tag; written under the object lock */
  gboolean rewrites;
  GQueue held; /* caps, and the sticky events after them */
} CifTags;

/* Forgets all tags and events. `tags` is zeroed or has been reset before. */
void cif_tags_reset(CifTags *tags, GstBaseTransform *element);

/* What the tags ask for; `auto` if there is none. Call it under the object lock. */
GstVideoOrientationMethod cif_tags_orientation(const CifTags *tags);

/* Takes note of a serialized event. If it must wait, takes it over and returns TRUE. */
gboolean cif_tags_receive(CifTags *tags, GstEvent *event, gboolean are_followed);

/* Takes over caps that were refused, to try them again before the next frame. */
void cif_tags_hold_caps(CifTags *tags, GstEvent *event);

/* Hands an event to GstBaseTransform; downstream must not apply an orientation a second time. */
gboolean cif_tags_forward(CifTags *tags, GstEvent *event);

/* Sends the events that must come before the next frame; FALSE if one is refused. */
gboolean cif_tags_catch_up(CifTags *tags, CifFrameQueue *queue, gboolean are_followed);

/* Drops the waiting events that a flush ends. */
void cif_tags_flush(CifTags *tags);
