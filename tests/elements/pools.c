/* The pool that the filter offers, and the pools of its neighbours. */
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

enum { N_FRAMES = 30 };

static Image *frame_image(guint number) {
  return image_new_noise("NV12", 66, 50, number);
}

static Rig *negating_rig(void) {
  Rig *rig = rig_new("op=negate");
  rig_set_downstream(rig, "");
  return rig;
}

static void send_caps(Rig *rig) {
  g_assert_true(rig_try_caps(rig, video_caps("NV12", 66, 50, NULL)));
}

static GstSample *pull_frame(Rig *rig, guint number) {
  g_autoptr(Image) input = frame_image(number);
  GstSample *output = rig_pull(rig);
  assert_sample_filtered(output, input, "op=negate");
  return output;
}

static void push_frame(Rig *rig, GstBufferPool *pool, guint number) {
  g_autoptr(Image) input = frame_image(number);
  rig_push(rig, pool ? pooled_buffer_from_image(pool, input) : image_to_buffer(input));
}

static GstBufferPool *video_pool_new(guint max_buffers, GstVideoAlignment *alignment) {
  g_autoptr(GstCaps) caps = video_caps("NV12", 66, 50, NULL);
  GstVideoInfo info;
  g_assert_true(gst_video_info_from_caps(&info, caps));
  GstBufferPool *pool = gst_video_buffer_pool_new();
  GstStructure *config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, caps, info.size, 0, max_buffers);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (alignment) {
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
    gst_buffer_pool_config_set_video_alignment(config, alignment);
  }
  g_assert_true(gst_buffer_pool_set_config(pool, config));
  return pool;
}

/* Downstream keeps all the output meanwhile, so none of it may hold on to its input. */
static void stream_from(Rig *rig, GstBufferPool *pool) {
  for (guint i = 0; i < N_FRAMES; i++)
    push_frame(rig, pool, i);
  for (guint i = 0; i < N_FRAMES; i++)
    gst_sample_unref(pull_frame(rig, i));
  gst_buffer_pool_set_active(pool, FALSE);
}

TEST(upstream_is_offered_a_pool_and_video_meta) {
  g_autoptr(Rig) rig = negating_rig();
  send_caps(rig);
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->srcpad);
  g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
  g_assert_true(gst_pad_peer_query(rig->harness->srcpad, query));
  g_assert_true(gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL));
  g_assert_cmpuint(gst_query_get_n_allocation_pools(query), >, 0);
  guint min;
  gst_query_parse_nth_allocation_pool(query, 0, NULL, NULL, &min, NULL);
  g_assert_cmpuint(min, >, 0);

  g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
  g_assert_nonnull(pool);
  stream_from(rig, pool);
}

TEST(the_offered_pool_takes_a_decoders_alignment) {
  g_autoptr(Rig) rig = negating_rig();
  send_caps(rig);
  g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
  g_assert_true(gst_buffer_pool_has_option(pool, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT));
  gst_buffer_pool_set_active(pool, FALSE);
  GstStructure *config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
  gst_buffer_pool_config_set_video_alignment(
      config, &(GstVideoAlignment){.padding_top = 16, .padding_left = 32, .padding_right = 30});
  g_assert_true(gst_buffer_pool_set_config(pool, config));
  g_assert_true(gst_buffer_pool_set_active(pool, TRUE));
  stream_from(rig, pool);
}

TEST(a_small_upstream_pool_does_not_stall) {
  for (guint size = 1; size <= 2; size++) {
    g_autoptr(Rig) rig = negating_rig();
    send_caps(rig);
    g_autoptr(GstBufferPool) pool = video_pool_new(size, NULL);
    g_assert_true(gst_buffer_pool_set_active(pool, TRUE));
    stream_from(rig, pool);
  }
}

static gpointer push_frames(gpointer rig) {
  for (guint i = 0; i < N_FRAMES; i++)
    push_frame(rig, NULL, i);
  return NULL;
}

