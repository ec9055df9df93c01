#include "round.h"

/* Answers a flushing seek as GstBaseSrc does. */
static gboolean handle_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  Round *round = gst_pad_get_element_private(pad);
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK) {
    ROUND_SET(round, is_interrupted, TRUE);
    gst_pad_push_event(pad, gst_event_new_flush_start());
    g_mutex_lock(&round->stream_lock);
    gst_pad_push_event(pad, gst_event_new_flush_stop(TRUE));
    judge_forget(round);
    ROUND_SET(round, is_interrupted, FALSE);
    g_mutex_unlock(&round->stream_lock);
  }
  gst_event_unref(event);
  return TRUE;
}

/* The pad pushes one thing at a time, so a frame shows that the event before it has left. */
static GstPadProbeReturn note_push(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Round *round = data;
  gboolean is_frame = GST_IS_BUFFER(info->data);
  if (is_frame || GST_EVENT_IS_STICKY(info->data))
    ROUND_SET(round, is_sending_sticky, !is_frame);
  return GST_PAD_PROBE_OK;
}

void application_attach(Round *round) {
  g_autoptr(GstPad) output = gst_element_get_static_pad(round->filter, "src");
  gst_pad_add_probe(output, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, note_push, round, NULL);
  round->source = gst_object_ref_sink(gst_pad_new("source", GST_PAD_SRC));
  gst_pad_set_element_private(round->source, round);
  gst_pad_set_event_function(round->source, handle_event);
  g_autoptr(GstPad) pad = gst_element_get_static_pad(round->filter, "sink");
  g_assert_cmpint(gst_pad_link_full(round->source, pad, GST_PAD_LINK_CHECK_NOTHING), ==, 0);
}

static void set_filter_state(Round *round, GstState state) {
  if (gst_element_set_state(round->filter, state) != GST_STATE_CHANGE_SUCCESS)
    round_fail(round, "the filter did not reach %s", gst_element_state_get_name(state));
}

static GMutex setter_lock;

static void set_value(Round *round, int index, int value) {
  g_mutex_lock(&round->lock);
  Setting setting = g_array_index(round->settings, Setting, round->settings->len - 1);
  setting.value[index] = value;
  g_array_append_val(round->settings, setting);
  round->is_setting = TRUE;
  g_mutex_unlock(&round->lock);
  gst_util_set_object_arg(G_OBJECT(round->filter), round->subject->properties[index].name,
                          round->subject->properties[index].values[value]);
  ROUND_SET(round, is_setting, FALSE);
}

/* Regions at the start are an error, unless the op happens to be redact. */
static void start_filter(Round *round, GstState state) {
  g_mutex_lock(&setter_lock);
  set_value(round, PROPERTY_REGIONS, 0);
  set_filter_state(round, state);
  g_mutex_unlock(&setter_lock);
}

/* From the sink to the source, as a bin does it. */
void application_set_state(Round *round, GstState state) {
  gboolean streams = state >= GST_STATE_PAUSED, streamed = round->state >= GST_STATE_PAUSED;
  round->state = state;
  ROUND_SET(round, sink_prerolls, state != GST_STATE_PLAYING);
  if (!streams)
    ROUND_SET(round, is_interrupted, TRUE);
  if (streams != streamed)
    downstream_set_flushing(round, !streams);
  gst_pad_set_active(round->sink, streams);
  (streams && !streamed ? start_filter : set_filter_state)(round, state);
  if (streams == streamed)
    return;
  g_mutex_lock(&round->stream_lock);
  gst_pad_set_active(round->source, streams);
  upstream_drop_pool(round);
  judge_forget(round);
  if (streams)
    ROUND_SET(round, is_interrupted, FALSE);
  g_mutex_unlock(&round->stream_lock);
}

static void seek(Round *round, GRand *random) {
  if (!gst_pad_push_event(round->sink,
                          gst_event_new_seek(1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                             GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_NONE, 0)))
    round_fail(round, "a seek was refused");
}

static void pause_or_play(Round *round, GRand *random) {
  application_set_state(round,
                        g_rand_int_range(random, 0, 4) ? GST_STATE_PLAYING : GST_STATE_PAUSED);
}

static void restart(Round *round, GRand *random) {
  application_set_state(round, g_rand_boolean(random) ? GST_STATE_READY : GST_STATE_NULL);
  g_object_set(round->filter, "max-in-flight", g_rand_int_range(random, 1, 7), NULL);
  pause_or_play(round, random);
}

/* Until 1.28.5, any pad of GStreamer's may lose a sticky event for good if it is linked just after
 * that event has found no peer. So the link may race with anything but such an event. */
static void relink(Round *round, GRand *random) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(round->filter, "src");
  ROUND_SET(round, was_unlinked, TRUE);
  g_assert_true(gst_pad_unlink(pad, round->sink));
  round_pause(round, random);
  ROUND_LOCKED(round);
  while (round->is_sending_sticky)
    g_cond_wait(&round->changed, &round->lock);
  g_assert_cmpint(gst_pad_link_full(pad, round->sink, GST_PAD_LINK_CHECK_NOTHING), ==, 0);
}

static void ask(Round *round, GRand *random) {
  g_autoptr(GstQuery) latency = gst_query_new_latency();
  gst_pad_peer_query(round->sink, latency);
  g_autoptr(GstCaps) caps = gst_pad_peer_query_caps(round->sink, NULL);
  if (gst_caps_is_empty(caps))
    round_fail(round, "the filter offers no caps");
}

const Action application_actions[] = {
    {"flushing seek", 8, seek}, {"pause or play", 10, pause_or_play}, {"restart", 1, restart},
    {"relink", 2, relink},      {"latency and caps queries", 2, ask}, {0},
};

static void set_property(Round *round, GRand *random) {
  int index = g_rand_boolean(random) ? PROPERTY_MAIN : g_rand_int_range(random, 0, N_PROPERTIES);
  g_mutex_lock(&setter_lock);
  set_value(round, index, g_rand_int_range(random, 0, round->subject->properties[index].n_values));
  g_mutex_unlock(&setter_lock);
}

static void toggle_stats(Round *round, GRand *random) {
  if (round->subject == &filter_subject)
    g_object_set(round->filter, "post-stats", g_rand_int_range(random, 0, 4) == 0, NULL);
}

const Action property_actions[] = {
    {"property", 5, set_property},
    {"post-stats", 1, toggle_stats},
    {0},
};
