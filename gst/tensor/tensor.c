/**
 * SECTION:element-cudaimgtensor
 * @title: cudaimgtensor
 *
 * Makes a neural network's input of each frame, or of each of its boxes, on the GPU or, with the
 * same result, on the CPU.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudaimgtensor width=640 height=640 type=float16 ! fakesink
 * ]|
 */
#include "core/tensor/tensor.h"
#include "core/error.h"
#include "core/tensor/items.h"
#include "gst/common/caps.h"
#include "gst/common/interop.h"
#include "gst/common/transform/transform.h"
#include "gst/tensor/tensor-caps.h"
#include "gst/tensor/tensor-metas.h"

typedef CifTransform GstCudaImgTensor;
typedef CifTransformClass GstCudaImgTensorClass;

G_DEFINE_TYPE_WITH_CODE(GstCudaImgTensor, gst_cuda_img_tensor, CIF_TYPE_TRANSFORM,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_VIDEO_DIRECTION, NULL))
GST_ELEMENT_REGISTER_DEFINE(cudaimgtensor, "cudaimgtensor", GST_RANK_NONE,
                            gst_cuda_img_tensor_get_type())

/* Any video makes any tensor, and input is best on the GPU already. */
static GstCaps *query_caps(CifTransform *self, GstPad *pad) {
  gboolean is_sink = GST_PAD_IS_SINK(pad);
  GST_OBJECT_LOCK(self);
  CifTensorSettings settings = self->properties.values.settings.tensor;
  GST_OBJECT_UNLOCK(self);
  return cif_caps_in_any_memory(is_sink ? gst_pad_get_pad_template_caps(pad)
                                        : cif_tensor_caps_possible(&settings),
                                cif_engine_takes_cuda_memory(&self->engine), is_sink);
}

static GstCaps *choose_output(CifTransform *self, const GstCaps *caps, const CifVideo *input,
                              GError **error) {
  g_autoptr(GstCaps) wanted = gst_pad_peer_query_caps(GST_BASE_TRANSFORM_SRC_PAD(self), NULL);
  return cif_tensor_caps_choose(&self->stream.settings, input, wanted,
                                cif_engine_takes_cuda_memory(&self->engine), error);
}

static gboolean read_output(CifTransform *self, const GstCaps *caps, const CifVideo *input,
                            CifVideo *output, GError **error) {
  *output = cif_tensor_from_caps(&self->stream.settings, input, caps);
  return TRUE;
}

static gboolean has_regions(const CifStream *stream) {
  return stream->settings.tensor.source == CIF_SOURCE_REGIONS;
}

static guint n_items(const CifStream *stream) {
  return has_regions(stream) ? stream->boxes->len : 1;
}

static gboolean count_items(const CifStream *stream, guint *count, GError **error) {
  const GstVideoInfo *item = &stream->output.info;
  *count = n_items(stream);
  if (*count > CIF_MAX_ITEMS)
    return cif_fail(error, CIF_ERROR_INPUT,
                    "A frame has %u boxes; the limit of source=regions is %d", *count,
                    CIF_MAX_ITEMS);
  return (guint64)*count * stream->output.item_bytes <= CIF_MAX_TENSOR_BYTES ||
         cif_fail(
             error, CIF_ERROR_INPUT,
             "%u boxes with a width of %d and a height of %d reach the limit of 2 GiB a tensor",
             *count, item->width, item->height);
}

static CifPlan *new_plan(CifTransform *self, gboolean is_interlaced) {
  const CifStream *stream = &self->stream;
  return cif_plan_new_tensor(&stream->settings, &stream->geometry, n_items(stream), is_interlaced);
}

static void add_boxes_meta(const CifTransform *self, GstBuffer *output) {
  const GArray *boxes = self->stream.boxes;
  g_autofree CifAffine *maps = g_new(CifAffine, boxes->len);
  for (guint i = 0; i < boxes->len; i++)
    maps[i] = cif_item_source(cif_plan_items(self->stream.plan)->tensor.rule,
                              g_array_index(boxes, CifRect, i));
  cif_items_meta_add(output, maps, (const CifBoxName *)self->redactor.names->data, boxes->len);
}

static CifMetaCopy *annotate(CifTransform *self, GstBuffer *output, GstBuffer *input) {
  cif_tensor_copy_metas(output, input);
  if (has_regions(&self->stream)) {
    add_boxes_meta(self, output);
  } else {
    CifAffine map = cif_geometry_source(&self->stream.geometry);
    cif_items_meta_add(output, &map, &CIF_NO_BOX_NAME, 1);
  }
  return NULL;
}

/* Frames in flight have all left before the caps change. */
static void finish(CifTransform *self, GstBuffer *output) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(GST_BASE_TRANSFORM_SRC_PAD(self));
  GST_OBJECT_LOCK(self);
  gsize item_bytes = self->stream.output.item_bytes;
  GST_OBJECT_UNLOCK(self);
  if (caps)
    cif_tensor_meta_add(output, caps, item_bytes);
}

static void gst_cuda_img_tensor_init(GstCudaImgTensor *self) {
  self->properties.is_tensor = TRUE;
  gst_util_set_object_arg(G_OBJECT(self), "mean", "<0,0,0>");
  gst_util_set_object_arg(G_OBJECT(self), "std", "<1,1,1>");
}

static void gst_cuda_img_tensor_class_init(GstCudaImgTensorClass *klass) {
  cif_transform_class_install_settings(klass, cif_properties_install_for_tensor);
  cif_items_meta_register();

  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  g_autoptr(GstCaps) inputs = cif_caps_input_template();
  g_autoptr(GstCaps) outputs = cif_caps_in_any_memory(gst_caps_from_string(CIF_TENSOR_TEMPLATE),
                                                      cif_interop_is_built(), FALSE);
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, inputs));
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, outputs));
  gst_element_class_set_static_metadata(
      element_class, "CUDA image to tensor", "Filter/Converter/Video/Tensor",
      "Makes a neural network's input of each frame, or of each of its boxes", CIF_AUTHOR);

  klass->query_caps = query_caps;
  klass->choose_output = choose_output;
  klass->read_output = read_output;
  klass->count_items = count_items;
  klass->new_plan = new_plan;
  klass->annotate = annotate;
  klass->finish = finish;
}
