#include "tools/frame-caps.h"

#include "tools/report.h"
#include "tools/video/colorimetry.h"

static GstCaps *square_pixels_in(GstVideoFormat format) {
  return gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                             gst_video_format_to_string(format), "pixel-aspect-ratio",
                             GST_TYPE_FRACTION, 1, 1, NULL);
}

static GstVideoInfo info_of(const GstCaps *caps) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps))
    fail("the decoder gives frames that cannot be used: %s", gst_caps_to_string(caps));
  GstVideoColorimetry stated = colorimetry_of(caps), *known = &info.colorimetry;
  known->range = stated.range ? stated.range : known->range;
  known->transfer = stated.transfer ? stated.transfer : known->transfer;
  known->primaries = stated.primaries ? stated.primaries : known->primaries;
  return info;
}

static gboolean swaps_sides(GstVideoOrientationMethod orientation) {
  return orientation == GST_VIDEO_ORIENTATION_90R || orientation == GST_VIDEO_ORIENTATION_90L ||
         orientation == GST_VIDEO_ORIENTATION_UL_LR || orientation == GST_VIDEO_ORIENTATION_UR_LL;
}

GstCaps *frame_caps_as_shown(const GstCaps *input, GstVideoOrientationMethod orientation) {
  GstVideoInfo info = info_of(input);
  double exact_width = (double)info.width * info.par_n / info.par_d;
  check_frame_size("the picture as shown", (gint64)exact_width, info.height, 1);
  int width = info.par_n == info.par_d ? info.width : 2 * MAX(1, (int)(exact_width / 2 + 0.5));
  gboolean swaps = swaps_sides(orientation);

  GstCaps *caps = square_pixels_in(GST_VIDEO_INFO_FORMAT(&info));
  gst_caps_set_simple(caps, "width", G_TYPE_INT, swaps ? info.height : width, "height", G_TYPE_INT,
                      swaps ? width : info.height, NULL);
  /* A later size may have another default. */
  g_autofree char *colorimetry = gst_video_colorimetry_to_string(&info.colorimetry);
  if (colorimetry && GST_VIDEO_INFO_IS_YUV(&info))
    gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING, colorimetry, NULL);
  return caps;
}

static gboolean is_hdr(const GstVideoInfo *info) {
  return info->colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
         info->colorimetry.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

/* HDR counts as 8 bits, at which the element makes it SDR. */
static Traits traits_of(const GstVideoInfo *info) {
  return (GST_VIDEO_INFO_IS_GRAY(info) ? TRAIT_GREY : TRAIT_COLOUR) |
         (GST_VIDEO_INFO_HAS_ALPHA(info) ? TRAIT_ALPHA : 0) |
         (GST_VIDEO_INFO_COMP_DEPTH(info, 0) > 8 && !is_hdr(info) ? TRAIT_DEPTH : 0);
}

static void settle_traits(Job *job, const GstVideoInfo *info) {
  if (!job->picture)
    job->input_traits = traits_of(info);
  Traits holds = job->format.holds, lost = job->input_traits & ~holds;
  guint fill;
  g_object_get(job->element, "fill-color", &fill, NULL);
  job->output_traits = (job->input_traits | (fill >> 24 < 0xff ? TRAIT_ALPHA : 0)) & holds;
  if (lost & TRAIT_GREY)
    job->output_traits |= TRAIT_COLOUR;

  if (lost & TRAIT_COLOUR)
    report_dropped("colour");
  if (lost & TRAIT_ALPHA)
    report_dropped("transparency");
  if (lost & TRAIT_DEPTH)
    report_dropped("depth beyond 8 bits");
  if (is_hdr(info))
    report_dropped("HDR (now SDR)");
}

GstCaps *frame_caps_for_output(Job *job, const GstCaps *input) {
  GstVideoInfo info = info_of(input);
  settle_traits(job, &info);
  const Options *options = &job->options;
  /* Players do best with 4:2:0, but H.264 has it only with even sides. */
  GstVideoFormat yuv =
      (options->width | options->height) & 1 ? GST_VIDEO_FORMAT_Y444 : GST_VIDEO_FORMAT_I420;
  GstVideoFormat format = job->muxer ? yuv : pixel_format_for(job->output_traits);

  GstCaps *caps = square_pixels_in(format);
  if (GST_VIDEO_FORMAT_INFO_IS_RGB(gst_video_format_get_info(format)))
    gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING, GST_VIDEO_COLORIMETRY_SRGB, NULL);
  else if (job->muxer && is_hdr(&info))
    gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING, GST_VIDEO_COLORIMETRY_BT709, NULL);
  if (options->width)
    gst_caps_set_simple(caps, "width", G_TYPE_INT, options->width, NULL);
  if (options->height)
    gst_caps_set_simple(caps, "height", G_TYPE_INT, options->height, NULL);
  return caps;
}
