/* Orders of events that the random rounds meet only by chance. */
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

/* Downstream refuses a frame after upstream's push of it has returned. */
static Rig *rig_with_refused_frame(const Image *input, GstFlowReturn refusal) {
  Rig *rig = rig_new("op=negate");
  rig_set_caps(rig, input, NULL);
  rig->flow = refusal;
  rig_hold(rig);
  rig_push(rig, image_to_buffer(input));
  rig_release(rig);
  rig_assert_no_frame(rig);
  rig->flow = GST_FLOW_OK;
  return rig;
}

TEST(the_end_of_one_segment_does_not_end_the_next) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_with_refused_frame(input, GST_FLOW_EOS);
  rig_send(rig, gst_event_new_segment_done(GST_FORMAT_TIME, 0));
  rig_send_segment(rig, 0);
  g_autoptr(Image) output = rig_filter(rig, input);
  assert_filtered(output, input, "op=negate");
}

TEST(a_sink_that_was_replaced_does_not_stop_the_stream) {
  static const GstFlowReturn refusals[] = {GST_FLOW_NOT_LINKED, GST_FLOW_FLUSHING, GST_FLOW_EOS};
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  FOR_EACH (refusal, refusals) {
    g_autoptr(Rig) rig = rig_with_refused_frame(input, *refusal);
    gst_harness_push_upstream_event(rig->harness, gst_event_new_reconfigure());
    g_autoptr(Image) output = rig_filter(rig, input);
    assert_filtered(output, input, "op=negate");
  }
}

static GstPadProbeReturn change_op_then_regions(GstPad *pad, GstPadProbeInfo *info, gpointer rig) {
  if (GST_QUERY_TYPE(GST_PAD_PROBE_INFO_QUERY(info)) == GST_QUERY_ALLOCATION)
    set_properties(((Rig *)rig)->filter, "op=redact regions=<<30,20,30,20>>");
  return GST_PAD_PROBE_OK;
}

/* The pool is renewed after the frame has read its settings, and before it is redacted. */
TEST(a_frame_takes_its_regions_with_its_other_settings) {
  const char *before = "op=redact+negate regions=<<0,0,30,20>>";
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("%s", before);
  rig_set_caps(rig, input, NULL);
  gst_pad_add_probe(rig->harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
                    change_op_then_regions, rig, NULL);
  gst_harness_push_upstream_event(rig->harness, gst_event_new_reconfigure());
  g_autoptr(Image) first = rig_filter(rig, input);
  assert_filtered(first, input, before);
  g_autoptr(Image) second = rig_filter(rig, input);
  assert_filtered(second, input, "op=redact regions=<<30,20,30,20>>");
}

/* Whether that keeps the tags depends on GStreamer's version. */
TEST(a_stream_that_starts_again_keeps_its_orientation_as_long_as_its_tags) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("video-direction=auto");
  rig_send(rig, gst_event_new_stream_start("same"));
  rig_set_caps(rig, input, NULL);
  rig_send(rig, gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, "rotate-180", NULL)));
  image_free(rig_filter(rig, input));
  rig_send(rig, gst_event_new_stream_start("same"));
  g_autoptr(GstEvent) tag = gst_pad_get_sticky_event(rig->harness->srcpad, GST_EVENT_TAG, 0);
  g_autoptr(Image) output = rig_filter(rig, input);
  assert_filtered(output, input, tag ? "video-direction=180" : "video-direction=identity");
}

/* Caps that wait for a tag are refused only with the first frame, when the segment is here too. */
TEST(held_events_outlast_a_refusal_of_their_caps) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  for (int ends_first = 0; ends_first < 2; ends_first++) {
    g_autoptr(Rig) rig = rig_new("op=negate video-direction=auto");
    rig_set_downstream(rig, "width=48,height=64");
    rig_set_caps(rig, input, NULL);
    rig_assert_refuses(rig, image_to_buffer(input), "Downstream wants");
    if (ends_first) {
      rig_send(rig, gst_event_new_eos());
      rig_send(rig, gst_event_new_stream_start("next"));
    }
    rig_set_downstream(rig, "");
    rig_push(rig, image_to_buffer(input));
    gst_event_unref(rig_pull_event(rig, GST_EVENT_CAPS));
    gst_event_unref(rig_pull_event(rig, GST_EVENT_SEGMENT));
    g_autoptr(GstSample) output = rig_pull(rig);
    assert_sample_filtered(output, input, "op=negate");
  }
}

static gpointer push_until_refused(gpointer data) {
  Rig *rig = data;
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  GstFlowReturn flow = GST_FLOW_OK;
  while (flow == GST_FLOW_OK)
    flow = gst_pad_push(rig->harness->srcpad, image_to_buffer(input));
  return GINT_TO_POINTER(flow);
}

