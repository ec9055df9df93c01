/* A tensor's plan is the filter's, with its output in scratch, and then one more pass. */
#include "core/plan/ops.h"
#include "core/tensor/items.h"
#include "core/tensor/tensor.h"

void cif_tensor_complete_settings(CifSettings *settings) {
  /* Boxes are found as for redaction, and blurring is the style that takes them as they are. */
  settings->ops =
      CIF_OP_SCALE | (settings->tensor.source == CIF_SOURCE_REGIONS ? CIF_OP_REDACT : 0);
  settings->redact_style = CIF_REDACT_BLUR;
  settings->center_x = settings->center_y = 0.5;
}

/* Boxes are read at random, which is quickest from pixels of one word, in the tensor's order. */
static GstVideoFormat stored_like(const CifTensorSettings *settings, bool is_deep) {
  if (settings->color == CIF_COLOR_GRAY)
    return GST_VIDEO_FORMAT_GRAY8;
  if (is_deep || settings->source == CIF_SOURCE_FRAME)
    return GST_VIDEO_FORMAT_RGBP;
  return settings->color == CIF_COLOR_BGR ? GST_VIDEO_FORMAT_BGRx : GST_VIDEO_FORMAT_RGBx;
}

CifFormat cif_tensor_format(const CifTensorSettings *settings, const CifFormat *input) {
  bool is_hdr = cif_transfer_is_hdr(input->colour.transfer), is_deep = input->depth > 8 && !is_hdr;
  GstVideoInfo info = {
      .finfo = gst_video_format_get_info(stored_like(settings, is_deep)),
      .colorimetry = {.transfer = is_hdr ? GST_VIDEO_TRANSFER_BT709 : input->colour.transfer,
                      .primaries =
                          is_hdr ? GST_VIDEO_COLOR_PRIMARIES_BT709 : input->colour.primaries}};
  CifFormat format = cif_format_from_video(&info);
  for (int i = 0; is_deep && i < format.n_planes; i++) {
    format.planes[i].layout.bytes = 2;
    format.planes[i].layout.depth = format.depth = 16;
  }
  return format;
}

static int component_of(const CifTensorSettings *settings, int channel) {
  return settings->color == CIF_COLOR_BGR ? 2 - channel : channel;
}

/* It takes the planes of the geometry's output as they are. */
static CifTensor *tensor_new(CifPlan *plan, const CifSettings *settings,
                             const CifGeometry *geometry) {
  const CifTensorSettings *own = &settings->tensor;
  const CifFormat *format = &geometry->output_format;
  CifTensor *tensor = cif_plan_keep(plan, g_new(CifTensor, 1));
  *tensor = (CifTensor){.width = geometry->output.width,
                        .height = geometry->output.height,
                        .channels = cif_tensor_channels(own),
                        .number_bytes = cif_tensor_number_bytes(own),
                        .is_interleaved = own->layout == CIF_LAYOUT_NHWC,
                        .depth = format->depth,
                        .numbers = cif_plan_keep(plan, cif_tensor_numbers_new(own, format->depth))};
  bool keeps_white = geometry->input_format.family == CIF_FAMILY_GREY &&
                     !cif_format_uses_levels(&geometry->input_format, format);
  for (int channel = 0; channel < tensor->channels; channel++) {
    CifPlace place = cif_format_find(format, component_of(own, channel));
    int fill[CIF_MAX_CHANNELS];
    cif_format_fill(format, &format->planes[place.plane], settings->fill_color,
                    keeps_white ? settings->white_level : 0, fill);
    tensor->fill[channel] = fill[place.channel];
    tensor->inputs[channel] = (CifTensorInput){place.plane, place.channel};
    tensor->matrix.weights[channel][channel] = 1;
  }
  return tensor;
}

/* Has the passes write to new planes in scratch instead, which become the sources of `last`. */
static void divert_output(CifPlan *plan, const CifGeometry *geometry, CifPass *last) {
  const CifFormat *format = &geometry->output_format;
  CifRect all = {0, 0, geometry->output.width, geometry->output.height};
  last->n_sources = format->n_planes;
  for (int i = 0; i < format->n_planes; i++) {
    last->sources[i] = cif_plan_add_scratch(plan, format->planes[i].layout, all.width, all.height);
    last->pictures[i] = cif_geometry_placed(geometry);
  }
  for (guint i = 0; i < plan->passes->len; i++) {
    CifPass *pass = &g_array_index(plan->passes, CifPass, i);
    for (CifSurface *target = pass->targets; target < pass->targets + pass->n_targets; target++) {
      if (target->store != CIF_STORE_OUTPUT)
        continue;
      CifSurface diverted = last->sources[target->plane];
      diverted.field = target->field;
      diverted.height = target->height;
      *target = diverted;
    }
  }
}

static bool takes_own_pixel(CifSiting siting, int window_start) {
  return siting.step == CIF_SITE_ONE && siting.start == -window_start * CIF_SITE_ONE;
}

