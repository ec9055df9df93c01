#include "tests/support/rig.h"

#include <string.h>

#include "tests/support/runner.h"

enum { ERROR_POLL_MICROSECONDS = 20000 };

char *message_text(GstMessage *message) {
  g_autoptr(GError) error = NULL;
  g_autofree char *details = NULL;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    gst_message_parse_error(message, &error, &details);
  else
    gst_message_parse_warning(message, &error, &details);
  /* The first line of the details is a source path, in which a test could find any word. */
  const char *reason = details ? strchr(details, '\n') : NULL;
  return g_strconcat(error->message, reason, NULL);
}

char *pop_message_text(GAsyncQueue *messages) {
  g_autoptr(GstMessage) message = g_async_queue_pop(messages);
  return message_text(message);
}

static void assert_no_error(Rig *rig) {
  if (g_async_queue_length(rig->errors) > 0)
    test_fail("unexpected error: %s", pop_message_text(rig->errors));
}

static GstBusSyncReply sort_message(GstBus *bus, GstMessage *message, gpointer data) {
  Rig *rig = data;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    g_async_queue_push(rig->errors, message);
  else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING)
    g_async_queue_push(rig->warnings, message);
  else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ELEMENT)
    g_async_queue_push(rig->element_messages, message);
  else
    gst_message_unref(message);
  return GST_BUS_DROP;
}

static void set_flag(Rig *rig, gboolean *flag, gboolean value) {
  g_mutex_lock(&rig->lock);
  *flag = value;
  g_cond_broadcast(&rig->changed);
  g_mutex_unlock(&rig->lock);
}

static GstFlowReturn wait_while_holding(Rig *rig) {
  g_mutex_lock(&rig->lock);
  while (rig->holding && !rig->flushing) {
    rig->blocked = TRUE;
    g_cond_broadcast(&rig->changed);
    g_cond_wait(&rig->changed, &rig->lock);
  }
  rig->blocked = FALSE;
  rig->output_thread = g_thread_self();
  GstFlowReturn flow = rig->flushing ? GST_FLOW_FLUSHING : rig->flow;
  g_mutex_unlock(&rig->lock);
  return flow;
}

static GstPadProbeReturn take_buffer(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Rig *rig = data;
  g_autoptr(GstBuffer) buffer = GST_PAD_PROBE_INFO_BUFFER(info);
  GST_PAD_PROBE_INFO_FLOW_RETURN(info) = wait_while_holding(rig);
  if (GST_PAD_PROBE_INFO_FLOW_RETURN(info) == GST_FLOW_OK) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    GstSample *sample = gst_sample_new(buffer, caps, NULL, NULL);
    gst_clear_buffer(&buffer); /* The test must be the last holder, to return it to its pool. */
    g_async_queue_push(rig->output, sample);
  }
  return GST_PAD_PROBE_HANDLED;
}

static GstPadProbeReturn note_event(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Rig *rig = data;
  GstEvent *event = GST_PAD_PROBE_INFO_EVENT(info);
  GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
    set_flag(rig, &rig->flushing, type == GST_EVENT_FLUSH_START);
  if (type == GST_EVENT_CAPS)
    g_atomic_int_inc(&rig->n_caps_events);
  g_async_queue_push(rig->output, gst_event_ref(event));
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn answer_allocation(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Rig *rig = data;
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION || !rig->requires_pool)
    return GST_PAD_PROBE_OK;
  GstCaps *caps;
  GstVideoInfo video;
  gst_query_parse_allocation(query, &caps, NULL);
  g_assert_true(gst_video_info_from_caps(&video, caps));
  gst_clear_object(&rig->pool);
  rig->pool = guarded_pool_new(&rig->pool_layout);
  gst_query_add_allocation_pool(query, rig->pool, video.size, rig->pool_min, rig->pool_max);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

static GAsyncQueue *mini_object_queue_new(void) {
  return g_async_queue_new_full((GDestroyNotify)gst_mini_object_unref);
}

Rig *rig_new_launch(const char *launch) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GstElement) bin =
      gst_parse_bin_from_description_full(launch, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  g_assert_no_error(error);
  gst_object_ref_sink(bin);

  Rig *rig = g_new0(Rig, 1);
  rig->filter = gst_bin_get_by_name(GST_BIN(bin), "filter");
  rig->output = mini_object_queue_new();
  rig->errors = mini_object_queue_new();
  rig->warnings = mini_object_queue_new();
  rig->element_messages = mini_object_queue_new();
  g_mutex_init(&rig->lock);
  g_cond_init(&rig->changed);

  g_autoptr(GstBus) bus = gst_bus_new();
  gst_bus_set_sync_handler(bus, sort_message, rig, NULL);
  gst_element_set_bus(bin, bus);

  rig->harness = gst_harness_new_with_element(bin, "sink", "src");
  GstPad *end = rig->harness->sinkpad;
  gst_pad_add_probe(end, GST_PAD_PROBE_TYPE_BUFFER, take_buffer, rig, NULL);
  gst_pad_add_probe(end, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
                    note_event, rig, NULL);
  gst_pad_add_probe(end, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                    answer_allocation, rig, NULL);
  return rig;
}

