/* The cudaimgfilter element's state, for the files that make it up:
 *
 *   filter.c              the class, properties, start and stop
 *   filter-negotiation.c  settings in force, caps and pools
 *   filter-events.c       events and queries
 *   filter-frames.c       each frame's way through */
#pragma once

#include "gst/common/engine.h"
#include "gst/common/frame-queue.h"
#include "gst/filter/properties.h"
#include "gst/plugin.h"

#include <gst/base/gstbasetransform.h>

G_DECLARE_FINAL_TYPE(GstCudaImgFilter, gst_cuda_img_filter, GST, CUDA_IMG_FILTER, GstBaseTransform)

#define CIF_FILTER_PARENT                                                                          \
  GST_BASE_TRANSFORM_CLASS(g_type_class_peek_static(GST_TYPE_BASE_TRANSFORM))

/* What holds from start to stop. It is the streaming thread's, except where noted. */
typedef struct {
  /* Orientation tags; `auto` while there is none. Written under the object lock. */
  GstVideoOrientationMethod stream_orientation, global_orientation;
  gboolean rewrites_tags;

  /* Caps and the sticky events after them, held until a frame shows that no tag is coming. */
  GQueue held_events;

  CifSettings settings;
  GArray *regions;       /* CifRect */
  CifShape wanted_shape; /* that those settings gave before downstream had its say */
  guint max_in_flight;

  /* Written under the object lock. */
  gboolean is_negotiated, is_idle;
  CifVideo input, output;
  CifGeometry geometry;

  gboolean needs_pool;            /* a frame has needed work, so keep a pool through idle times */
  gboolean offered_video_meta;    /* to upstream */
  gboolean downstream_takes_meta; /* known only with a pool */

  CifPlan *plan; /* NULL when out of date */
  GArray *plan_boxes, *boxes;

  gboolean is_amid_frame; /* a negotiation must keep the settings that the frame has started with */
  gboolean is_after_drop;
  guint64 n_processed;
} CifStream;

struct _GstCudaImgFilter {
  GstBaseTransform parent;
  CifEngine engine;
  CifFrameQueue *queue;

  /* Under the object lock. */
  CifProperties properties;
  GError *bad_regions; /* redacting without the boxes that the user meant must not go unnoticed */
  guint max_in_flight;

  CifStream stream;
};

/* filter-negotiation.c */

/* Puts the properties in force, and asks for new caps if they need them. */
gboolean cif_filter_follow_settings(GstCudaImgFilter *self, GError **error);

GstCaps *cif_filter_query_caps(GstCudaImgFilter *self, GstPad *pad, GstCaps *filter);
GstCaps *cif_filter_negotiate(GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps,
                              GstCaps *filter);
gboolean cif_filter_accept_caps(GstBaseTransform *transform, GstPadDirection direction,
                                GstCaps *caps);
gboolean cif_filter_decide_allocation(GstBaseTransform *transform, GstQuery *query);
gboolean cif_filter_offer_pool(GstCudaImgFilter *self, GstQuery *query);
gboolean cif_filter_propose_allocation(GstBaseTransform *transform, GstQuery *decided,
                                       GstQuery *query);

/* `max-in-flight`, or fewer where frames of this many bytes would take too much memory. */
guint cif_filter_depth(const GstCudaImgFilter *self, gsize frame_bytes);

/* filter-events.c */

gboolean cif_filter_sink_event(GstBaseTransform *transform, GstEvent *event);
gboolean cif_filter_src_event(GstBaseTransform *transform, GstEvent *event);
gboolean cif_filter_query(GstBaseTransform *transform, GstPadDirection direction, GstQuery *query);
void cif_filter_set_flushing(GstCudaImgFilter *self, gboolean flushing);

/* Whether `video-direction` is `auto`. */
gboolean cif_filter_follows_tags(GstCudaImgFilter *self);

/* Sends the events that must come before the next frame; FALSE if one is refused. */
gboolean cif_filter_catch_up_events(GstCudaImgFilter *self);

/* filter-frames.c */

CifFrameQueue *cif_filter_queue_new(GstCudaImgFilter *self);

/* Posts an error, once the frames before it are out and unless one of them has. */
GstFlowReturn cif_filter_fail(GstCudaImgFilter *self, const GError *error);

GstFlowReturn cif_filter_submit_input(GstBaseTransform *transform, gboolean is_discont,
                                      GstBuffer *input);
GstFlowReturn cif_filter_generate_output(GstBaseTransform *transform, GstBuffer **output);
