#include "python/native/layout.h"

#include <gst/video/video.h>

#define REFUSE(...) (g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, __VA_ARGS__), 0)

const GstStructure *layout_items(GstBuffer *buffer) {
  GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, "CudaImgItemsMeta");
  return meta ? gst_custom_meta_get_structure(meta) : NULL;
}

static gboolean has_plain_pixels(const GstVideoFormatInfo *format) {
  gboolean is_plain = format->n_planes == 1 && format->pixel_stride[0] > 0 &&
                      (format->bits == 8 || GST_VIDEO_FORMAT_INFO_IS_LE(format));
  for (guint i = 0; i < format->n_components; i++)
    is_plain &= format->depth[i] == format->bits && format->w_sub[i] == 0;
  return is_plain && (format->bits == 8 || format->bits == 16);
}

static gboolean init_video(Layout *layout, const GstCaps *caps, GstBuffer *buffer, GError **error) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps))
    return REFUSE("The caps do not describe valid video");
  if (!has_plain_pixels(info.finfo))
    return REFUSE("%s video is not one array of pixels; ask for a format such as RGB or GRAY8",
                  info.finfo->name);
  const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
  int bytes = (int)info.finfo->bits / 8, channels = info.finfo->pixel_stride[0] / bytes,
      stride = meta ? meta->stride[0] : info.stride[0];
  if (stride <= 0 || stride % bytes)
    return REFUSE("An array cannot have rows that are %d bytes apart", stride);
  *layout = (Layout){.type = {kDLUInt, 8 * bytes, 1},
                     .n_dimensions = 3,
                     .shape = {info.height, info.width, channels},
                     .strides = {stride / bytes, channels, 1},
                     .offset = meta ? meta->offset[0] : 0};
  return TRUE;
}

static DLDataType tensor_type(const char *name) {
  if (g_strcmp0(name, "float32") == 0)
    return (DLDataType){kDLFloat, 32, 1};
  if (g_strcmp0(name, "float16") == 0)
    return (DLDataType){kDLFloat, 16, 1};
  return (DLDataType){kDLUInt, g_strcmp0(name, "uint8") == 0 ? 8 : 0, 1};
}

static gboolean init_tensor(Layout *layout, const GstStructure *caps, GstBuffer *buffer,
                            GError **error) {
  *layout =
      (Layout){.type = tensor_type(gst_structure_get_string(caps, "types")), .n_dimensions = 4};
  const char *dimensions = gst_structure_get_string(caps, "dimensions");
  g_auto(GStrv) sides = g_strsplit(dimensions ? dimensions : "", ":", -1);
  int n_sides = (int)g_strv_length(sides);
  if (layout->type.bits == 0 || n_sides == 0)
    return REFUSE("The caps are not those of one float32, float16 or uint8 tensor");

  /* Innermost first. NNStreamer leaves outer dimensions of 1 out, or adds more of them. */
  const GstStructure *items = layout_items(buffer);
  guint64 stride = 1;
  for (int i = 3; i >= MIN(0, 4 - n_sides); i--) {
    guint64 side = 1, most = i < 0 ? 1 : G_MAXINT / MAX(stride, 1);
    if (3 - i < n_sides &&
        !g_ascii_string_to_unsigned(g_strstrip(sides[3 - i]), 10, i != 0, most, &side, NULL))
      return REFUSE("An array cannot have the dimensions %s", dimensions);
    if (i < 0)
      continue;
    /* With source=regions, each buffer has its own number of items. */
    if (side == 0 && items)
      side = gst_value_array_get_size(gst_structure_get_value(items, "ids"));
    layout->shape[i] = (int64_t)side;
    layout->strides[i] = (int64_t)stride;
    stride *= side;
  }
  return TRUE;
}

static guint64 bytes_reached(const Layout *layout) {
  int64_t last = 0;
  for (int i = 0; i < layout->n_dimensions; i++)
    last += (layout->shape[i] - 1) * layout->strides[i];
  return layout->shape[0] ? layout->offset + (last + 1) * (layout->type.bits / 8) : 0;
}

gboolean layout_init(Layout *layout, GstSample *sample, GError **error) {
  GstCaps *caps = gst_sample_get_caps(sample);
  GstBuffer *buffer = gst_sample_get_buffer(sample);
  if (!buffer || !caps || !gst_caps_is_fixed(caps))
    return REFUSE("The sample lacks a buffer or fixed caps");
  const GstStructure *structure = gst_caps_get_structure(caps, 0);
  gboolean is_video = gst_structure_has_name(structure, "video/x-raw");
  if (!is_video && !gst_structure_has_name(structure, "other/tensors"))
    return REFUSE("%s is neither raw video nor a tensor", gst_structure_get_name(structure));
  if (!(is_video ? init_video(layout, caps, buffer, error)
                 : init_tensor(layout, structure, buffer, error)))
    return FALSE;
  return bytes_reached(layout) <= gst_buffer_get_size(buffer) ||
         REFUSE("The buffer has %zu bytes, too few for its caps", gst_buffer_get_size(buffer));
}