Rig *rig_new(const char *properties, ...) {
  va_list arguments;
  va_start(arguments, properties);
  g_autofree char *filled = g_strdup_vprintf(properties, arguments);
  va_end(arguments);
  g_autofree char *launch =
      g_strdup_printf("cudaimgfilter name=filter backend=%s %s", test_backend(), filled);
  return rig_new_launch(launch);
}

void rig_free(Rig *rig) {
  rig_release(rig);
  /* The harness frees its pads before it stops the element, which may still be pushing. */
  gst_element_set_state(rig->harness->element, GST_STATE_NULL);
  gst_harness_teardown(rig->harness);
  g_async_queue_unref(rig->output);
  g_async_queue_unref(rig->errors);
  g_async_queue_unref(rig->warnings);
  g_async_queue_unref(rig->element_messages);
  gst_clear_object(&rig->filter);
  gst_clear_object(&rig->pool);
  g_mutex_clear(&rig->lock);
  g_cond_clear(&rig->changed);
  g_free(rig);
}

void set_properties(GstElement *element, const char *properties) {
  g_auto(GStrv) words = NULL;
  g_assert_true(g_shell_parse_argv(properties, NULL, &words, NULL));
  for (char **word = words; *word; word++) {
    g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
    g_assert_nonnull(g_object_class_find_property(G_OBJECT_GET_CLASS(element), pair[0]));
    gst_util_set_object_arg(G_OBJECT(element), pair[0], pair[1]);
  }
}

const char *enum_property(GstElement *element, const char *name) {
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
  g_assert_true(G_IS_PARAM_SPEC_ENUM(spec));
  int value;
  g_object_get(element, name, &value, NULL);
  return g_enum_get_value(G_PARAM_SPEC_ENUM(spec)->enum_class, value)->value_nick;
}

void rig_set_downstream(Rig *rig, const char *fields) {
  g_autofree char *caps = g_strconcat("video/x-raw", *fields ? "," : "", fields, NULL);
  gst_harness_set_sink_caps_str(rig->harness, caps);
}

static GstEvent *segment_event_new(GstClockTime start) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = segment.time = segment.position = start;
  return gst_event_new_segment(&segment);
}

gboolean rig_try_caps(Rig *rig, GstCaps *caps) {
  gboolean accepted = gst_harness_push_event(rig->harness, gst_event_new_caps(caps));
  gst_caps_unref(caps);
  g_autoptr(GstEvent) segment =
      gst_pad_get_sticky_event(rig->harness->srcpad, GST_EVENT_SEGMENT, 0);
  if (!segment)
    gst_harness_push_event(rig->harness, segment_event_new(0));
  return accepted;
}

void rig_set_caps(Rig *rig, const Image *image, const char *fields) {
  gboolean accepted = rig_try_caps(rig, image_caps(image, fields));
  assert_no_error(rig);
  g_assert_true(accepted);
}

void rig_send(Rig *rig, GstEvent *event) {
  g_assert_true(gst_harness_push_event(rig->harness, event));
}

void rig_send_segment(Rig *rig, GstClockTime start) {
  rig_send(rig, segment_event_new(start));
}

void rig_flush(Rig *rig) {
  rig_send(rig, gst_event_new_flush_start());
  rig_send(rig, gst_event_new_flush_stop(TRUE));
  rig_send_segment(rig, 0);
}

