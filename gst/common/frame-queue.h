/* Frames in flight. The streaming thread adds them, and an output thread delivers each, in order,
 * as soon as it can. */
#pragma once

#include <gst/gst.h>

typedef struct CifFrameQueue CifFrameQueue;

typedef struct {
  /* Blocks until the frame is done, and frees it. Returns its buffer, or NULL for a failure, which
   * it reports if `is_wanted`. */
  GstBuffer *(*finish)(gpointer frame, gboolean is_wanted, gpointer data);
  GstFlowReturn (*push)(GstBuffer *buffer, gpointer data);
  gpointer data;
} CifFrameCallbacks;

CifFrameQueue *cif_frame_queue_new(CifFrameCallbacks callbacks);

void cif_frame_queue_free(CifFrameQueue *queue);

/* That thread cannot stop the queue, which waits for it. */
gboolean cif_frame_queue_is_output_thread(const CifFrameQueue *queue);

/* Discards the frames that are left, and ends the output thread. The queue is then flushing. */
void cif_frame_queue_stop(CifFrameQueue *queue);

/* Blocks until fewer than `limit` frames are unfinished. Fails if the next would be discarded. */
GstFlowReturn cif_frame_queue_wait_for_room(CifFrameQueue *queue, guint limit);

/* Blocks while one more frame would only grow old waiting for a slow downstream. Upstream can then
 * drop frames in its place, as a leaky queue does. It never blocks for a single frame. */
void cif_frame_queue_keep_pace(CifFrameQueue *queue);

/* If the system refuses a thread, this delivers the frame itself. */
void cif_frame_queue_add(CifFrameQueue *queue, gpointer frame);

/* Delivers a frame in the calling thread, after those before it. */
void cif_frame_queue_deliver(CifFrameQueue *queue, gpointer frame);

/* Blocks until the last push has returned. */
void cif_frame_queue_drain(CifFrameQueue *queue);

/* Starting a flush discards the frames in the queue, and any that are added before it ends. */
void cif_frame_queue_set_flushing(CifFrameQueue *queue, gboolean flushing);
gboolean cif_frame_queue_is_flushing(CifFrameQueue *queue);

/* Drains, and tells whether a failure to start the next frame is the first failure to report. */
gboolean cif_frame_queue_fail(CifFrameQueue *queue);

/* What upstream should be told. Each result of a push is given once; a failure to finish a frame
 * stands until a flush, and discards the frames after it. */
GstFlowReturn cif_frame_queue_take_flow(CifFrameQueue *queue);

/* Withdraws a result that was no error: that downstream was unlinked, flushing or at its end. If
 * that still holds, the next push says so again. */
void cif_frame_queue_forget_refusal(CifFrameQueue *queue);
