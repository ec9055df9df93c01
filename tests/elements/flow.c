/* Frames in flight: none is lost, late or out of order, whatever happens around them. */
#include "tests/support/pipeline.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#include <gst/base/gstbasetransform.h>

static const int depths[] = {1, 2, 4, 16};

static Image *frame_image(guint number) {
  return image_new_noise("NV12", 64, 48, number);
}

static GstBuffer *frame_buffer(guint number) {
  g_autoptr(Image) image = frame_image(number);
  return stamp(image_to_buffer(image), number);
}

static Rig *negating_rig(int max_in_flight) {
  test_note("max-in-flight=%d", max_in_flight);
  Rig *rig = rig_new("op=negate max-in-flight=%d", max_in_flight);
  g_assert_true(rig_try_caps(rig, video_caps("NV12", 64, 48, NULL)));
  return rig;
}

static void assert_is_frame(GstSample *sample, guint number, const char *properties) {
  GstBuffer *buffer = gst_sample_get_buffer(sample);
  g_assert_cmpuint(GST_BUFFER_OFFSET(buffer), ==, number);
  g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, number * FRAME_DURATION);
  g_assert_cmpuint(GST_BUFFER_DURATION(buffer), ==, FRAME_DURATION);
  g_autoptr(Image) input = frame_image(number);
  assert_sample_filtered(sample, input, properties);
}

static void expect_frame(Rig *rig, guint number) {
  g_autoptr(GstSample) sample = rig_pull(rig);
  assert_is_frame(sample, number, "op=negate");
}

static void expect_event_next(Rig *rig, GstEventType type) {
  g_autoptr(GstEvent) event = GST_EVENT_CAST(rig_pull_item(rig));
  g_assert_true(GST_IS_EVENT(event));
  g_assert_cmpstr(GST_EVENT_TYPE_NAME(event), ==, gst_event_type_get_name(type));
}

/* Leaves frame 0 in flight behind a blocked downstream. One more could block upstream. */
static Rig *rig_with_held_frame(void) {
  Rig *rig = negating_rig(4);
  rig_hold(rig);
  rig_push(rig, frame_buffer(0));
  rig_wait_until_blocked(rig);
  return rig;
}

/* The pause gives whatever comes next the chance to overtake the held frame. */
static gpointer release_after_a_pause(gpointer rig) {
  g_usleep(20 * G_TIME_SPAN_MILLISECOND);
  rig_release(rig);
  return NULL;
}

static GThread *release_soon(Rig *rig) {
  return g_thread_new("release", release_after_a_pause, rig);
}

TEST(one_frame_in_gives_one_out) {
  FOR_EACH (depth, depths) {
    g_autoptr(Rig) rig = negating_rig(*depth);
    for (guint i = 0; i < 20; i++) {
      rig_push(rig, frame_buffer(i));
      expect_frame(rig, i);
    }
    g_assert_cmpint(rig->output_thread == g_thread_self(), ==, *depth == 1);
  }
}

static GstEvent *marker_event_new(void) {
  return gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty("marker"));
}

TEST(frames_and_events_keep_their_order) {
  enum { N_FRAMES = 200, MARKER_EVERY = 23 };
  FOR_EACH (depth, depths) {
    g_autoptr(Rig) rig = negating_rig(*depth);
    for (guint i = 0; i < N_FRAMES; i++) {
      rig_push(rig, frame_buffer(i));
      if (i % MARKER_EVERY == 0)
        rig_send(rig, marker_event_new());
    }
    rig_send(rig, gst_event_new_eos());
    for (guint i = 0; i < N_FRAMES; i++) {
      expect_frame(rig, i);
      if (i % MARKER_EVERY == 0)
        expect_event_next(rig, GST_EVENT_CUSTOM_DOWNSTREAM);
    }
    expect_event_next(rig, GST_EVENT_EOS);
  }
}

