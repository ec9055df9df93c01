/* The base class of elements that run a plan on each frame. It owns the settings, the back end,
 * the pools and the frames in flight; an element adds caps and a plan.
 *
 * Each file here calls only those below it:
 *
 *   transform.c    the class, properties, start and stop
 *   streaming.c    each frame's way in
 *   events.c       events and queries
 *   allocation.c   allocation queries
 *   negotiation.c  the settings and caps in force
 *   tags.c         orientation tags, and the events that wait for them
 *   delivery.c     each frame's way out */
#pragma once

#include "gst/common/engine.h"
#include "gst/common/metas.h"
#include "gst/common/properties.h"
#include "gst/common/redactor.h"
#include "gst/common/transform/tags.h"
#include "gst/plugin.h"

/* What holds from start to stop. It is the streaming thread's, except where noted. */
typedef struct {
  CifSettings settings;
  GArray *regions;       /* CifRect */
  CifShape wanted_shape; /* that those settings gave before downstream had its say */
  guint max_in_flight;

  /* Written under the object lock. */
  gboolean is_negotiated, is_idle;
  CifVideo input, output;
  CifGeometry geometry;
  guint pooled_items; /* that the pool's tensors have room for, if more than 1 */

  GError *refusal;               /* why no output caps could be chosen, if that is so */
  gboolean has_reported_refusal; /* since the last that could */
  char *unused_levels;           /* a warning, due unless the first caps make use of them */
  gboolean awaits_redact; /* `regions` had boxes at start, and no frame has had the op since */

  gboolean needs_pool;            /* a frame has needed work, so keep a pool through idle times */
  gboolean offered_video_meta;    /* to upstream */
  gboolean downstream_takes_meta; /* known only with a pool */
  gboolean downstream_takes_overlays; /* likewise */
  guint downstream_min_buffers;       /* likewise */
  guint announced_min_buffers;        /* as many of those as upstream has been told of */

  CifPlan *plan; /* NULL when out of date */
  gboolean plan_has_boxes, plan_is_interlaced;
  GArray *boxes; /* CifRect, of the frame that is being started */

  gboolean is_amid_frame; /* a negotiation must keep the settings that the frame has started with */
  gboolean is_after_drop;
  guint64 n_processed;
} CifStream;

typedef struct {
  GstBaseTransform parent;
  CifEngine engine;
  CifFrameQueue *queue;
  CifTags tags;
  CifRedactor redactor;

  /* Under the object lock. */
  CifProperties properties;
  guint max_in_flight;

  CifStream stream;
} CifTransform;

typedef struct {
  GstBaseTransformClass parent;

  /* For caps queries: the shapes that one pad can have, given the caps on the other side.
   * If `may_turn`, an orientation tag may yet swap the sides. */
  GstCaps *(*inputs_for)(const CifSettings *settings, gboolean may_turn, const GstCaps *output);
  GstCaps *(*outputs_for)(const CifSettings *settings, gboolean may_turn, const GstCaps *input);

  /* Instead of those two, for an element whose pads have nothing in common. */
  GstCaps *(*query_caps)(CifTransform *self, GstPad *pad);

  /* The fixed caps to send for fixed input caps; NULL, with the cause, if none can be made. */
  GstCaps *(*choose_output)(CifTransform *self, const GstCaps *caps, const CifVideo *input,
                            GError **error);

  /* Says what the buffers under such caps hold. */
  gboolean (*read_output)(CifTransform *self, const GstCaps *caps, const CifVideo *input,
                          CifVideo *output, GError **error);

  /* Whether input buffers can stand for output buffers, given no boxes. NULL for never. */
  gboolean (*is_idle)(const CifStream *stream);

  /* For tensors: how many items the frame that is being started has. Fails past a limit. */
  gboolean (*count_items)(const CifStream *stream, guint *count, GError **error);

  CifPlan *(*new_plan)(CifTransform *self, gboolean is_interlaced);

  /* Gives an output buffer its timestamps, flags and metas, but for those that it returns. The plan
   * is its frame's, unless it is an empty tensor. */
  CifMetaCopy *(*annotate)(CifTransform *self, GstBuffer *output, GstBuffer *input);

  /* Adds what must wait until the back end has let go of it, in any thread. May be NULL. */
  void (*finish)(CifTransform *self, GstBuffer *output);
} CifTransformClass;

GType cif_transform_get_type(void);
#define CIF_TYPE_TRANSFORM (cif_transform_get_type())
#define CIF_TRANSFORM(object) ((CifTransform *)(object))
#define CIF_TRANSFORM_GET_CLASS(object) ((CifTransformClass *)G_OBJECT_GET_CLASS(object))
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CifTransform, gst_object_unref)

/* Gives an element's class the properties that shape a frame. */
void cif_transform_class_install_settings(CifTransformClass *klass,
                                          void (*install)(GObjectClass *klass));
