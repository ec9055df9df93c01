/* A GstHarness around the filter, with a bus and a downstream end that a test can steer.
 *
 * The harness keeps buffers and events apart; the rig keeps one queue, so their order shows, and
 * pairs each frame with the caps it came under. */
#pragma once

#include <gst/check/gstharness.h>

#include "tests/support/guard.h"

#define FRAME_DURATION (GST_SECOND / 30)

typedef struct {
  GstHarness *harness;
  GstElement *filter;
  GAsyncQueue *output; /* GstSample and GstEvent */
  GAsyncQueue *errors, *warnings, *element_messages;
  int n_caps_events;
  GThread *output_thread; /* the one that pushed the latest frame */

  /* Downstream's behaviour. Set these while no frame is in flight. */
  GstFlowReturn flow;
  gboolean requires_pool; /* it answers allocation queries with a guarded pool */
  Layout pool_layout;
  guint pool_min, pool_max;
  GstBufferPool *pool; /* the latest such pool */

  GMutex lock;
  GCond changed;
  gboolean holding, blocked, flushing;
} Rig;

/* A playing filter on the back end under test, given properties as in a launch line. */
Rig *rig_new(const char *properties, ...) G_GNUC_PRINTF(1, 2);
/* Any chain of elements; `filter` is the one with that name. */
Rig *rig_new_launch(const char *launch);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* Sets properties, such as "op=blur sigma=3", one after another. */
void set_properties(GstElement *element, const char *properties);
/* The nick of an enum property's value. */
const char *enum_property(GstElement *element, const char *name);

/* Limits downstream to system memory with these fields, such as "width=320". */
void rig_set_downstream(Rig *rig, const char *fields);
/* Sends caps, which it takes, and a segment if there is none. Returns whether they were accepted.
 */
gboolean rig_try_caps(Rig *rig, GstCaps *caps);
void rig_set_caps(Rig *rig, const Image *image, const char *fields);
void rig_send(Rig *rig, GstEvent *event);
void rig_send_segment(Rig *rig, GstClockTime start);
void rig_flush(Rig *rig);
/* The pool offered upstream for the current caps, active; NULL if there is none. */
GstBufferPool *rig_offered_pool(Rig *rig);
/* An active pool of so many buffers in ordinary memory, as upstream may keep for itself. */
GstBufferPool *plain_pool_new(gsize size, guint count);
GstBuffer *pooled_buffer_from_image(GstBufferPool *pool, const Image *image);

/* Gives a buffer the timestamps of frame `number`, and returns it. */
GstBuffer *stamp(GstBuffer *buffer, guint number);
/* These take the buffer, and fail on a flow error. */
void rig_push(Rig *rig, GstBuffer *buffer);
GstSample *rig_process(Rig *rig, GstBuffer *buffer);
/* One image in and one out. Sends plain caps first if none were sent. */
Image *rig_filter(Rig *rig, const Image *image);

/* These wait, and fail on an error message. The last two pass over anything else in the queue. */
GstMiniObject *rig_pull_item(Rig *rig);
GstSample *rig_pull(Rig *rig);
GstEvent *rig_pull_event(Rig *rig, GstEventType type);
/* Drains the filter and fails if a frame is left in the queue. */
void rig_assert_no_frame(Rig *rig);

/* Downstream blocks in its next frame, as a prerolling sink does, until released or flushed. */
void rig_hold(Rig *rig);
void rig_wait_until_blocked(Rig *rig);
void rig_release(Rig *rig);

/* Waits for an error or warning in one of the rig's queues; returns its text and its details. */
char *pop_message_text(GAsyncQueue *messages);
char *message_text(GstMessage *message);
/* Pushes a buffer, which it takes; it must yield no frame, and an error that contains `cause`. */
void rig_assert_refuses(Rig *rig, GstBuffer *buffer, const char *cause);