TEST(no_serialized_event_overtakes_a_frame) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  GstEvent *events[] = {gst_event_new_eos(),
                        gst_event_new_segment(&segment),
                        gst_event_new_segment_done(GST_FORMAT_TIME, GST_SECOND),
                        gst_event_new_gap(GST_SECOND, GST_SECOND),
                        gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "late", NULL)),
                        gst_event_new_stream_start("next"),
                        marker_event_new()};
  FOR_EACH (event, events) {
    g_autoptr(Rig) rig = rig_with_held_frame();
    GstEventType type = GST_EVENT_TYPE(*event);
    test_note("%s", gst_event_type_get_name(type));
    GThread *thread = release_soon(rig);
    rig_send(rig, *event);
    g_thread_join(thread);
    expect_frame(rig, 0);
    expect_event_next(rig, type);
  }
}

TEST(a_drain_query_returns_after_the_frames) {
  g_autoptr(Rig) rig = rig_with_held_frame();
  guint before = g_async_queue_length(rig->output);
  GThread *thread = release_soon(rig);
  g_autoptr(GstQuery) drain = gst_query_new_drain();
  gst_pad_peer_query(rig->harness->srcpad, drain);
  g_assert_cmpint(g_async_queue_length(rig->output), ==, before + 1);
  g_thread_join(thread);
}

TEST(new_caps_wait_for_the_frames_before_them) {
  g_autoptr(Image) other = image_new_noise("RGB", 33, 71, 1);
  g_autoptr(Rig) rig = rig_with_held_frame();
  GThread *thread = release_soon(rig);
  rig_set_caps(rig, other, NULL);
  rig_push(rig, image_to_buffer(other));
  g_thread_join(thread);
  expect_frame(rig, 0);
  g_autoptr(GstSample) output = rig_pull(rig);
  assert_sample_filtered(output, other, "op=negate");
}

TEST(a_new_setting_does_not_overtake_or_touch_earlier_frames) {
  static const char *const settings[] = {"op=none", "op=rotate", "op=blur"};
  FOR_EACH (properties, settings) {
    g_autoptr(Rig) rig = rig_with_held_frame();
    set_properties(rig->filter, *properties);
    GThread *thread = release_soon(rig);
    rig_push(rig, frame_buffer(1));
    g_thread_join(thread);
    expect_frame(rig, 0);
    g_autoptr(GstSample) output = rig_pull(rig);
    assert_is_frame(output, 1, *properties);
  }
}

TEST(formats_and_sizes_may_change_on_every_frame) {
  const char *properties = "op=blur+rotate+scale scale-factor=0.7";
  g_autoptr(Rig) rig = rig_new("%s", properties);
  g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
  FOR_EACH (format, all_formats) {
    Image *input = image_new_noise(format->name, 20 + inputs->len * 37 % 100, 60 - inputs->len, 1);
    g_ptr_array_add(inputs, input);
    rig_set_caps(rig, input, NULL);
    rig_push(rig, image_to_buffer(input));
  }
  for (guint i = 0; i < inputs->len; i++) {
    g_autoptr(GstSample) output = rig_pull(rig);
    assert_sample_filtered(output, inputs->pdata[i], properties);
  }
}

TEST(flags_stay_on_their_own_frame) {
  static const guint flags[] = {GST_BUFFER_FLAG_DISCONT, 0, GST_BUFFER_FLAG_DISCONT,
                                GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_DELTA_UNIT, 0};
  const guint mask = GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_DELTA_UNIT;
  g_autoptr(Rig) rig = negating_rig(16);
  FOR_EACH (flag, flags) {
    GstBuffer *buffer = frame_buffer(0);
    GST_BUFFER_FLAG_SET(buffer, *flag);
    rig_push(rig, buffer);
  }
  FOR_EACH (flag, flags) {
    g_autoptr(GstSample) output = rig_pull(rig);
    g_assert_cmphex(GST_BUFFER_FLAGS(gst_sample_get_buffer(output)) & mask, ==, *flag);
  }
}

