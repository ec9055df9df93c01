#include "rig.h"

#include "core/parameter.h"

#include <gst/app/app.h>

#ifdef HAVE_CUDA_MEMORY
#include <gst/cuda/gstcudamemory.h>
#endif

/* Frames in rotation, so that none is still in a cache when its turn comes again. */
enum { ROTATION = 8 };

enum { ANIMATION_STEPS = 100 };

struct Rig {
  const Prepared *prepared;
  Feed feed;
  GstElement *pipeline, *chain, *app_source;
  GstPad *source, *sink;
  GstBufferPool *pool;
  GstBuffer *inputs[ROTATION];
  int n_pushed;

  const char *animated;
  GValue steps[ANIMATION_STEPS];

  GMutex lock;
  GCond arrived;
  GstBuffer *outputs[ROTATION];
  int n_arrived, n_awaited;
  gint64 last_arrival;
};

static gboolean stays_on_gpu(const Rig *rig) {
  return rig->feed == FEED_UPLOAD || rig->feed == FEED_CUDA;
}

static void receive(Rig *rig, GstBuffer *buffer) {
  GstMapInfo map;
  if (!stays_on_gpu(rig) && gst_buffer_map(buffer, &map, GST_MAP_READ))
    gst_buffer_unmap(buffer, &map);
  g_mutex_lock(&rig->lock);
  gst_clear_buffer(
      &rig->outputs[(rig->n_arrived + (stays_on_gpu(rig) ? 0 : ROTATION - 1)) % ROTATION]);
  rig->outputs[rig->n_arrived++ % ROTATION] = buffer;
  rig->last_arrival = g_get_monotonic_time();
  if (rig->n_arrived == rig->n_awaited)
    g_cond_signal(&rig->arrived);
  g_mutex_unlock(&rig->lock);
}

static GstFlowReturn on_buffer(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  receive(gst_pad_get_element_private(pad), buffer);
  return GST_FLOW_OK;
}

static gboolean on_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  gst_event_unref(event);
  return TRUE;
}

static gboolean on_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
    return gst_pad_query_default(pad, parent, query);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  return TRUE;
}

static GstFlowReturn on_sample(GstAppSink *sink, gpointer rig) {
  g_autoptr(GstSample) sample = gst_app_sink_pull_sample(sink);
  receive(rig, gst_buffer_ref(gst_sample_get_buffer(sample)));
  return GST_FLOW_OK;
}

static void fill_with_noise(const Rig *rig, GstBuffer *buffer) {
  GstVideoFrame from, to;
  g_assert_true(
      gst_video_frame_map(&from, &rig->prepared->input.info, rig->prepared->noise, GST_MAP_READ));
  g_assert_true(gst_video_frame_map(&to, &rig->prepared->input.info, buffer, GST_MAP_WRITE));
  for (int i = 0; i < rig->prepared->input.size.n_planes; i++)
    for (int y = 0; y < rig->prepared->input.size.planes[i].rows; y++)
      memcpy((guint8 *)to.data[i] + (gsize)y * to.info.stride[i],
             (guint8 *)from.data[i] + (gsize)y * from.info.stride[i],
             rig->prepared->input.size.planes[i].row_bytes);
  gst_video_frame_unmap(&to);
  gst_video_frame_unmap(&from);
}

static gboolean take_offered_pool(Rig *rig, GstCaps *caps) {
  g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
  if (gst_pad_peer_query(rig->source, query) && gst_query_get_n_allocation_pools(query) > 0)
    gst_query_parse_nth_allocation_pool(query, 0, &rig->pool, NULL, NULL, NULL);
  return rig->pool && gst_buffer_pool_set_active(rig->pool, TRUE);
}

static gboolean make_own_pool(Rig *rig, GstCaps *caps) {
  rig->pool = gst_buffer_pool_new();
  GstStructure *config = gst_buffer_pool_get_config(rig->pool);
  gst_buffer_pool_config_set_params(config, caps, (guint)rig->prepared->input.info.size, 0, 0);
  return gst_buffer_pool_set_config(rig->pool, config) &&
         gst_buffer_pool_set_active(rig->pool, TRUE);
}

