#include "gst/tensor/tensor-metas.h"

#include "gst/common/analytics.h"
#include "gst/common/metas.h"
#include "gst/tensor/tensor-caps.h"

#if defined(HAVE_ANALYTICS) && GST_CHECK_VERSION(1, 26, 0)
#define HAVE_TENSOR_META
#include <gst/analytics/analytics.h>
#endif

#define ITEMS_META "CudaImgItemsMeta"

void cif_items_meta_register(void) {
  static const char *no_tags[] = {NULL};
  gst_meta_register_custom(ITEMS_META, no_tags, NULL, NULL, NULL);
}

static GValue value_of_type(GType type) {
  GValue value = G_VALUE_INIT;
  g_value_init(&value, type);
  return value;
}

static void append_matrix(GValue *matrices, CifAffine map) {
  const double numbers[] = {map.xx, map.xy, map.x0, map.yx, map.yy, map.y0};
  GValue matrix = value_of_type(GST_TYPE_ARRAY), number = value_of_type(G_TYPE_DOUBLE);
  for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
    g_value_set_double(&number, numbers[i]);
    gst_value_array_append_value(&matrix, &number);
  }
  gst_value_array_append_and_take_value(matrices, &matrix);
}

void cif_items_meta_add(GstBuffer *buffer, const CifAffine *to_input, const CifBoxName *names,
                        guint count) {
  GValue matrices = value_of_type(GST_TYPE_ARRAY), ids = value_of_type(GST_TYPE_ARRAY),
         labels = value_of_type(GST_TYPE_ARRAY);
  for (guint i = 0; i < count; i++) {
    GValue id = value_of_type(G_TYPE_INT), label = value_of_type(G_TYPE_STRING);
    g_value_set_int(&id, names[i].id);
    g_value_set_static_string(&label, names[i].label ? g_quark_to_string(names[i].label) : "");
    append_matrix(&matrices, to_input[i]);
    gst_value_array_append_and_take_value(&ids, &id);
    gst_value_array_append_and_take_value(&labels, &label);
  }
  GstStructure *fields =
      gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, ITEMS_META));
  gst_structure_take_value(fields, "matrices", &matrices);
  gst_structure_take_value(fields, "ids", &ids);
  gst_structure_take_value(fields, "labels", &labels);
}

/* An earlier tensor's metas would be found instead of ours. */
static gboolean stays(const GstMeta *meta) {
  GType api = meta->info->api;
  const char *const *tags = gst_meta_api_type_get_tags(api);
  if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE || cif_is_analytics_meta(meta))
    return TRUE;
  return meta->info->transform_func && !(tags && *tags) &&
         meta->info != gst_meta_get_info(ITEMS_META) &&
         !g_str_equal(g_type_name(api), "GstTensorMetaAPI");
}

void cif_tensor_copy_metas(GstBuffer *output, GstBuffer *input) {
  gst_buffer_copy_into(output, input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  gpointer state = NULL;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta(input, &state));)
    if (stays(meta))
      cif_metas_copy_one(output, input, meta);
}

#ifdef HAVE_TENSOR_META

static GstTensorDataType data_type(const GstStructure *fields) {
  const char *name = gst_structure_get_string(fields, "types");
  return g_str_equal(name, "float32")   ? GST_TENSOR_DATA_TYPE_FLOAT32
         : g_str_equal(name, "float16") ? GST_TENSOR_DATA_TYPE_FLOAT16
                                        : GST_TENSOR_DATA_TYPE_UINT8;
}

/* Its data is another buffer with the same memory; the buffer itself would keep itself alive. */
void cif_tensor_meta_add(GstBuffer *buffer, const GstCaps *caps, gsize item_bytes) {
  const GstStructure *fields = gst_caps_get_structure(caps, 0);
  CifDimensions inner_first;
  cif_tensor_dimensions_read(&inner_first, fields);
  gsize dimensions[] = {gst_buffer_get_size(buffer) / item_bytes, inner_first.at[2],
                        inner_first.at[1], inner_first.at[0]};
  GstBuffer *data = gst_buffer_new();
  if (gst_buffer_n_memory(buffer) > 0)
    gst_buffer_append_memory(data, gst_buffer_get_memory(buffer, 0));
  GstTensor **tensors = g_new(GstTensor *, 1);
  *tensors =
      gst_tensor_new_simple(g_quark_from_static_string("cudaimgtensor"), data_type(fields), data,
                            GST_TENSOR_DIM_ORDER_ROW_MAJOR, CIF_TENSOR_RANK, dimensions);
  gst_tensor_meta_set(gst_buffer_add_tensor_meta(buffer), 1, tensors);
}

#else

void cif_tensor_meta_add(GstBuffer *buffer, const GstCaps *caps, gsize item_bytes) {}

#endif
