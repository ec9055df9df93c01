#include "round.h"

#include "tests/support/rig.h"

static gboolean is_interrupted(Round *round) {
  ROUND_LOCKED(round);
  return round->is_interrupted;
}

/* 0 if there is none. */
static guint32 sticky_seqnum(Round *round, GstEventType type) {
  g_autoptr(GstEvent) event = gst_pad_get_sticky_event(round->source, type, 0);
  return event ? gst_event_get_seqnum(event) : 0;
}

static void send_segment(Round *round) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(round->source, gst_event_new_segment(&segment));
}

/* Every other one starts the same stream again. */
static void send_stream_start(Round *round) {
  g_autofree char *id = g_strdup_printf("%u", round->n_starts++ / 2);
  gst_pad_push_event(round->source, gst_event_new_stream_start(id));
}

/* Sends whatever a flush, a stop or an action has left the stream without. */
static GstCaps *prepare_stream(Round *round) {
  GstCaps *caps = image_caps(judge_picture(round->shape, 0), NULL);
  if (round->is_cuda_input)
    gst_caps_set_features_simple(caps, gst_caps_features_from_string("memory:CUDAMemory"));
  if (!sticky_seqnum(round, GST_EVENT_STREAM_START) || sticky_seqnum(round, GST_EVENT_EOS))
    send_stream_start(round);
  g_autoptr(GstCaps) current = gst_pad_get_current_caps(round->source);
  if (!current || !gst_caps_is_equal(current, caps)) {
    gst_pad_push_event(round->source, gst_event_new_caps(caps));
    round->needs_pool = TRUE;
  }
  if (!sticky_seqnum(round, GST_EVENT_SEGMENT))
    send_segment(round);
  return caps;
}

void upstream_drop_pool(Round *round) {
  if (round->pool)
    gst_buffer_pool_set_active(round->pool, FALSE);
  gst_clear_object(&round->pool);
}

/* Takes the offered pool as it is, or bounded to two buffers like a camera's, or not at all. */
static void choose_pool(Round *round, GstCaps *caps, GRand *random) {
  upstream_drop_pool(round);
  round->needs_pool = FALSE;
  g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
  guint size;
  if (!gst_pad_peer_query(round->source, query) || !gst_query_get_n_allocation_pools(query) ||
      g_rand_int_range(random, 0, 4) == 0)
    return;
  gst_query_parse_nth_allocation_pool(query, 0, &round->pool, &size, NULL, NULL);
  if (!round->pool)
    return;
  GstStructure *config = gst_buffer_pool_get_config(round->pool);
  gst_buffer_pool_config_set_params(config, caps, size, 0, g_rand_boolean(random) ? 2 : 0);
  g_assert_true(gst_buffer_pool_set_config(round->pool, config));
  g_assert_true(gst_buffer_pool_set_active(round->pool, TRUE));
}

/* NULL if an interruption comes first. */
static GstBuffer *buffer_with(Round *round, const Image *picture) {
  if (!round->pool)
    return image_to_buffer(picture);
  GstBuffer *buffer = NULL;
  GstBufferPoolAcquireParams at_once = {.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT};
  while (gst_buffer_pool_acquire_buffer(round->pool, &buffer, &at_once) != GST_FLOW_OK) {
    if (is_interrupted(round))
      return NULL;
    g_usleep(20);
  }
  image_write(picture, buffer);
  return buffer;
}

void upstream_push_frame(Round *round, GRand *random) {
  g_autoptr(GstCaps) caps = prepare_stream(round);
  if (gst_pad_check_reconfigure(round->source) || round->needs_pool)
    choose_pool(round, caps, random);
  Item item = {.is_frame = TRUE,
               .shape = round->shape,
               .picture = g_rand_int_range(random, 0, N_PICTURES),
               .is_turned_by_tag = sticky_seqnum(round, GST_EVENT_TAG) != 0,
               .segment = sticky_seqnum(round, GST_EVENT_SEGMENT)};
  GstBuffer *buffer = buffer_with(round, judge_picture(item.shape, item.picture));
  if (!buffer)
    return;
  guint64 number = judge_expect(round, item);
  judge_pushed(round, number, gst_pad_push(round->source, stamp(buffer, number)));
}

static void send_numbered(Round *round, GstEvent *event) {
  gst_caps_unref(prepare_stream(round));
  guint64 number = judge_expect(round, (Item){0});
  gst_structure_set(gst_event_writable_structure(event), "item", G_TYPE_UINT64, number, NULL);
  gboolean is_taken = gst_pad_push_event(round->source, event);
  judge_pushed(round, number, is_taken ? GST_FLOW_OK : GST_FLOW_CUSTOM_ERROR);
}

static void new_caps(Round *round, GRand *random) {
  round->shape = g_rand_int_range(random, 0, N_SHAPES);
  /* GStreamer has no pool of grey CUDA memory. */
  round->is_cuda_input = round->uses_cuda_memory && g_rand_boolean(random) &&
                         judge_picture(round->shape, 0)->format->family != FAMILY_GRAY;
}

static void new_pool(Round *round, GRand *random) {
  round->needs_pool = TRUE;
}

static void custom_event(Round *round, GRand *random) {
  send_numbered(round,
                gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty("mark")));
}

/* What a source does at the end of a segment seek, and on the next one. */
static void loop_segment(Round *round, GRand *random) {
  send_numbered(round, gst_event_new_segment_done(GST_FORMAT_TIME, 0));
  send_segment(round);
}

static void tag(Round *round, GRand *random) {
  gst_caps_unref(prepare_stream(round));
  gst_pad_push_event(round->source, gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION,
                                                                       "rotate-90", NULL)));
}

static void drain(Round *round, GRand *random) {
  g_autoptr(GstQuery) query = gst_query_new_drain();
  gst_pad_peer_query(round->source, query);
  judge_all_out(round, FALSE);
}

static void await_output(Round *round, GRand *random) {
  judge_all_out(round, TRUE);
}

void upstream_finish(Round *round) {
  gst_caps_unref(prepare_stream(round));
  gst_pad_push_event(round->source, gst_event_new_eos());
  judge_all_out(round, FALSE);
}

static void end_stream(Round *round, GRand *random) {
  upstream_finish(round);
}

const Action upstream_actions[] = {
    {"new caps", 3, new_caps},
    {"new upstream pool", 1, new_pool},
    {"custom event", 6, custom_event},
    {"segment seek", 4, loop_segment},
    {"orientation tag", 1, tag},
    {"drain query", 3, drain},
    {"wait for output", 3, await_output},
    {"end of stream", 2, end_stream},
    {0},
};
