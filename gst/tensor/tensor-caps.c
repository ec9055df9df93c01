#include "gst/tensor/tensor-caps.h"

#include "core/error.h"
#include "core/tensor/tensor.h"
#include "gst/common/caps.h"

static const char *const TYPE_NAMES[] = {
    [CIF_TYPE_FLOAT32] = "float32", [CIF_TYPE_FLOAT16] = "float16", [CIF_TYPE_UINT8] = "uint8"};

/* Where the width is among the dimensions; the height is next. */
static int width_index(const CifTensorSettings *settings) {
  return settings->layout == CIF_LAYOUT_NHWC;
}

static CifDimensions dimensions_of(const CifTensorSettings *settings, int width, int height) {
  int channels = cif_tensor_channels(settings), n_items = settings->source == CIF_SOURCE_FRAME;
  return settings->layout == CIF_LAYOUT_NHWC ? (CifDimensions){{channels, width, height, n_items}}
                                             : (CifDimensions){{width, height, channels, n_items}};
}

/* NNStreamer leaves outer dimensions of 1 out, or adds more of them. */
gboolean cif_tensor_dimensions_read(CifDimensions *dimensions, const GstStructure *structure) {
  const char *text = cif_caps_nth_string(gst_structure_get_value(structure, "dimensions"), 0);
  g_auto(GStrv) words = g_strsplit(text ? text : "", ":", -1);
  *dimensions = (CifDimensions){{1, 1, 1, 1}};
  for (int i = 0; words[i]; i++) {
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(g_strstrip(words[i]), 10, i < CIF_TENSOR_RANK - 1,
                                    i < CIF_TENSOR_RANK ? G_MAXINT : 1, &number, NULL))
      return FALSE;
    if (i < CIF_TENSOR_RANK)
      dimensions->at[i] = (int)number;
  }
  return words[0] != NULL;
}

static char *dimensions_text(CifDimensions dimensions) {
  const int *at = dimensions.at;
  return g_strdup_printf("%d:%d:%d:%d", at[0], at[1], at[2], at[3]);
}

GstCaps *cif_tensor_caps_possible(const CifTensorSettings *settings) {
  GstCaps *caps = gst_caps_from_string(CIF_TENSOR_TEMPLATE);
  gst_caps_set_simple(caps, "types", G_TYPE_STRING, TYPE_NAMES[settings->type], NULL);
  return caps;
}

/* For one of downstream's structures. */
static CifDimensions choose_dimensions(const CifSettings *settings, const CifVideo *input,
                                       const GstStructure *wanted) {
  const CifTensorSettings *own = &settings->tensor;
  bool turns = cif_settings_orientation(settings).transpose;
  int width = turns ? input->info.height : input->info.width;
  int height = turns ? input->info.width : input->info.height;
  CifDimensions theirs;
  if (cif_tensor_dimensions_read(&theirs, wanted)) {
    width = theirs.at[width_index(own)];
    height = theirs.at[width_index(own) + 1];
  }
  return dimensions_of(own, own->width ? own->width : width, own->height ? own->height : height);
}

static gboolean check_size(const CifTensorSettings *settings, CifDimensions dimensions,
                           GError **error) {
  int width = dimensions.at[width_index(settings)],
      height = dimensions.at[width_index(settings) + 1];
  if (MAX(width, height) > CIF_MAX_SIDE)
    return cif_fail(error, CIF_ERROR_INPUT, "The tensor's %s is %d; the limit is %d pixels a side",
                    width > height ? "width" : "height", MAX(width, height), CIF_MAX_SIDE);
  gint64 bytes =
      (gint64)width * height * cif_tensor_channels(settings) * cif_tensor_number_bytes(settings);
  return bytes <= CIF_MAX_TENSOR_BYTES ||
         cif_fail(error, CIF_ERROR_INPUT,
                  "A width of %d and a height of %d reach the limit of 2 GiB a tensor", width,
                  height);
}