/* Keeps the latest frame until the next arrives, as a display does. */
static void display_frames(Rig *rig, GstBufferPool *const *pool) {
  GThread *thread = g_thread_new("upstream", push_frames, rig);
  g_autoptr(GstSample) shown = NULL;
  for (guint i = 0; i < N_FRAMES; i++) {
    GstSample *next = pull_frame(rig, i);
    g_clear_pointer(&shown, gst_sample_unref);
    shown = next;
    g_assert_true(gst_sample_get_buffer(shown)->pool == *pool);
  }
  g_thread_join(thread);
}

TEST(downstreams_own_kind_of_pool_is_used) {
  static const guint limits[] = {0, 2, 3};
  FOR_EACH (limit, limits) {
    test_note("at most %u buffers", *limit);
    g_autoptr(Rig) rig = negating_rig();
    rig->requires_pool = TRUE;
    rig->pool_layout = (Layout){.custom = TRUE, .padding = 62, .separate = TRUE};
    rig->pool_min = 1;
    rig->pool_max = *limit;
    send_caps(rig);
    display_frames(rig, &rig->pool);
  }
}

static GstPadProbeReturn offer_pool(GstPad *pad, GstPadProbeInfo *info, gpointer pool) {
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
  guint size, min, max;
  gst_buffer_pool_config_get_params(config, NULL, &size, &min, &max);
  gst_query_add_allocation_pool(query, pool, size, min, max);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

static void check_stock_pool(GstBufferPool *pool) {
  g_autoptr(Rig) rig = negating_rig();
  gst_pad_add_probe(rig->harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, offer_pool, pool,
                    gst_object_unref);
  send_caps(rig);
  display_frames(rig, &pool);
}

TEST(a_bounded_or_aligned_stock_pool_is_used) {
  check_stock_pool(video_pool_new(2, NULL));
  check_stock_pool(video_pool_new(0, &(GstVideoAlignment){.padding_right = 62, .padding_top = 2}));
}

TEST(downstream_may_change_its_pool_while_playing) {
  g_autoptr(Rig) rig = negating_rig();
  send_caps(rig);
  for (guint i = 0; i < 6; i++) {
    rig->requires_pool = i % 2;
    gst_harness_push_upstream_event(rig->harness, gst_event_new_reconfigure());
    push_frame(rig, NULL, i);
    g_autoptr(GstSample) output = pull_frame(rig, i);
    g_assert_cmpint(rig->pool && gst_sample_get_buffer(output)->pool == rig->pool, ==, i % 2);
  }
}

TEST(an_animated_value_keeps_the_pool) {
  g_autoptr(Rig) rig = rig_new("op=rotate angle=1");
  rig->requires_pool = TRUE;
  send_caps(rig);
  g_autoptr(GstBufferPool) first = NULL;
  for (guint i = 0; i < N_FRAMES; i++) {
    g_object_set(rig->filter, "angle", 1.0 + i, NULL);
    push_frame(rig, NULL, i);
    g_autoptr(GstSample) output = rig_pull(rig);
    if (!first)
      first = gst_object_ref(rig->pool);
    g_assert_true(gst_sample_get_buffer(output)->pool == first);
  }
}

TEST(output_can_be_shared_and_copied_after_the_filter_is_gone) {
  static const GstBufferCopyFlags ways[] = {GST_BUFFER_COPY_MEMORY,
                                            GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_DEEP};
  Rig *rig = negating_rig();
  send_caps(rig);
  push_frame(rig, NULL, 0);
  g_autoptr(GstSample) output = pull_frame(rig, 0);
  rig_free(rig);

  g_autoptr(Image) input = frame_image(0);
  assert_sample_filtered(output, input, "op=negate");
  guint8 expected[100];
  gst_buffer_extract(gst_sample_get_buffer(output), 1000, expected, sizeof expected);
  FOR_EACH (way, ways) {
    g_autoptr(GstBuffer) part =
        gst_buffer_copy_region(gst_sample_get_buffer(output), *way, 1000, sizeof expected);
    g_assert_cmpint(gst_buffer_memcmp(part, 0, expected, sizeof expected), ==, 0);
  }
}

TEST(a_shallow_copy_is_not_overwritten_by_later_frames) {
  g_autoptr(Rig) rig = negating_rig();
  send_caps(rig);
  push_frame(rig, NULL, 0);
  GstSample *first = pull_frame(rig, 0);
  g_autoptr(GstBuffer) copy = gst_buffer_copy(gst_sample_get_buffer(first));
  g_autoptr(GstSample) kept = gst_sample_new(copy, gst_sample_get_caps(first), NULL, NULL);
  gst_sample_unref(first);
  for (guint i = 1; i < N_FRAMES; i++) {
    push_frame(rig, NULL, i);
    gst_sample_unref(pull_frame(rig, i));
  }
  g_autoptr(Image) input = frame_image(0);
  assert_sample_filtered(kept, input, "op=negate");
}

static guint upstreams_minimum(Rig *rig) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->srcpad);
  g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
  g_assert_true(gst_pad_peer_query(rig->harness->srcpad, query));
  guint min;
  gst_query_parse_nth_allocation_pool(query, 0, NULL, NULL, &min, NULL);
  return min;
}

