/* Events and queries that travel against the frames: navigation, QoS and latency. */
#include "tests/support/rig.h"
#include "tests/support/runner.h"

static Rig *playing_rig(const char *properties, const char *downstream) {
  test_note("%s", properties);
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  Rig *rig = rig_new("%s", properties);
  rig_set_downstream(rig, downstream);
  image_free(rig_filter(rig, input));
  return rig;
}

static GstEvent *navigate(Rig *rig, GstEvent *sent) {
  g_assert_true(gst_harness_push_upstream_event(rig->harness, sent));
  for (GstEvent *event; (event = gst_harness_try_pull_upstream_event(rig->harness));) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION)
      return event;
    gst_event_unref(event);
  }
  test_fail("no navigation event came upstream");
}

TEST(the_pointer_is_mapped_back_to_the_input) {
  /* Where the input's point 10,20 is shown. */
  static const struct {
    const char *properties, *downstream;
    double x, y;
  } cases[] = {
      {"op=none", "", 10, 20},
      {"op=negate", "", 10, 20},
      {"op=reflect", "", 54, 20},
      {"op=rotate", "", 28, 10},
      {"op=rotate angle=30", "", 14.947, 9.536},
      {"op=scale scale-factor=0.5", "", 5, 10},
      {"op=scale", "width=128,height=128", 20, 56},
      {"op=scale zoom=2 center-x=0", "", 20, 16},
      {"op=scale crop-to-fit=true", "width=96,height=96", 4, 40},
      {"op=crop+translate crop-left=4 crop-top=6 offset-x=1 offset-y=-2", "", 7, 12},
  };
  FOR_EACH (one, cases) {
    g_autoptr(Rig) rig = playing_rig(one->properties, one->downstream);
    g_autoptr(GstEvent) event =
        navigate(rig, gst_navigation_event_new_mouse_button_press(1, one->x, one->y, 0));
    int button;
    double x, y;
    g_assert_true(gst_navigation_event_parse_mouse_button_event(event, &button, &x, &y));
    g_assert_cmpint(button, ==, 1);
    g_assert_cmpfloat_with_epsilon(x, 10, 0.01);
    g_assert_cmpfloat_with_epsilon(y, 20, 0.01);
  }
}

TEST(key_presses_pass_unchanged) {
  g_autoptr(Rig) rig = playing_rig("op=rotate", "");
  g_autoptr(GstEvent) event = navigate(rig, gst_navigation_event_new_key_press("q", 0));
  const char *key;
  g_assert_true(gst_navigation_event_parse_key_event(event, &key));
  g_assert_cmpstr(key, ==, "q");
}

TEST(the_pointer_may_move_before_any_caps) {
  g_autoptr(Rig) rig = rig_new("op=rotate");
  g_autoptr(GstEvent) event = navigate(rig, gst_navigation_event_new_mouse_move(3, 4, 0));
  g_assert_cmpint(gst_navigation_event_get_type(event), ==, GST_NAVIGATION_EVENT_MOUSE_MOVE);
}

/* Sends frames 1 and 100 after downstream said it is a second late; returns the first one out. */
static GstClockTime first_frame_when_late(const char *properties) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = playing_rig(properties, "");
  gst_harness_push_upstream_event(rig->harness,
                                  gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, 0));
  rig_push(rig, stamp(image_to_buffer(input), 1));
  g_autoptr(GstSample) output = rig_process(rig, stamp(image_to_buffer(input), 100));
  return GST_BUFFER_PTS(gst_sample_get_buffer(output));
}

TEST(late_frames_are_dropped_only_with_qos) {
  g_assert_cmpuint(first_frame_when_late("op=negate"), ==, FRAME_DURATION);
  g_assert_cmpuint(first_frame_when_late("op=negate qos=true"), ==, 100 * FRAME_DURATION);
}

#define UPSTREAM_MIN (5 * GST_MSECOND)
#define UPSTREAM_MAX (40 * GST_MSECOND)

static GstPadProbeReturn answer_latency(GstPad *pad, GstPadProbeInfo *info, gpointer max) {
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
    return GST_PAD_PROBE_OK;
  gst_query_set_latency(query, TRUE, UPSTREAM_MIN, *(GstClockTime *)max);
  return GST_PAD_PROBE_HANDLED;
}

/* The maximum that downstream is told; the minimum must be upstream's. */
static GstClockTime max_latency(const char *properties, GstClockTime upstream_max) {
  g_autoptr(Rig) rig = playing_rig(properties, "");
  gst_pad_add_probe(rig->harness->srcpad, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, answer_latency,
                    &upstream_max, NULL);
  g_autoptr(GstQuery) query = gst_query_new_latency();
  g_assert_true(gst_pad_peer_query(rig->harness->sinkpad, query));
  gboolean live;
  GstClockTime min, max;
  gst_query_parse_latency(query, &live, &min, &max);
  g_assert_true(live);
  g_assert_cmpuint(min, ==, UPSTREAM_MIN);
  return max;
}

TEST(one_waiting_frame_adds_to_the_maximum_latency_only) {
  g_assert_cmpfloat_with_epsilon(max_latency("op=negate max-in-flight=6", UPSTREAM_MAX),
                                 UPSTREAM_MAX + (double)FRAME_DURATION, 10);
  g_assert_cmpuint(max_latency("op=negate max-in-flight=1", UPSTREAM_MAX), ==, UPSTREAM_MAX);
  g_assert_cmpuint(max_latency("op=none", UPSTREAM_MAX), ==, UPSTREAM_MAX);
  g_assert_cmpuint(max_latency("op=negate", GST_CLOCK_TIME_NONE), ==, GST_CLOCK_TIME_NONE);
}
