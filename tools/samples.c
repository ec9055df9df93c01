#include "tools/samples.h"

#include "tools/elements.h"
#include "tools/report.h"

/* Waiting at the end for a frame that is never pulled would hold a lock that starting may need. */
GstElement *sample_sink_add(GstElement *pipeline, GCallback on_sample, gpointer data) {
  GstElement *bin = add_bin(
      pipeline, "appsink name=sink emit-signals=true sync=false async=false wait-on-eos=false");
  g_signal_connect(child_named(bin, "sink"), "new-sample", on_sample, data);
  return bin;
}

GstSample *sample_pull(GstElement *sink) {
  GstSample *sample = NULL;
  g_signal_emit_by_name(sink, "pull-sample", &sample);
  return sample;
}

GBytes *sample_pack_rows(GstSample *sample, GstVideoInfo *info) {
  GstVideoFrame frame;
  if (!gst_video_info_from_caps(info, gst_sample_get_caps(sample)) ||
      !gst_video_frame_map(&frame, info, gst_sample_get_buffer(sample), GST_MAP_READ))
    fail("cannot read a filtered frame");
  gsize row_size = (gsize)info->width * GST_VIDEO_INFO_COMP_PSTRIDE(info, 0);
  char *pixels = g_try_malloc_n(info->height, row_size);
  if (!pixels)
    fail("there is not enough memory for a frame of %dx%d", info->width, info->height);
  for (gsize y = 0; y < (gsize)info->height; y++)
    memcpy(pixels + y * row_size, (char *)frame.data[0] + y * frame.info.stride[0], row_size);
  gst_video_frame_unmap(&frame);
  return g_bytes_new_take(pixels, info->height * row_size);
}