/* Whether all that a conversion does is a matrix on each pixel, or a change of places. */
static bool is_only_matrix(const CifPass *pass, int depth) {
  const CifConversion *conversion = pass->conversion;
  bool is = !conversion->is_mosaic && !conversion->light && !pass->orientation.flip_x &&
            !pass->orientation.flip_y && pass->target.field == CIF_FIELD_BOTH;
  for (const CifMix *mix = conversion->mixes; mix < conversion->mixes + conversion->n_mixes;
       mix++) {
    is = is && (mix->copies || conversion->n_mixes == 1);
    for (const CifMixInput *input = mix->inputs; input < mix->inputs + mix->n_inputs; input++) {
      const CifComponentSource *component = &conversion->components[input->component];
      CifLayout layout = pass->sources[component->source].layout;
      CifRect picture = pass->pictures[component->source];
      is = is && !component->levels.apply && cif_layout_is_plain(layout) &&
           layout.bytes * 8 == depth && takes_own_pixel(input->x, mix->window.x) &&
           takes_own_pixel(input->y, mix->window.y) && picture.width == mix->window.width &&
           picture.height == mix->window.height;
    }
  }
  return is;
}

static CifTensorInput input_of(const CifConversion *conversion, const CifMix *mix, int index) {
  const CifComponentSource *component =
      &conversion->components[mix->inputs[index < mix->n_inputs ? index : 0].component];
  return (CifTensorInput){component->source, component->channel};
}

/* The tensor pass does the conversion's work, which saves a launch. Nothing then needs that. */
static void absorb_conversion(CifPass *last, CifTensor *tensor, const CifPass *pass) {
  const CifConversion *conversion = pass->conversion;
  CifTensorInput planes[CIF_TENSOR_INPUTS];
  memcpy(planes, tensor->inputs, sizeof planes);
  for (int i = 0; i < CIF_TENSOR_INPUTS; i++) {
    CifChannelSource made = conversion->channels[planes[i].source][0];
    const CifMix *mix = &conversion->mixes[made.mix];
    tensor->inputs[i] = input_of(conversion, mix, mix->copies ? 0 : i);
    if (mix->copies)
      continue;
    memcpy(tensor->matrix.weights[i], mix->matrix.weights[made.result],
           sizeof *tensor->matrix.weights);
    tensor->matrix.offsets[i] = mix->matrix.offsets[made.result];
    tensor->matrix.shift = mix->matrix.shift;
  }
  last->n_sources = pass->n_sources;
  memcpy(last->sources, pass->sources, sizeof last->sources);
  memcpy(last->pictures, pass->pictures, sizeof last->pictures);
}

static void finish_frame(const CifPlan *plan, CifPass *last, CifTensor *tensor) {
  const CifPass *before = cif_plan_pass(plan, plan->passes->len - 1);
  last->kind = CIF_PASS_TENSOR;
  last->tensor.shown = last->picture;
  if (before->kind == CIF_PASS_CONVERT && is_only_matrix(before, tensor->depth))
    absorb_conversion(last, tensor, before);
}

static void finish_items(CifPlan *plan, CifPass *last, CifItemRule *rule) {
  last->kind = CIF_PASS_ITEMS;
  last->tensor.rule = cif_plan_keep(plan, rule);
  for (int i = 0; i < last->n_sources; i++)
    last->targets[last->n_targets++] =
        cif_plan_add_scratch(plan, last->sources[i].layout, rule->item.width, rule->item.height);
}

CifPlan *cif_plan_new_tensor(const CifSettings *settings, const CifGeometry *geometry,
                             guint n_items, bool is_interlaced) {
  CifItemRule *rule =
      settings->tensor.source == CIF_SOURCE_REGIONS ? cif_item_rule_new(settings, geometry) : NULL;
  const CifGeometry *filtered = rule ? &rule->upright : geometry;
  /* Where rows mix, the two fields are one picture, which is all that a network can be shown. */
  CifPlan *plan = cif_plan_new(settings, filtered, false,
                               is_interlaced && cif_ops_keep_rows(settings, filtered));
  CifTensor *tensor = tensor_new(plan, settings, geometry);
  CifPass last = {.stage = cif_plan_next_stage(plan),
                  .n_targets = 1,
                  .target = {.store = CIF_STORE_OUTPUT,
                             .layout = {.channels = 1, .bytes = 1, .depth = 8},
                             .width = tensor->width,
                             .height = tensor->height},
                  .window = {0, 0, tensor->width, tensor->height},
                  .tensor.values = tensor};
  divert_output(plan, filtered, &last);
  if (rule)
    finish_items(plan, &last, rule);
  else
    finish_frame(plan, &last, tensor);
  g_array_append_val(plan->passes, last);
  plan->output = (CifFrameSize){1, {{(int)(n_items * cif_tensor_item_bytes(tensor)), 1}}};
  return cif_plan_complete(plan);
}

CifPlan *cif_plan_new_for_items(const CifPlan *plan, guint n_items) {
  CifPlan *twin = g_atomic_rc_box_new(CifPlan);
  *twin = *plan;
  g_array_ref(twin->passes);
  g_ptr_array_ref(twin->taps);
  g_ptr_array_ref(twin->kept);
  twin->output.planes[0].row_bytes =
      (int)(n_items * cif_tensor_item_bytes(cif_plan_items(plan)->tensor.values));
  return twin;
}