TEST(a_flush_discards_frames_in_flight) {
  g_autoptr(Rig) rig = rig_with_held_frame();
  rig_flush(rig);
  rig_release(rig);
  rig_push(rig, frame_buffer(50));
  expect_frame(rig, 50);
  rig_assert_no_frame(rig);
}

static gpointer push_until_refused(gpointer data) {
  Rig *rig = data;
  GstFlowReturn flow;
  while ((flow = gst_pad_push(rig->harness->srcpad, frame_buffer(0))) == GST_FLOW_OK)
    continue;
  return GINT_TO_POINTER(flow);
}

TEST(a_flush_frees_a_blocked_upstream) {
  FOR_EACH (depth, depths) {
    g_autoptr(Rig) rig = negating_rig(*depth);
    rig_hold(rig);
    GThread *thread = g_thread_new("upstream", push_until_refused, rig);
    rig_wait_until_blocked(rig);
    rig_send(rig, gst_event_new_flush_start());
    g_assert_cmpint(GPOINTER_TO_INT(g_thread_join(thread)), ==, GST_FLOW_FLUSHING);
    rig_release(rig);
    rig_send(rig, gst_event_new_flush_stop(TRUE));
    rig_send_segment(rig, 0);
    rig_push(rig, frame_buffer(1));
    expect_frame(rig, 1);
  }
}

typedef struct {
  gint n_taken; /* frames that upstream has handed in, and can no longer drop */
  int leads[40], n_consumed;
} Race;

/* The pause lets upstream get as far ahead as the filter allows; a longer one would do too. */
static GstPadProbeReturn consume_slowly(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Race *race = data;
  g_usleep(10 * G_TIME_SPAN_MILLISECOND);
  race->leads[race->n_consumed] = g_atomic_int_get(&race->n_taken) - race->n_consumed - 1;
  race->n_consumed++;
  return GST_PAD_PROBE_DROP;
}

/* An element without a thread of its own has a lead of 0. A busy machine can make the work on a
 * frame look slow, and so earn the next few a longer lead. */
TEST(a_slow_consumer_is_one_frame_behind_upstream) {
  FOR_EACH (depth, depths) {
    g_autoptr(Rig) rig = negating_rig(*depth);
    rig_push(rig, frame_buffer(0));
    expect_frame(rig, 0);
    rig_assert_no_frame(rig);
    Race race = {0};
    gst_pad_add_probe(GST_BASE_TRANSFORM_SRC_PAD(rig->filter), GST_PAD_PROBE_TYPE_BUFFER,
                      consume_slowly, &race, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(race.leads); i++) {
      g_atomic_int_inc(&race.n_taken);
      rig_push(rig, frame_buffer(i));
    }
    rig_send(rig, gst_event_new_eos());
    int n_fresh = 0;
    FOR_EACH (lead, race.leads)
      n_fresh += *lead <= 1;
    g_assert_cmpint(n_fresh, >=, G_N_ELEMENTS(race.leads) / 3);
  }
}

TEST(a_flush_restarts_an_ended_stream) {
  g_autoptr(Rig) rig = negating_rig(4);
  rig_push(rig, frame_buffer(0));
  rig_send(rig, gst_event_new_eos());
  expect_frame(rig, 0);
  rig_flush(rig);
  rig_push(rig, frame_buffer(1));
  expect_frame(rig, 1);
}

TEST(downstreams_refusal_reaches_upstream) {
  static const GstFlowReturn flows[] = {GST_FLOW_EOS, GST_FLOW_NOT_LINKED, GST_FLOW_ERROR};
  FOR_EACH (depth, depths)
    FOR_EACH (flow, flows) {
      g_autoptr(Rig) rig = negating_rig(*depth);
      rig->flow = *flow;
      g_assert_cmpint(GPOINTER_TO_INT(push_until_refused(rig)), ==, *flow);
      rig_flush(rig);
      rig->flow = GST_FLOW_OK;
      rig_push(rig, frame_buffer(1));
      expect_frame(rig, 1);
    }
}

