/* The tests' own table of formats, held against GStreamer and against what the filter takes. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

enum { WIDTH = 24, HEIGHT = 4 };

/* GStreamer unpacks to alpha and three colours, of 8 or 16 bits each. */
static void check_unpacked_row(const GstVideoFrame *frame, const Image *image, int y) {
  const GstVideoFormatInfo *info = frame->info.finfo;
  const Format *format = image->format;
  union {
    guint8 narrow[WIDTH][4];
    guint16 wide[WIDTH][4];
  } row;
  info->unpack_func(info, GST_VIDEO_PACK_FLAG_NONE, &row, frame->data, frame->info.stride, 0, y,
                    WIDTH);
  for (int c = 0; c < format->n_channels - format_has_padding(format); c++)
    for (int x = 0; x < WIDTH; x++) {
      int place = (c + 1) % 4, bits = g_bit_storage(format_channel_max(format, c));
      int value = format->depth == 8 ? row.narrow[x][place] : row.wide[x][place] >> (16 - bits);
      g_assert_cmpint(
          value, ==,
          SAMPLE(&image->channels[c], x / format_sub_x(format, c), y / format_sub_y(format, c)));
    }
}

CPU_TEST(samples_lie_where_gstreamer_reads_them) {
  FOR_EACH (format, all_formats) {
    test_note("%s", format->name);
    g_autoptr(Image) image = image_new_noise(format->name, WIDTH, HEIGHT, 1);
    g_autoptr(GstBuffer) buffer = image_to_buffer(image);
    GstVideoInfo info = format_video_info(format, WIDTH, HEIGHT);
    GstVideoFrame frame;
    g_assert_true(gst_video_frame_map(&frame, &info, buffer, GST_MAP_READ));
    for (int y = 0; y < HEIGHT; y++)
      check_unpacked_row(&frame, image, y);
    gst_video_frame_unmap(&frame);
  }
}

CPU_TEST(the_sweeps_have_every_format_that_the_filter_gives) {
  g_autoptr(GstElement) filter =
      gst_object_ref_sink(gst_element_factory_make("cudaimgfilter", NULL));
  g_autoptr(GstCaps) caps = gst_pad_template_get_caps(gst_element_get_pad_template(filter, "src"));
  const GValue *names = gst_structure_get_value(gst_caps_get_structure(caps, 0), "format");
  g_assert_cmpuint(gst_value_list_get_size(names), ==, G_N_ELEMENTS(all_formats));
}

/* GStreamer knows it from 1.24 on. */
CPU_TEST(gbr_16le_is_taken_only_where_gstreamer_knows_it) {
  g_autoptr(GstElement) filter =
      gst_object_ref_sink(gst_element_factory_make("cudaimgfilter", NULL));
  g_autoptr(GstPad) sink = gst_element_get_static_pad(filter, "sink");
  g_autoptr(GstCaps) taken = gst_pad_get_pad_template_caps(sink);
  g_autoptr(GstCaps) caps = gst_caps_from_string("video/x-raw,format=GBR_16LE");
  g_assert_cmpint(gst_caps_can_intersect(taken, caps), ==, HAS_GBR_16LE);
  if (HAS_GBR_16LE)
    job_check(JOB("GBR_16LE", 9, 5, "op=negate"));
}