/* Downstream looks ahead, as x264enc does. */
TEST(upstream_learns_how_long_downstream_keeps_untouched_frames) {
  g_autoptr(Rig) rig = negating_rig();
  rig->requires_pool = TRUE;
  rig->pool_min = 47;
  send_caps(rig);
  g_assert_cmpuint(upstreams_minimum(rig), ==, 4);

  gst_pad_check_reconfigure(rig->harness->srcpad);
  set_properties(rig->filter, "op=redact");
  for (int i = 0; i < 3; i++) {
    push_frame(rig, NULL, i);
    g_assert_cmpint(gst_pad_check_reconfigure(rig->harness->srcpad), ==, i == 0);
    g_assert_cmpuint(upstreams_minimum(rig), ==, 4 + 47);
  }
}

/* It has room for one frame, and then fails. */
typedef struct {
  GstAllocator parent;
  gint is_taken;
} ScarceAllocator;
typedef GstAllocatorClass ScarceAllocatorClass;
G_DEFINE_TYPE(ScarceAllocator, scarce_allocator, GST_TYPE_ALLOCATOR)

static GstMemory *alloc_once(GstAllocator *allocator, gsize size, GstAllocationParams *params) {
  return g_atomic_int_add(&((ScarceAllocator *)allocator)->is_taken, 1)
             ? NULL
             : gst_allocator_alloc(NULL, size, params);
}

static void scarce_allocator_class_init(ScarceAllocatorClass *klass) {
  klass->alloc = alloc_once;
}

static void scarce_allocator_init(ScarceAllocator *self) {
  GST_ALLOCATOR(self)->mem_type = "scarce";
}

static GstPadProbeReturn offer_scarce_memory(GstPad *pad, GstPadProbeInfo *info, gpointer pool) {
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  g_autoptr(GstAllocator) allocator =
      gst_object_ref_sink(g_object_new(scarce_allocator_get_type(), NULL));
  gst_query_add_allocation_param(query, allocator, NULL);
  if (pool)
    gst_query_add_allocation_pool(query, pool, 0, 0, 0);
  return GST_PAD_PROBE_HANDLED;
}

static GstPadProbeReturn count_slowly(GstPad *pad, GstPadProbeInfo *info, gpointer count) {
  g_usleep(200);
  ++*(guint *)count;
  return GST_PAD_PROBE_DROP;
}

TEST(an_allocator_with_little_room_does_not_end_the_stream) {
  for (int has_pool = 0; has_pool < 2; has_pool++) {
    g_autoptr(GstBufferPool) pool = has_pool ? gst_video_buffer_pool_new() : NULL;
    g_autoptr(Rig) rig = negating_rig();
    g_autoptr(GstPad) output = gst_element_get_static_pad(rig->filter, "src");
    guint count = 0;
    gst_pad_add_probe(output, GST_PAD_PROBE_TYPE_BUFFER, count_slowly, &count, NULL);
    gst_pad_add_probe(rig->harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
                      offer_scarce_memory, pool, NULL);
    send_caps(rig);
    push_frames(rig);
    rig_send(rig, gst_event_new_eos());
    g_assert_cmpuint(count, ==, N_FRAMES);
  }
}