/* Downstream's own spelling of the dimensions stays, if it means the same. */
static gboolean set_dimensions(GstStructure *output, CifDimensions ours, GError **error) {
  g_autofree char *text = dimensions_text(ours);
  const GValue *given = gst_structure_get_value(output, "dimensions");
  CifDimensions theirs;
  if (!given) {
    gst_structure_set(output, "dimensions", G_TYPE_STRING, text, NULL);
    return TRUE;
  }
  if (cif_tensor_dimensions_read(&theirs, output) && memcmp(&theirs, &ours, sizeof ours) == 0)
    return TRUE;
  g_autofree char *wanted =
      G_VALUE_HOLDS_STRING(given) ? g_value_dup_string(given) : gst_value_serialize(given);
  return cif_fail(
      error, CIF_ERROR_INPUT,
      "Downstream wants dimensions=%s, but width, height, layout, color and source give %s", wanted,
      text);
}

static void explain_refusal(const GstCaps *wanted, const GstCaps *possible, GError **error) {
  g_autofree char *theirs = gst_caps_to_string(wanted), *ours = gst_caps_to_string(possible);
  g_set_error(error, CIF_ERROR, CIF_ERROR_INPUT,
              "Downstream takes only %s, but this type, back end and input give %s", theirs, ours);
}

GstCaps *cif_tensor_caps_choose(const CifSettings *settings, const CifVideo *input,
                                const GstCaps *wanted, gboolean with_cuda, GError **error) {
  if (!cif_tensor_check_numbers(&settings->tensor, error))
    return NULL;
  g_autoptr(GstCaps) possible = cif_tensor_caps_possible(&settings->tensor);
  gst_caps_set_simple(possible, "framerate", GST_TYPE_FRACTION, input->info.fps_n,
                      input->info.fps_d, NULL);
  possible = cif_caps_in_any_memory(possible, with_cuda, FALSE);
  g_autoptr(GstCaps) common =
      gst_caps_intersect_full((GstCaps *)wanted, possible, GST_CAPS_INTERSECT_FIRST);
  g_autoptr(GError) first_cause = NULL;
  for (guint i = 0; i < gst_caps_get_size(common); i++) {
    g_autoptr(GstCaps) caps = gst_caps_copy_nth(common, i);
    GstStructure *output = gst_caps_get_structure(caps, 0);
    CifDimensions dimensions = choose_dimensions(settings, input, output);
    GError **cause = first_cause ? NULL : &first_cause;
    if (check_size(&settings->tensor, dimensions, cause) &&
        set_dimensions(output, dimensions, cause))
      return gst_caps_fixate(g_steal_pointer(&caps));
  }
  if (first_cause)
    g_propagate_error(error, g_steal_pointer(&first_cause));
  else
    explain_refusal(wanted, possible, error);
  return NULL;
}

/* Pixels are square, unless the picture fills the tensor with its own. */
static CifShape item_shape(const CifSettings *settings, const CifVideo *input,
                           const CifFormat *format, int width, int height) {
  CifShape picture = cif_shape_from_video(&input->info);
  if (cif_settings_orientation(settings).transpose)
    picture = (CifShape){picture.height, picture.width, picture.par_d, picture.par_n};
  CifShape alike = {width, height, picture.par_n, picture.par_d};
  return settings->tensor.source == CIF_SOURCE_FRAME && cif_shape_fills(picture, alike, format)
             ? alike
             : (CifShape){width, height, 1, 1};
}

CifVideo cif_tensor_from_caps(const CifSettings *settings, const CifVideo *input,
                              const GstCaps *caps) {
  const CifTensorSettings *own = &settings->tensor;
  CifDimensions dimensions;
  cif_tensor_dimensions_read(&dimensions, gst_caps_get_structure(caps, 0));
  CifFormat format = cif_tensor_format(own, &input->format);
  CifShape shape = item_shape(settings, input, &format, dimensions.at[width_index(own)],
                              dimensions.at[width_index(own) + 1]);
  CifVideo tensor = {
      .info = {.finfo = gst_video_format_get_info(GST_VIDEO_FORMAT_ENCODED),
               .width = shape.width,
               .height = shape.height,
               .par_n = shape.par_n,
               .par_d = shape.par_d},
      .format = format,
      .is_cuda_memory = gst_caps_features_contains(gst_caps_get_features(caps, 0), CIF_CUDA_MEMORY),
      .item_bytes = (gsize)shape.width * shape.height * cif_tensor_channels(own) *
                    cif_tensor_number_bytes(own)};
  cif_video_hold_items(&tensor, 1);
  return tensor;
}