static void link_pads(Rig *rig, GstCaps *output_caps) {
  g_autoptr(GstPadTemplate) template =
      gst_object_ref_sink(gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, output_caps));
  g_autoptr(GstPad) chain_sink = gst_element_get_static_pad(rig->chain, "sink");
  g_autoptr(GstPad) chain_source = gst_element_get_static_pad(rig->chain, "src");
  rig->source = gst_object_ref_sink(gst_pad_new("src", GST_PAD_SRC));
  rig->sink = gst_object_ref_sink(gst_pad_new_from_template(template, "sink"));
  gst_pad_set_element_private(rig->sink, rig);
  gst_pad_set_chain_function(rig->sink, on_buffer);
  gst_pad_set_event_function(rig->sink, on_event);
  gst_pad_set_query_function(rig->sink, on_query);
  GST_PAD_SET_ACCEPT_INTERSECT(rig->sink);
  gst_pad_link_full(rig->source, chain_sink, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_link_full(chain_source, rig->sink, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_set_active(rig->source, TRUE);
  gst_pad_set_active(rig->sink, TRUE);
}

static void link_app(Rig *rig, GstCaps *input_caps, GstCaps *output_caps) {
  rig->app_source =
      gst_element_factory_make_full("appsrc", "caps", input_caps, "block", TRUE, "max-bytes",
                                    (guint64)rig->prepared->input.info.size * ROTATION, NULL);
  GstElement *sink = gst_element_factory_make_full("appsink", "caps", output_caps, "sync", FALSE,
                                                   "async", FALSE, NULL);
  gst_app_sink_set_callbacks(GST_APP_SINK(sink), &(GstAppSinkCallbacks){.new_sample = on_sample},
                             rig, NULL);
  gst_bin_add_many(GST_BIN(rig->pipeline), rig->app_source, sink, NULL);
  gst_element_link_many(rig->app_source, rig->chain, sink, NULL);
}

static gboolean start_stream(Rig *rig, GstCaps *caps) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(rig->source, gst_event_new_stream_start("benchmark"));
  gst_pad_push_event(rig->source, gst_event_new_caps(caps));
  gst_pad_push_event(rig->source, gst_event_new_segment(&segment));
  if (rig->feed == FEED_OWN_POOL)
    return make_own_pool(rig, caps);
  return rig->feed == FEED_PAGEABLE || take_offered_pool(rig, caps);
}

static GObject *get_filter(Rig *rig) {
  return gst_child_proxy_get_child_by_name(GST_CHILD_PROXY(rig->chain), "filter");
}

static gboolean push(Rig *rig) {
  if (rig->animated) {
    g_autoptr(GObject) filter = get_filter(rig);
    g_object_set_property(filter, rig->animated, &rig->steps[rig->n_pushed % ANIMATION_STEPS]);
  }
  GstBuffer *input = rig->inputs[rig->n_pushed++ % ROTATION];
  GstMapInfo map;
  /* Mapping CUDA memory to write has it uploaded again. */
  if (rig->feed == FEED_MAPPED && gst_buffer_map(input, &map, GST_MAP_WRITE))
    gst_buffer_unmap(input, &map);
  gst_buffer_ref(input);
  return (rig->app_source ? gst_app_src_push_buffer(GST_APP_SRC(rig->app_source), input)
                          : gst_pad_push(rig->source, input)) == GST_FLOW_OK;
}