static Pipeline *ball_pipeline_new(const char *filter) {
  return pipeline_new("videotestsrc pattern=ball ! "
                      "video/x-raw,format=NV12,width=64,height=48,framerate=10/1 ! "
                      "%s backend=%s ! appsink name=out sync=false max-buffers=1",
                      filter, test_backend());
}

static void expect_pts(Pipeline *pipeline, GstClockTime first, int count) {
  for (int i = 0; i < count; i++) {
    g_autoptr(GstSample) sample = pipeline_pull(pipeline);
    g_assert_nonnull(sample);
    g_assert_cmpuint(GST_BUFFER_PTS(gst_sample_get_buffer(sample)), ==,
                     first + i * GST_SECOND / 10);
  }
}

TEST(seeks_land_on_their_frame_paused_or_playing) {
  g_autoptr(Pipeline) pipeline = ball_pipeline_new("cudaimgfilter op=blur");
  for (int i = 0; i < 10; i++) {
    GstClockTime target = (i * 7 % 10) * GST_SECOND;
    pipeline_set_state(pipeline, i % 2 ? GST_STATE_PLAYING : GST_STATE_PAUSED);
    g_assert_true(
        gst_element_seek_simple(pipeline->bin, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, target));
    pipeline_set_state(pipeline, GST_STATE_PLAYING);
    expect_pts(pipeline, target, 6);
  }
}

TEST(a_pipeline_stops_and_starts_again_with_frames_in_flight) {
  g_autoptr(Pipeline) pipeline = ball_pipeline_new("cudaimgfilter op=rotate");
  for (int i = 0; i < 6; i++) {
    pipeline_set_state(pipeline, GST_STATE_PAUSED);
    pipeline_set_state(pipeline, GST_STATE_READY);
    pipeline_set_state(pipeline, GST_STATE_PLAYING);
    expect_pts(pipeline, 0, 3);
    pipeline_set_state(pipeline, i % 2 ? GST_STATE_NULL : GST_STATE_READY);
    /* In READY an appsink keeps what it had queued. */
    gst_element_set_state(GST_ELEMENT(pipeline->sink), GST_STATE_NULL);
  }
}

static gpointer blur_many_frames(gpointer data) {
  int sigma = GPOINTER_TO_INT(data);
  g_autofree char *properties = g_strdup_printf("op=blur sigma=%d", sigma);
  g_autoptr(Image) input = image_new_pattern("NV12", 320, 240, PATTERN_BLOCKS, sigma);
  g_autoptr(Image) expected = reference_filter(input, NULL, properties, NULL);
  g_autoptr(Rig) rig = rig_new("%s", properties);
  g_autoptr(Image) first = rig_filter(rig, input);
  assert_image_matches(first, expected);
  for (int i = 0; i < 30; i++)
    rig_push(rig, image_to_buffer(input));
  for (int i = 0; i < 30; i++) {
    g_autoptr(GstSample) output = rig_pull(rig);
    g_autoptr(Image) got = image_from_sample(output);
    assert_image_matches(got, first);
  }
  return g_steal_pointer(&first);
}

TEST(filters_in_one_process_do_not_disturb_each_other) {
  GThread *threads[4];
  Image *together[4];
  for (int i = 0; i < 4; i++)
    threads[i] = g_thread_new("camera", blur_many_frames, GINT_TO_POINTER(i + 1));
  for (int i = 0; i < 4; i++)
    together[i] = g_thread_join(threads[i]);
  for (int i = 0; i < 4; i++) {
    g_autoptr(Image) alone = blur_many_frames(GINT_TO_POINTER(i + 1));
    assert_image_matches(together[i], alone);
    image_free(together[i]);
  }
}