/* The stress test's sink gives its buffers back when it flushes; this one keeps them. */
TEST(a_flush_or_a_stop_ends_the_wait_for_a_hoarded_pool) {
  for (int i = 0; i < 20; i++) {
    g_autoptr(Rig) rig = rig_new("op=negate");
    rig->requires_pool = TRUE;
    rig->pool_max = 2;
    g_assert_true(rig_try_caps(rig, video_caps("GRAY8", 64, 48, NULL)));
    GThread *upstream = g_thread_new("upstream", push_until_refused, rig);
    g_autoptr(GstSample) first = rig_pull(rig);
    g_autoptr(GstSample) second = rig_pull(rig);
    g_assert_true(gst_sample_get_buffer(first) != gst_sample_get_buffer(second));
    if (i % 2)
      gst_element_set_state(rig->filter, GST_STATE_READY);
    else
      rig_send(rig, gst_event_new_flush_start());
    g_assert_cmpint(GPOINTER_TO_INT(g_thread_join(upstream)), ==, GST_FLOW_FLUSHING);
  }
}

typedef struct {
  GstPad *pad;
  GstCaps *caps;
  gint is_over, n_answers;
} Asker;

static gpointer ask_for_pools(gpointer data) {
  Asker *asker = data;
  while (!g_atomic_int_get(&asker->is_over)) {
    g_autoptr(GstQuery) query = gst_query_new_allocation(asker->caps, TRUE);
    if (!gst_pad_query(asker->pad, query))
      continue;
    g_autoptr(GstAllocator) allocator = NULL;
    gst_query_parse_nth_allocation_param(query, 0, &allocator, NULL);
    g_assert_true(GST_IS_ALLOCATOR(allocator));
    g_atomic_int_inc(&asker->n_answers);
  }
  return NULL;
}

/* Unlike buffers and events, queries get through a pad that is being shut. */
TEST(a_query_during_a_stop_gets_a_whole_answer_or_none) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(GstCaps) caps = image_caps(input, NULL);
  for (int i = 0; i < 200; i++) {
    g_autoptr(Rig) rig = rig_new("op=negate");
    image_free(rig_filter(rig, input));
    g_autoptr(GstPad) pad = gst_element_get_static_pad(rig->filter, "sink");
    Asker asker = {.pad = pad, .caps = caps};
    GThread *upstream = g_thread_new("upstream", ask_for_pools, &asker);
    while (g_atomic_int_get(&asker.n_answers) == 0)
      g_usleep(50);
    gst_element_set_state(rig->filter, GST_STATE_READY);
    g_atomic_int_set(&asker.is_over, TRUE);
    g_thread_join(upstream);
  }
}

typedef struct {
  GstPad *pad;
  const Image *input;
} Sender;

static gpointer send_frame_at_once(gpointer data) {
  const Sender *sender = data;
  g_autoptr(GstCaps) caps = image_caps(sender->input, NULL);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  while (!gst_pad_send_event(sender->pad, gst_event_new_stream_start("early")))
    g_thread_yield();
  gst_pad_send_event(sender->pad, gst_event_new_caps(caps));
  gst_pad_send_event(sender->pad, gst_event_new_segment(&segment));
  return GINT_TO_POINTER(gst_pad_chain(sender->pad, image_to_buffer(sender->input)));
}

static GstBusSyncReply dawdle_at_warnings(GstBus *bus, GstMessage *message, gpointer unused) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING)
    g_usleep(2000);
  gst_message_unref(message);
  return GST_BUS_DROP;
}

/* The pad opens before the back end starts, which for CUDA can take many frames' time. */
TEST(a_frame_that_comes_during_the_start_waits_for_it) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=negate");
  g_autoptr(GstPad) pad = gst_element_get_static_pad(rig->filter, "sink");
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_bus_set_sync_handler(bus, dawdle_at_warnings, NULL, NULL);
  gst_element_set_bus(rig->filter, bus);
  set_properties(rig->filter, "sigma=3"); /* unused, so each start begins with a warning */
  for (int i = 0; i < 50; i++) {
    gst_element_set_state(rig->filter, GST_STATE_READY);
    GThread *upstream = g_thread_new("upstream", send_frame_at_once, &(Sender){pad, input});
    g_usleep(200);
    gst_element_set_state(rig->filter, GST_STATE_PLAYING);
    g_assert_cmpint(GPOINTER_TO_INT(g_thread_join(upstream)), ==, GST_FLOW_OK);
    g_autoptr(GstSample) output = rig_pull(rig);
    assert_sample_filtered(output, input, "op=negate");
  }
}

#ifdef HAVE_CUDA_MEMORY
/* From 1.24, what the host writes to CUDA memory is uploaded some time after the filter maps it. */
CUDA_TEST(upstream_may_write_to_cuda_memory_as_soon_as_it_has_it_back) {
  enum { N_FRAMES = 8 };
  g_autoptr(Rig) rig = rig_new("op=negate");
  gst_harness_set_sink_caps_str(rig->harness, "video/x-raw(memory:CUDAMemory)");
  GstCaps *caps = video_caps("NV12", 64, 48, NULL);
  gst_caps_set_features_simple(caps, gst_caps_features_from_string("memory:CUDAMemory"));
  g_assert_true(rig_try_caps(rig, caps));
  g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
  Image *inputs[N_FRAMES];
  for (int i = 0; i < N_FRAMES; i++) {
    inputs[i] = image_new_noise("NV12", 64, 48, i);
    rig_push(rig, pooled_buffer_from_image(pool, inputs[i]));
  }
  FOR_EACH (input, inputs) {
    g_autoptr(GstSample) output = rig_pull(rig);
    assert_sample_filtered(output, *input, "op=negate");
    image_free(*input);
  }
  gst_buffer_pool_set_active(pool, FALSE);
}
#endif
