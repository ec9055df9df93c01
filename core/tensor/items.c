#include "core/tensor/items.h"

#include "core/plan/taps.h"

static void fill_shape(CifItemRule *rule) {
  enum { SHAPE_ONE = 1 << 14 }; /* the sum over the longest filter still fits an int */
  int end = rule->shape_length - 1;
  g_autofree double *weights = g_new0(double, rule->shape_length);
  cif_interpolation_weigh(rule->settings.interpolation, 0, 1.0 / CIF_SHAPE_STEPS, weights, end);
  for (int i = 0; i <= end; i++)
    rule->shape[i] = end == 0 ? SHAPE_ONE : (int32_t)lround(weights[i] * SHAPE_ONE);
}

CifItemRule *cif_item_rule_new(const CifSettings *settings, const CifGeometry *geometry) {
  int length = cif_interpolation_support(settings->interpolation) * CIF_SHAPE_STEPS + 1;
  CifItemRule *rule = g_malloc(sizeof *rule + length * sizeof *rule->shape);
  *rule = (CifItemRule){.settings = *settings, .item = geometry->output, .shape_length = length};
  rule->settings.direction = GST_VIDEO_ORIENTATION_IDENTITY;
  CifSettings turning = *settings;
  turning.ops = 0;
  cif_geometry_init(&rule->upright, &turning, &geometry->input_format, geometry->input,
                    &geometry->output_format, NULL);
  rule->upright.visible = geometry->visible;
  fill_shape(rule);
  return rule;
}

const CifPass *cif_plan_items(const CifPlan *plan) {
  const CifPass *last = plan->passes->len > 0 ? cif_plan_pass(plan, plan->passes->len - 1) : NULL;
  return last && last->kind == CIF_PASS_ITEMS ? last : NULL;
}

/* An upright box is scaled as a whole picture would be. */
static void fit_box(CifGeometry *geometry, const CifItemRule *rule, CifRect box) {
  const CifFormat *format = &rule->upright.output_format;
  CifShape frame = rule->upright.output;
  CifShape shape = {box.width, box.height, frame.par_n, frame.par_d};
  cif_geometry_init(geometry, &rule->settings, format, shape, format, NULL);
  cif_geometry_scale_to(geometry, &rule->settings, rule->item, NULL);
}

static CifItemAxis item_axis(const CifItemRule *rule, int corner, CifSpan view, int length,
                             int source_length) {
  enum { MORE_BITS = CIF_ITEM_POSITION_BITS - CIF_SPAN_BITS };
  int support = cif_interpolation_support(rule->settings.interpolation);
  int64_t pixel = (int64_t)1 << CIF_ITEM_POSITION_BITS;
  /* Rounded up, so that a centre on a pixel's edge is not taken for one before it. */
  int64_t half_step = ((view.length << (MORE_BITS - 1)) + length - 1) / length;
  int64_t unit = MAX(2 * half_step, pixel), radius = support > 0 ? support * unit : pixel / 2;
  return (CifItemAxis){.start = corner * pixel + (view.start << MORE_BITS) + half_step,
                       .step = 2 * half_step,
                       .radius = radius,
                       .steps_per_pixel = (float)(CIF_SHAPE_STEPS * (double)pixel / (double)unit),
                       .shape_end = rule->shape_length - 1,
                       .count = (int)MIN((2 * radius + pixel - 1) / pixel, source_length),
                       .source_length = source_length};
}

CifItem cif_item_of_box(const CifItemRule *rule, CifRect box) {
  CifGeometry fitted;
  CifShape frame = rule->upright.output;
  box = cif_geometry_map_box(&rule->upright, box);
  fit_box(&fitted, rule, box);
  return (CifItem){item_axis(rule, box.x, fitted.view_x, fitted.scaled.width, frame.width),
                   item_axis(rule, box.y, fitted.view_y, fitted.scaled.height, frame.height),
                   fitted.scaled};
}

CifAffine cif_item_source(const CifItemRule *rule, CifRect box) {
  CifGeometry fitted;
  box = cif_geometry_map_box(&rule->upright, box);
  fit_box(&fitted, rule, box);
  CifAffine map =
      cif_affine_then(cif_geometry_source(&fitted), (CifAffine){1, 0, box.x, 0, 1, box.y});
  return cif_affine_then(map, cif_geometry_source(&rule->upright));
}

/* They count from the first pixel that they read. */
static CifTaps *taps_new(const CifItemAxis *axis, const int32_t *shape, int length) {
  CifTaps *taps = g_new(CifTaps, 1);
  *taps = (CifTaps){.length = length,
                    .count = axis->count,
                    .bits = CIF_NARROW_TAP_BITS,
                    .n_rows = length,
                    .first = g_new0(int32_t, length),
                    .row = g_new(int32_t, length),
                    .weights = g_new(int32_t, (gsize)length * axis->count)};
  for (int i = 0; i < length; i++) {
    CifTapWalk walk = cif_walk_start(axis, shape, i);
    taps->first[i] = walk.first - cif_item_first_tap(axis, 0);
    taps->row[i] = i;
    for (int k = 0; k < axis->count; k++)
      taps->weights[i * axis->count + k] = cif_walk_next(&walk, axis, shape);
  }
  return taps;
}

void cif_item_passes_init(CifItemPasses *made, const CifPass *pass, CifRect box) {
  const CifItemRule *rule = pass->tensor.rule;
  CifItem item = cif_item_of_box(rule, box);
  made->across = taps_new(&item.x, rule->shape, item.shown.width);
  made->down = taps_new(&item.y, rule->shape, item.shown.height);
  made->n_passes = pass->n_sources + 1;
  CifRect read = {cif_item_first_tap(&item.x, 0), cif_item_first_tap(&item.y, 0),
                  cif_taps_span(made->across), cif_taps_span(made->down)};
  CifRect view = {0, 0, item.shown.width, item.shown.height};
  CifPass *last = &made->passes[pass->n_sources];
  *last = *pass;
  last->kind = CIF_PASS_TENSOR;
  last->n_targets = 1;
  last->tensor.shown = item.shown;
  for (int i = 0; i < pass->n_sources; i++) {
    CifSurface between = pass->targets[1 + i];
    between.width = view.width;
    between.height = view.height;
    last->sources[i] = between;
    last->pictures[i] = view;
    made->passes[i] = (CifPass){.kind = CIF_PASS_SEPARABLE,
                                .n_sources = 1,
                                .n_targets = 1,
                                .source = pass->sources[i],
                                .picture = read,
                                .target = between,
                                .window = view,
                                .separable = {.across = made->across, .down = made->down}};
  }
}

void cif_item_passes_clear(CifItemPasses *made) {
  cif_taps_free(made->across);
  cif_taps_free(made->down);
}
