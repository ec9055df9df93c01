#include "round.h"

#include "tests/support/pipeline.h"

#include <gst/video/gstvideopool.h>

void downstream_set_flushing(Round *round, gboolean flushing) {
  ROUND_LOCKED(round);
  round->sink_flushes = flushing;
  gst_clear_buffer(&round->last_buffer);
  g_cond_broadcast(&round->changed);
}

/* Keeps its last frame, as GstBaseSink does. */
static GstFlowReturn take_frame(GstPad *pad, GstObject *parent, GstBuffer *data) {
  Round *round = gst_pad_get_element_private(pad);
  g_autoptr(GstBuffer) buffer = data;
  g_autoptr(GstEvent) segment = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
  ROUND_SET(round, is_sending_sticky, FALSE);
  ROUND_LOCKED(round);
  while ((round->sink_blocks || round->sink_prerolls) && !round->sink_flushes)
    g_cond_wait(&round->changed, &round->lock);
  if (round->sink_flushes)
    return GST_FLOW_FLUSHING;
  if (!segment || gst_event_get_seqnum(segment) != round->segment_due)
    round_fail(round, "frame %" G_GUINT64_FORMAT " is not in its segment",
               GST_BUFFER_OFFSET(buffer));
  gst_buffer_replace(&round->last_buffer, buffer);
  GstFlowReturn flow = round->sink_flow;
  round->sink_flow = GST_FLOW_OK;
  round->refusals[flow == GST_FLOW_EOS] += flow != GST_FLOW_OK;
  return flow;
}

static gboolean take_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
    downstream_set_flushing(gst_pad_get_element_private(pad), type == GST_EVENT_FLUSH_START);
  gst_event_unref(event);
  return TRUE;
}

static void offer_pool(GstQuery *query, guint n_buffers) {
  GstCaps *caps;
  GstVideoInfo video;
  gst_query_parse_allocation(query, &caps, NULL);
  if (n_buffers == 0 || caps_have_cuda_memory(caps) || !gst_video_info_from_caps(&video, caps))
    return;
  g_autoptr(GstBufferPool) pool = gst_video_buffer_pool_new();
  gst_query_add_allocation_pool(query, pool, video.size, 1, n_buffers);
}

static GstCaps *caps_wanted(const Round *round) {
  GstCaps *system = gst_caps_new_empty_simple(round->subject->output);
  if (!round->sink_wants_cuda)
    return system;
  GstCaps *cuda = gst_caps_copy(system);
  gst_caps_set_features_simple(cuda, gst_caps_features_from_string("memory:CUDAMemory"));
  return gst_caps_merge(cuda, system);
}

static gboolean answer(GstPad *pad, GstObject *parent, GstQuery *query) {
  Round *round = gst_pad_get_element_private(pad);
  ROUND_LOCKED(round);
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    g_autoptr(GstCaps) caps = caps_wanted(round);
    gst_query_set_caps_result(query, caps);
  } else if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
    gst_query_set_accept_caps_result(query, TRUE);
  } else if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) {
    offer_pool(query, round->subject == &filter_subject ? round->sink_pool_size : 0);
  } else {
    return FALSE;
  }
  return TRUE;
}

void downstream_attach(Round *round) {
  round->sink = gst_object_ref_sink(gst_pad_new("sink", GST_PAD_SINK));
  gst_pad_set_element_private(round->sink, round);
  gst_pad_set_chain_function(round->sink, take_frame);
  gst_pad_set_event_function(round->sink, take_event);
  gst_pad_set_query_function(round->sink, answer);
  g_autoptr(GstPad) pad = gst_element_get_static_pad(round->filter, "src");
  g_assert_cmpint(gst_pad_link_full(pad, round->sink, GST_PAD_LINK_CHECK_NOTHING), ==, 0);
}

static void block(Round *round, GRand *random) {
  ROUND_SET(round, sink_blocks, TRUE);
  round_pause(round, random);
  ROUND_SET(round, sink_blocks, FALSE);
}

static void refuse_a_frame(Round *round, GRand *random) {
  ROUND_SET(round, sink_flow, g_rand_boolean(random) ? GST_FLOW_ERROR : GST_FLOW_EOS);
}

static void reconfigure(Round *round, GRand *random) {
  static const guint pool_sizes[] = {0, 0, 2, 3};
  ROUND_SET(round, sink_pool_size, pool_sizes[g_rand_int_range(random, 0, 4)]);
  ROUND_SET(round, sink_wants_cuda, round->uses_cuda_memory && g_rand_int_range(random, 0, 3));
  gst_pad_push_event(round->sink, gst_event_new_reconfigure());
}

const Action downstream_actions[] = {
    {"sink blocks", 6, block},
    {"sink refuses a frame", 3, refuse_a_frame},
    {"sink reconfigures", 1, reconfigure},
    {0},
};
