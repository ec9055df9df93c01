#include "tools/picture/reader.h"

#include "tools/elements.h"
#include "tools/filter.h"
#include "tools/picture/library.h"
#include "tools/picture/load.h"

/* By EXIF's number, from 1. */
static const char *const ORIENTATIONS[] = {"rotate-0",        "flip-rotate-0",   "rotate-180",
                                           "flip-rotate-180", "flip-rotate-270", "rotate-90",
                                           "flip-rotate-90",  "rotate-270"};

static int n_pages(VipsImage *image) {
  return image->Ysize / vips_image_get_page_height(image);
}

/* As in browsers, a delay of 10 or less means 100. A still lasts a second. */
static int milliseconds_of(VipsImage *image, int page) {
  int *delays, n_delays;
  if (!has_field(image, "delay") || vips_image_get_array_int(image, "delay", &delays, &n_delays) ||
      page >= n_delays)
    return 1000;
  return delays[page] > 10 ? delays[page] : 100;
}

static GstClockTime start_of(VipsImage *image, int page) {
  GstClockTime time = 0;
  for (int i = 0; i < page; i++)
    time += milliseconds_of(image, i) * GST_MSECOND;
  return time;
}

static GstBuffer *decode_page(const Job *job, int page) {
  VipsImage *image = job->picture;
  int height = vips_image_get_page_height(image);
  AUTO_UNREF VipsImage *part = NULL;
  library_check(vips_crop(image, &part, 0, page * height, image->Xsize, height, NULL), "decode",
                job->options.input);
  size_t size;
  void *pixels = vips_image_write_to_memory(part, &size);
  library_check(!pixels, "decode", job->options.input);

  GstBuffer *buffer = gst_buffer_new_wrapped(pixels, size);
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE,
                                 pixel_format_for(job->input_traits), image->Xsize, height, 1,
                                 (gsize[GST_VIDEO_MAX_PLANES]){0},
                                 (int[GST_VIDEO_MAX_PLANES]){(int)VIPS_IMAGE_SIZEOF_LINE(image)});
  GST_BUFFER_PTS(buffer) = start_of(image, page);
  GST_BUFFER_DURATION(buffer) = milliseconds_of(image, page) * GST_MSECOND;
  return buffer;
}

static void feed(GstElement *source, guint n_bytes, Job *job) {
  GstFlowReturn ignored;
  if (job->n_pages_read == n_pages(job->picture)) {
    g_signal_emit_by_name(source, "end-of-stream", &ignored);
    return;
  }
  g_autoptr(GstBuffer) buffer = decode_page(job, job->n_pages_read++);
  g_signal_emit_by_name(source, "push-buffer", buffer, &ignored);
}

gboolean picture_reader_add(Job *job) {
  if (!picture_load(job))
    return FALSE;
  VipsImage *image = job->picture;
  g_autofree char *line =
      g_strdup_printf("appsrc name=source format=time ! taginject tags=image-orientation=%s",
                      ORIENTATIONS[vips_image_get_orientation(image) - 1]);
  GstElement *reader = add_bin(job->pipeline, line), *source = child_named(reader, "source");
  g_autoptr(GstCaps) caps = gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING,
      gst_video_format_to_string(pixel_format_for(job->input_traits)), "width", G_TYPE_INT,
      image->Xsize, "height", G_TYPE_INT, vips_image_get_page_height(image), "framerate",
      GST_TYPE_FRACTION, 1000, milliseconds_of(image, 0), NULL);
  g_object_set(source, "caps", caps, "duration", start_of(image, n_pages(image)), NULL);
  g_signal_connect(source, "need-data", G_CALLBACK(feed), job);
  filter_start(job, pad_named(reader, "src"),
               filter_wants_gpu(job, (double)VIPS_IMAGE_N_PELS(image)));
  return TRUE;
}
