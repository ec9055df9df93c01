#include "tools/video/writer.h"

#include "tools/caps-probe.h"
#include "tools/elements.h"
#include "tools/report.h"

/* The size and colour are fixed, so new caps differ in such things as the rate. The encoder would
 * start afresh for them, which muxers refuse. */
static GstPadProbeReturn keep_first_caps(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  return probed_caps(info) && gst_pad_has_current_caps(pad) ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

/* Some cameras give the last frame no duration, and an MP4's edit list would then leave it out. */
static GstPadProbeReturn give_duration(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  const GstBuffer *frame = info->data;
  if (!GST_BUFFER_DURATION_IS_VALID(frame) || frame->duration < GST_MSECOND) {
    info->data = gst_buffer_make_writable(info->data);
    GST_BUFFER_DURATION(info->data) = GST_SECOND / 30;
  }
  return GST_PAD_PROBE_OK;
}

/* Cutting a line off keeps the others sharp, as scaling would not. */
static GstPadProbeReturn trim_odd_sides(GstPad *pad, GstPadProbeInfo *info, gpointer trimmer) {
  GstVideoInfo video;
  GstCaps *caps = probed_caps(info);
  if (!caps || !gst_video_info_from_caps(&video, caps) ||
      GST_VIDEO_INFO_FORMAT(&video) != GST_VIDEO_FORMAT_I420)
    return GST_PAD_PROBE_OK;
  g_object_set(trimmer, "crop-right", video.width % 2, "crop-bottom", video.height % 2, NULL);
  if (video.width % 2)
    report_dropped("the last column (for an even width)");
  if (video.height % 2)
    report_dropped("the last row (for an even height)");
  return GST_PAD_PROBE_OK;
}

/* Encoders write closed captions and the like into the video stream. */
static GstPadProbeReturn remove_captions(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  if (gst_buffer_get_video_caption_meta(info->data))
    report_dropped("closed captions");
  GstBuffer *bare = gst_buffer_copy_region(
      info->data, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS | GST_BUFFER_COPY_MEMORY, 0,
      -1);
  GstVideoMeta *layout = gst_buffer_get_video_meta(info->data);
  if (layout)
    gst_buffer_add_video_meta_full(bare, layout->flags, layout->format, layout->width,
                                   layout->height, layout->n_planes, layout->offset,
                                   layout->stride);
  gst_buffer_add_parent_buffer_meta(bare, info->data);
  gst_buffer_unref(info->data);
  info->data = bare;
  return GST_PAD_PROBE_OK;
}

void video_writer_connect(const Job *job, GstElement *branch, const char *template) {
  g_autoptr(GstPad) pad = gst_element_request_pad_simple(job->muxer, template);
  if (!pad)
    fail("cannot write %s: it takes no more tracks", job->options.output);
  link_pads(pad_named(branch, "src"), pad);
}

void video_writer_add(Job *job) {
  g_autofree char *line = g_strdup_printf(
      "cudaimgfilter name=trimmer op=crop backend=cpu ! %s ! " TO_MUXER, job->format.encoder);
  job->writer = add_bin(job->pipeline, line);
  GstPad *frames = pad_named(job->writer, "sink");
  gst_pad_add_probe(frames, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, keep_first_caps, NULL, NULL);
  gst_pad_add_probe(frames, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, trim_odd_sides,
                    child_named(job->writer, "trimmer"), NULL);
  if (job->redacts)
    gst_pad_add_probe(frames, GST_PAD_PROBE_TYPE_BUFFER, remove_captions, NULL, NULL);

  gst_pad_add_probe(pad_named(job->writer, "src"), GST_PAD_PROBE_TYPE_BUFFER, give_duration, NULL,
                    NULL);

  job->muxer = add_element(job->pipeline, job->format.muxer);
  GstElement *file = add_element(job->pipeline, "filesink");
  g_object_set(file, "location", job->destination.draft, "async", FALSE, NULL);
  gst_element_link(job->muxer, file);
  video_writer_connect(job, job->writer, "video_%u");
}
