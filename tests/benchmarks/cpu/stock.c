/* GStreamer's own elements, fed through a pad so that no source or queue is timed with them. */
#include "tests/benchmarks/cpu/benchmark.h"

struct Stock {
  GstElement *bin;
  GstPad *feed, *drain;
  size_t input_bytes;
  GstBuffer *result;
};

static GstFlowReturn keep_result(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  Stock *stock = gst_pad_get_element_private(pad);
  stock->result = buffer;
  return GST_FLOW_OK;
}

static void link_pads(Stock *stock) {
  g_autoptr(GstPad) sink = gst_element_get_static_pad(stock->bin, "sink");
  g_autoptr(GstPad) source = gst_element_get_static_pad(stock->bin, "src");
  stock->feed = gst_object_ref_sink(gst_pad_new("feed", GST_PAD_SRC));
  stock->drain = gst_object_ref_sink(gst_pad_new("drain", GST_PAD_SINK));
  gst_pad_set_element_private(stock->drain, stock);
  gst_pad_set_chain_function(stock->drain, keep_result);
  gst_pad_link(stock->feed, sink);
  gst_pad_link(source, stock->drain);
  gst_pad_set_active(stock->feed, TRUE);
  gst_pad_set_active(stock->drain, TRUE);
}

Stock *stock_new(const char *launch, const char *format, int width, int height) {
  gst_init(NULL, NULL);
  GstElement *bin =
      gst_parse_bin_from_description_full(launch, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, NULL);
  if (!bin)
    return NULL;
  GstVideoInfo video;
  gst_video_info_set_format(&video, gst_video_format_from_string(format), width, height);
  Stock *stock = g_new(Stock, 1);
  *stock = (Stock){.bin = gst_object_ref_sink(bin), .input_bytes = video.size};
  link_pads(stock);
  gst_element_set_state(bin, GST_STATE_PLAYING);

  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&video);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(stock->feed, gst_event_new_stream_start("benchmark"));
  gst_pad_push_event(stock->feed, gst_event_new_caps(caps));
  gst_pad_push_event(stock->feed, gst_event_new_segment(&segment));
  return stock;
}

size_t stock_run(Stock *stock, uint8_t *input, uint8_t *output, size_t room) {
  gst_pad_push(stock->feed,
               gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, input, stock->input_bytes, 0,
                                           stock->input_bytes, NULL, NULL));
  g_autoptr(GstBuffer) result = g_steal_pointer(&stock->result);
  size_t size = result ? gst_buffer_get_size(result) : 0;
  if (size > 0 && size <= room)
    gst_buffer_extract(result, 0, output, size);
  return size;
}

void stock_free(Stock *stock) {
  gst_element_set_state(stock->bin, GST_STATE_NULL);
  gst_object_unref(stock->bin);
  gst_object_unref(stock->feed);
  gst_object_unref(stock->drain);
  g_free(stock);
}
