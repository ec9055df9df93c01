/* The end of a frame's way: waiting for it, posting its statistics or its error, and pushing it. */
#pragma once

#include "gst/common/engine.h"
#include "gst/common/frame-queue.h"
#include "gst/common/metas.h"

#include <gst/base/gstbasetransform.h>

/* A frame in the queue: one that a back end is working on, or one that needs no work. */
typedef struct {
  CifRun *run;
  CifMetaCopy *metas; /* that the run's output has yet to be given */
  GstBuffer *untouched;
} CifQueuedFrame;

/* A queue that pushes such frames from the element's source pad, and frees them. */
CifFrameQueue *cif_delivery_queue_new(GstBaseTransform *element);

/* Posts an error, once the frames before it are out and unless one of them has. */
GstFlowReturn cif_delivery_fail(gpointer element, CifFrameQueue *queue, const GError *error);
