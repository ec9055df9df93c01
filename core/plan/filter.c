/* The filter's plans: each op's step in turn, and the statistics. */
#include "core/plan/convert.h"
#include "core/plan/ops.h"
#include "core/plan/steps.h"

static CifComponent component_of(const CifConvertSide *side, int component, int frame_width) {
  CifPlace place = cif_format_find(side->format, component);
  CifSurface plane = side->planes[place.plane];
  bool is_paired = cif_channel_is_paired(plane.layout, place.channel);
  return (CifComponent){.layout = plane.layout,
                        .plane = place.plane,
                        .offset = place.channel * plane.layout.bytes,
                        .step = cif_pixel_bytes(plane.layout) / (is_paired ? 2 : 1),
                        .width = is_paired ? frame_width : plane.width,
                        .height = plane.height};
}

/* Samples that share bytes, and pixels wider than a word, are measured in an unpacked copy. */
static void measure(CifPlan *plan, CifStore store, const CifFormat *format, int width, int height) {
  CifConvertSide side = cif_convert_side_of_frame(store, format, width, height);
  CifFormat plain = cif_format_plain(format);
  CifLayout layout = format->planes->layout;
  layout.paired = 0;
  if (!cif_layout_is_plain(layout)) {
    CifConvertSide copy = cif_convert_side_in_scratch(plan, &plain, width, height, side.chroma);
    cif_plan_add_repacking(plan, cif_plan_next_stage(plan), &side, &copy, width, height);
    side = copy;
  }
  memcpy(plan->measured_planes, side.planes, sizeof side.planes);
  plan->n_measured = cif_format_n_components(format);
  for (int i = 0; i < plan->n_measured; i++)
    plan->measured[i] = component_of(&side, i, width);
}

CifPlan *cif_plan_new(const CifSettings *settings, const CifGeometry *geometry, bool has_boxes,
                      bool is_interlaced) {
  CifShape input = geometry->input, output = geometry->output;
  CifPlan *plan = cif_plan_new_empty();
  plan->input = cif_frame_size(&geometry->input_format, input.width, input.height);
  plan->output = cif_frame_size(&geometry->output_format, output.width, output.height);
  CifDraft draft = {.plan = plan,
                    .settings = settings,
                    .geometry = geometry,
                    .has_boxes = has_boxes,
                    .is_interlaced = is_interlaced};
  cif_draft_start(&draft);
  cif_step_hide(&draft);
  CIF_FOR_EACH_OP (row) {
    if (row->step && (!row->acts || row->acts(settings, geometry)))
      row->step(&draft);
  }
  cif_draft_finish(&draft);
  if (settings->post_stats)
    measure(plan, CIF_STORE_OUTPUT, &geometry->output_format, output.width, output.height);
  return cif_plan_complete(plan);
}

CifPlan *cif_plan_new_measure(const CifFormat *format, int width, int height) {
  CifPlan *plan = cif_plan_new_empty();
  plan->input = cif_frame_size(format, width, height);
  measure(plan, CIF_STORE_INPUT, format, width, height);
  return cif_plan_complete(plan);
}
