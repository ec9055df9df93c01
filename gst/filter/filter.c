/**
 * SECTION:element-cudaimgfilter
 * @title: cudaimgfilter
 *
 * Redacts, crops, negates, blurs, reflects, rotates, scales, translates and converts video, on the
 * GPU or, with the same result, on the CPU.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudaimgfilter op=reflect+blur sigma=3 ! autovideosink
 * ]|
 */
#include "core/plan/ops.h"
#include "gst/common/caps.h"
#include "gst/common/metas.h"
#include "gst/common/transform/transform.h"
#include "gst/filter/caps-query.h"
#include "gst/filter/output-caps.h"

typedef CifTransform GstCudaImgFilter;
typedef CifTransformClass GstCudaImgFilterClass;

G_DEFINE_TYPE_WITH_CODE(GstCudaImgFilter, gst_cuda_img_filter, CIF_TYPE_TRANSFORM,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_VIDEO_DIRECTION, NULL))
GST_ELEMENT_REGISTER_DEFINE(cudaimgfilter, "cudaimgfilter", GST_RANK_NONE,
                            gst_cuda_img_filter_get_type())

static GstCaps *choose_output(CifTransform *self, const GstCaps *caps, const CifVideo *input,
                              GError **error) {
  CifOffer offer = {caps, input, &self->stream.settings,
                    cif_engine_takes_cuda_memory(&self->engine)};
  return cif_output_caps(GST_BASE_TRANSFORM_SRC_PAD(self), &offer, error);
}

static gboolean read_output(CifTransform *self, const GstCaps *caps, const CifVideo *input,
                            CifVideo *output, GError **error) {
  return cif_video_from_caps(output, caps, "output", error);
}

static gboolean is_idle(const CifStream *stream) {
  return cif_ops_are_idle(&stream->settings, &stream->geometry) &&
         stream->input.is_cuda_memory == stream->output.is_cuda_memory;
}

static CifPlan *new_plan(CifTransform *self, gboolean is_interlaced) {
  const CifStream *stream = &self->stream;
  return cif_plan_new(&stream->settings, &stream->geometry, stream->boxes->len > 0, is_interlaced);
}

static CifMetaCopy *annotate(CifTransform *self, GstBuffer *output, GstBuffer *input) {
  const CifStream *stream = &self->stream;
  return cif_meta_copy_begin(output, &stream->output, input, &stream->input, &stream->geometry);
}

static void gst_cuda_img_filter_init(GstCudaImgFilter *self) {}

static void gst_cuda_img_filter_class_init(GstCudaImgFilterClass *klass) {
  cif_transform_class_install_settings(klass, cif_properties_install);

  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  g_autoptr(GstCaps) inputs = cif_caps_input_template();
  g_autoptr(GstCaps) outputs = cif_caps_template(CIF_FORMATS);
  gst_caps_append(inputs, cif_caps_with_overlay(inputs));
  gst_caps_append(outputs, cif_caps_with_overlay(outputs));
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, inputs));
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, outputs));
  gst_element_class_set_static_metadata(
      element_class, "CUDA image filter", "Filter/Effect/Video",
      "Redacts, crops, negates, blurs, reflects, rotates, scales, translates and converts video",
      CIF_AUTHOR);

  klass->inputs_for = cif_filter_inputs_for;
  klass->outputs_for = cif_filter_outputs_for;
  klass->choose_output = choose_output;
  klass->read_output = read_output;
  klass->is_idle = is_idle;
  klass->new_plan = new_plan;
  klass->annotate = annotate;
}
