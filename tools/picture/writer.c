#include "tools/picture/writer.h"

#include "tools/picture/library.h"
#include "tools/picture/metadata.h"
#include "tools/picture/netpbm.h"
#include "tools/report.h"
#include "tools/samples.h"

static GstFlowReturn keep_first_frame(GstElement *sink, Job *job) {
  if (!job->result) {
    job->result = sample_pull(sink);
    return GST_FLOW_OK;
  }
  report_dropped("frames after the first");
  gst_element_post_message(
      sink, gst_message_new_application(GST_OBJECT(sink), gst_structure_new_empty("done")));
  return GST_FLOW_EOS;
}

void picture_writer_add(Job *job) {
  job->writer = sample_sink_add(job->pipeline, G_CALLBACK(keep_first_frame), job);
}

/* Green stands for grey, as the nearest to the luma of a coloured fill. */
static int grey_and_alpha(VipsImage *image, VipsImage **result, void *unused) {
  AUTO_UNREF VipsImage *grey = NULL;
  AUTO_UNREF VipsImage *alpha = NULL;
  return vips_extract_band(image, &grey, 1, NULL) || vips_extract_band(image, &alpha, 3, NULL) ||
         vips_bandjoin2(grey, alpha, result, NULL);
}

/* The image borrows the pixels. */
static VipsImage *wrap(GBytes *pixels, const GstVideoInfo *info, const Job *job) {
  Traits traits = job->output_traits;
  gboolean is_deep = (traits & TRAIT_DEPTH) != 0;
  int bands = (traits & TRAIT_COLOUR ? 3 : 1) + (traits & TRAIT_ALPHA ? 1 : 0);
  VipsImage *image = vips_image_new_from_memory(
      g_bytes_get_data(pixels, NULL), g_bytes_get_size(pixels), info->width, info->height,
      (int)GST_VIDEO_INFO_N_COMPONENTS(info), is_deep ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR);
  library_check(!image ||
                    (bands == 2 ? TRANSFORM(&image, grey_and_alpha, NULL)
                                : TRANSFORM(&image, vips_extract_band, 0, "n", bands, NULL)) ||
                    TRANSFORM(&image, vips_copy, "interpretation",
                              plain_interpretation(bands, is_deep), "xres", DEFAULT_RESOLUTION,
                              "yres", DEFAULT_RESOLUTION, NULL),
                "write", job->options.output);
  return image;
}

void picture_writer_save(Job *job) {
  GstVideoInfo info;
  g_autoptr(GBytes) pixels = sample_pack_rows(job->result, &info);
  gst_sample_unref(g_steal_pointer(&job->result));
  AUTO_UNREF VipsImage *image = wrap(pixels, &info, job);
  if (job->format.kind == KIND_NETPBM) {
    netpbm_write(image, job->picture ? int_field(job->picture, NETPBM_MAXIMUM, 0) : 0,
                 &job->destination);
    return;
  }
  if (job->picture)
    metadata_copy(job, image);
  vips_error_clear();
  AUTO_UNREF VipsTarget *target = vips_target_new_to_descriptor(job->destination.descriptor);
  library_check(!target || vips_image_write_to_target(image, job->format.encoder, target, NULL),
                "write", job->options.output);
}