GstBufferPool *rig_offered_pool(Rig *rig) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->srcpad);
  g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
  if (!gst_pad_peer_query(rig->harness->srcpad, query) || !gst_query_get_n_allocation_pools(query))
    return NULL;
  GstBufferPool *pool;
  guint size, min, max;
  gst_query_parse_nth_allocation_pool(query, 0, &pool, &size, &min, &max);
  if (!pool)
    return NULL;
  GstStructure *config = gst_buffer_pool_get_config(pool);
  /* No minimum: most tests take one buffer, and pinning the others would be most of their time. */
  gst_buffer_pool_config_set_params(config, caps, size, 0, max);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  g_assert_true(gst_buffer_pool_set_config(pool, config));
  g_assert_true(gst_buffer_pool_set_active(pool, TRUE));
  return pool;
}

GstBufferPool *plain_pool_new(gsize size, guint count) {
  GstBufferPool *pool = gst_buffer_pool_new();
  GstStructure *config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, NULL, (guint)size, count, count);
  g_assert_true(gst_buffer_pool_set_config(pool, config) && gst_buffer_pool_set_active(pool, TRUE));
  return pool;
}

GstBuffer *pooled_buffer_from_image(GstBufferPool *pool, const Image *image) {
  GstBuffer *buffer = NULL;
  g_assert_cmpint(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), ==, GST_FLOW_OK);
  image_write(image, buffer);
  return buffer;
}

GstBuffer *stamp(GstBuffer *buffer, guint number) {
  GST_BUFFER_PTS(buffer) = number * FRAME_DURATION;
  GST_BUFFER_DURATION(buffer) = FRAME_DURATION;
  GST_BUFFER_OFFSET(buffer) = number;
  return buffer;
}

void rig_push(Rig *rig, GstBuffer *buffer) {
  GstFlowReturn flow = gst_pad_push(rig->harness->srcpad, buffer);
  assert_no_error(rig);
  g_assert_cmpstr(gst_flow_get_name(flow), ==, "ok");
}

GstSample *rig_process(Rig *rig, GstBuffer *buffer) {
  rig_push(rig, buffer);
  return rig_pull(rig);
}

Image *rig_filter(Rig *rig, const Image *image) {
  if (!gst_pad_has_current_caps(rig->harness->srcpad))
    rig_set_caps(rig, image, NULL);
  g_autoptr(GstSample) sample = rig_process(rig, image_to_buffer(image));
  return image_from_sample(sample);
}

GstMiniObject *rig_pull_item(Rig *rig) {
  for (;;) {
    GstMiniObject *item = g_async_queue_timeout_pop(rig->output, ERROR_POLL_MICROSECONDS);
    if (item)
      return item;
    assert_no_error(rig);
  }
}

GstSample *rig_pull(Rig *rig) {
  for (;;) {
    GstMiniObject *item = rig_pull_item(rig);
    if (GST_IS_SAMPLE(item))
      return GST_SAMPLE_CAST(item);
    gst_mini_object_unref(item);
  }
}

GstEvent *rig_pull_event(Rig *rig, GstEventType type) {
  for (;;) {
    GstMiniObject *item = rig_pull_item(rig);
    if (GST_IS_EVENT(item) && GST_EVENT_TYPE(item) == type)
      return GST_EVENT_CAST(item);
    gst_mini_object_unref(item);
  }
}

void rig_assert_no_frame(Rig *rig) {
  g_autoptr(GstQuery) drain = gst_query_new_drain();
  gst_pad_peer_query(rig->harness->srcpad, drain);
  for (GstMiniObject *item; (item = g_async_queue_try_pop(rig->output));) {
    if (GST_IS_SAMPLE(item))
      test_fail("a frame came out that should not have");
    gst_mini_object_unref(item);
  }
}

void rig_hold(Rig *rig) {
  set_flag(rig, &rig->holding, TRUE);
}

void rig_wait_until_blocked(Rig *rig) {
  g_mutex_lock(&rig->lock);
  while (!rig->blocked)
    g_cond_wait(&rig->changed, &rig->lock);
  g_mutex_unlock(&rig->lock);
}

void rig_release(Rig *rig) {
  set_flag(rig, &rig->holding, FALSE);
}

void rig_assert_refuses(Rig *rig, GstBuffer *buffer, const char *cause) {
  GstFlowReturn flow = gst_pad_push(rig->harness->srcpad, buffer);
  g_assert_cmpint(flow, <=, GST_FLOW_NOT_NEGOTIATED);
  if (g_async_queue_length(rig->errors) <= 0)
    test_fail("flow %s, but no error message about \"%s\"", gst_flow_get_name(flow), cause);
  g_autofree char *text = pop_message_text(rig->errors);
  assert_contains(text, cause);
  rig_assert_no_frame(rig);
}