static gboolean start(Rig *rig, Work work) {
  const GstVideoInfo *output = &rig->prepared->output.info;
  g_autoptr(GstCaps) input_caps = work_input_caps(work, rig->feed >= FEED_CUDA);
  g_autoptr(GstCaps) output_caps =
      work_output_caps(work, output->width, output->height, rig->feed >= FEED_UPLOAD);
  gst_bin_add(GST_BIN(rig->pipeline), rig->chain);
  if (rig->feed == FEED_APP)
    link_app(rig, input_caps, output_caps);
  else
    link_pads(rig, output_caps);
  if (gst_element_set_state(rig->pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE ||
      (rig->source && !start_stream(rig, input_caps)))
    return FALSE;
  for (int i = 0; i < ROTATION; i++) {
    if (rig->pool)
      gst_buffer_pool_acquire_buffer(rig->pool, &rig->inputs[i], NULL);
    else
      rig->inputs[i] = gst_buffer_new_allocate(NULL, rig->prepared->input.info.size, NULL);
    fill_with_noise(rig, rig->inputs[i]);
  }
  return push(rig);
}

Rig *rig_new(Work work, const Prepared *prepared, Feed feed, const char *chain) {
  g_autofree char *ours = g_strconcat(work_is_tensor(work) ? "cudaimgtensor" : "cudaimgfilter",
                                      " name=filter ", work.properties, NULL);
  GstElement *bin = gst_parse_bin_from_description_full(chain ? chain : ours, TRUE, NULL,
                                                        GST_PARSE_FLAG_FATAL_ERRORS, NULL);
  if (!bin)
    return NULL;
  g_autoptr(Rig) rig = g_new(Rig, 1);
  *rig =
      (Rig){.prepared = prepared, .feed = feed, .chain = bin, .pipeline = gst_pipeline_new(NULL)};
  if (!start(rig, work))
    return NULL;
  rig_run(rig, 3 * ROTATION);
  return g_steal_pointer(&rig);
}

void rig_free(Rig *rig) {
  gst_element_set_state(rig->pipeline, GST_STATE_NULL);
  for (int i = 0; i < ROTATION; i++) {
    gst_clear_buffer(&rig->inputs[i]);
    gst_clear_buffer(&rig->outputs[i]);
  }
  for (int i = 0; i < ANIMATION_STEPS; i++)
    g_value_unset(&rig->steps[i]);
  if (rig->pool)
    gst_buffer_pool_set_active(rig->pool, FALSE);
  gst_clear_object(&rig->pool);
  gst_object_unref(rig->pipeline);
  gst_clear_object(&rig->source);
  gst_clear_object(&rig->sink);
  g_free(rig);
}

GstBuffer *rig_result(Rig *rig) {
  return rig->outputs[(rig->n_arrived - 1) % ROTATION];
}

static void finish_on_gpu(GstBuffer *buffer) {
#ifdef HAVE_CUDA_MEMORY
  gst_cuda_context_push(GST_CUDA_MEMORY_CAST(gst_buffer_peek_memory(buffer, 0))->context);
  CHECK(cudaDeviceSynchronize());
  gst_cuda_context_pop(NULL);
#endif
}

double rig_run(Rig *rig, int n_frames) {
  gint64 start_time = g_get_monotonic_time();
  for (int i = 0; i < n_frames; i++)
    g_assert_true(push(rig));
  g_mutex_lock(&rig->lock);
  rig->n_awaited = rig->n_pushed;
  while (rig->n_arrived < rig->n_awaited)
    g_assert_true(
        g_cond_wait_until(&rig->arrived, &rig->lock, start_time + 30 * G_TIME_SPAN_SECOND));
  g_mutex_unlock(&rig->lock);
  if (stays_on_gpu(rig)) {
    finish_on_gpu(rig_result(rig));
    rig->last_arrival = g_get_monotonic_time();
  }
  return (double)(rig->last_arrival - start_time) / n_frames;
}

double rig_time(Rig *rig) {
  enum { RUNS = 3, RUN_MICROSECONDS = 40000 };
  int n_frames = MAX((int)(RUN_MICROSECONDS / rig_run(rig, ROTATION)), 8 * ROTATION);
  double times[RUNS];
  for (int i = 0; i < RUNS; i++)
    times[i] = rig_run(rig, n_frames);
  return median(times, RUNS);
}

static void add_regions(GstBuffer *buffer, const char *text) {
  g_auto(GValue) value = G_VALUE_INIT;
  g_assert_true(gst_value_deserialize(g_value_init(&value, GST_TYPE_ARRAY), text));
  CifBoxValue list = {0};
  CIF_BOXES.read(&list, &value);
  for (guint i = 0; i < list.boxes->len; i++) {
    CifRect box = g_array_index(list.boxes, CifRect, i);
    gst_buffer_add_video_region_of_interest_meta(buffer, "face", box.x, box.y, box.width,
                                                 box.height);
  }
  g_array_unref(list.boxes);
}

void rig_animate(Rig *rig, const Animation *animation) {
  if (!animation->property) {
    g_autoptr(GstQuery) drain = gst_query_new_drain();
    gst_pad_peer_query(rig->source, drain);
    for (int i = 0; i < ROTATION; i++) {
      g_autofree char *text = animation->value_at(i);
      add_regions(rig->inputs[i], text);
    }
    return;
  }
  g_autoptr(GObject) filter = get_filter(rig);
  rig->animated = animation->property;
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(filter), rig->animated);
  for (int i = 0; i < ANIMATION_STEPS; i++) {
    g_autofree char *text = animation->value_at(i);
    g_value_init(&rig->steps[i], spec->value_type);
    g_assert_true(gst_value_deserialize_with_pspec(&rig->steps[i], text, spec));
  }
}

/* Times copies up on one stream and down on another, or on the same one. */
static double time_bus(size_t up_bytes, size_t down_bytes, gboolean is_serial) {
  enum { RUNS = 5, COPIES = 64, BYTES = 512 << 20 };
  static uint8_t *host, *device;
  static cudaStream_t up, down;
  if (!host) {
    CHECK(cudaHostAlloc((void **)&host, BYTES, cudaHostAllocPortable));
    CHECK(cudaMalloc((void **)&device, BYTES));
    CHECK(cudaStreamCreateWithFlags(&up, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&down, cudaStreamNonBlocking));
    for (guint32 i = 0; i < BYTES / 4; i++)
      ((guint32 *)host)[i] = i * 2654435761U;
    CHECK(cudaMemcpy(device, host, BYTES, cudaMemcpyHostToDevice));
  }
  size_t step = GST_ROUND_UP_N(MAX(up_bytes, down_bytes), 4096);
  double times[RUNS];
  for (int run = 0; run < RUNS; run++) {
    gint64 start_time = g_get_monotonic_time();
    for (int i = 0; i < COPIES; i++) {
      size_t from = i % MIN(ROTATION, BYTES / 2 / step) * step, to = BYTES / 2 + from;
      CHECK(cudaMemcpyAsync(device + from, host + from, up_bytes, cudaMemcpyHostToDevice, up));
      CHECK(cudaMemcpyAsync(host + to, device + to, down_bytes, cudaMemcpyDeviceToHost,
                            is_serial ? up : down));
      if (is_serial)
        CHECK(cudaStreamSynchronize(up));
    }
    CHECK(cudaStreamSynchronize(up));
    CHECK(cudaStreamSynchronize(down));
    times[run] = (double)(g_get_monotonic_time() - start_time) / COPIES;
  }
  /* A ceiling is the best that the bus has done. */
  double typical = median(times, RUNS);
  return is_serial ? typical : times[0];
}

double bus_ceiling(size_t up_bytes, size_t down_bytes) {
  return time_bus(up_bytes, down_bytes, FALSE);
}

double bus_round_trip(size_t bytes) {
  return time_bus(bytes, bytes, TRUE);
}
