/* A plan as text, for the debug log and for the tests of the planner. */
#include "core/math/light.h"
#include "core/plan/plan.h"

static void print_surface(GString *text, CifSurface surface) {
  static const char *const stores[] = {"", "in", "out", "scratch"};
  static const char *const fields[] = {"", ".top", ".bottom"};
  g_string_append_printf(text, " %s%d%s", stores[surface.store], surface.plane,
                         fields[surface.field]);
}

static void print_rect(GString *text, CifRect rect) {
  g_string_append_printf(text, " %dx%d+%d+%d", rect.width, rect.height, rect.x, rect.y);
}

static const char *mix_name(const CifMix *mix) {
  for (const CifMixInput *input = mix->inputs; input < mix->inputs + mix->n_inputs; input++)
    if (!cif_siting_copies(input->x) || !cif_siting_copies(input->y))
      return "resample";
  return mix->copies ? "copy" : mix->n_inputs == 0 ? "constant" : "matrix";
}

static void print_conversion(GString *text, const CifConversion *conversion) {
  g_string_append_printf(text, "%s%s%s", conversion->is_mosaic ? " demosaic" : "",
                         conversion->components[0].levels.apply ? " levels" : "",
                         !conversion->light                  ? ""
                         : conversion->light->steps.is_gamma ? " gamma"
                                                             : " light");
  for (const CifMix *mix = conversion->mixes; mix < conversion->mixes + conversion->n_mixes; mix++)
    g_string_append_printf(text, mix->n_inputs > 1 ? " %s(%d>%d)" : " %s", mix_name(mix),
                           mix->n_inputs, mix->n_results);
}

static void print_pass(GString *text, const CifPass *pass) {
  static const char *const kinds[] = {"move",       "separable", "warp",   "convert",
                                      "mandelbrot", "redact",    "tensor", "items"};
  g_string_append(text, kinds[pass->kind]);
  for (int i = 0; i < pass->n_sources; i++) {
    print_surface(text, pass->sources[i]);
    print_rect(text, pass->pictures[i]);
  }
  g_string_append(text, " ->");
  for (int i = 0; i < pass->n_targets; i++)
    print_surface(text, pass->targets[i]);
  print_rect(text, pass->kind == CIF_PASS_CONVERT  ? pass->conversion->mixes->window
                   : pass->kind == CIF_PASS_TENSOR ? pass->tensor.shown
                                                   : pass->window);
  g_string_append_printf(
      text, "%s%s%s%s%s", pass->negates ? " negate" : "", pass->weighs ? " weighted" : "",
      pass->orientation.transpose ? " transpose" : "", pass->orientation.flip_x ? " flip-x" : "",
      pass->orientation.flip_y ? " flip-y" : "");
  if (pass->kind == CIF_PASS_SEPARABLE)
    g_string_append_printf(text, " %dx%d taps of %d bits", pass->separable.across->count,
                           pass->separable.down->count, pass->separable.across->bits);
  if (cif_sharpens(pass))
    g_string_append(text, " sharpen");
  if (pass->kind == CIF_PASS_WARP && pass->warp.mesh.nodes)
    g_string_append_printf(text, " mesh of %d", 1 << pass->warp.mesh.bits);
  if (pass->kind == CIF_PASS_CONVERT)
    print_conversion(text, pass->conversion);
  g_string_append_c(text, '\n');
}

char *cif_plan_to_string(const CifPlan *plan) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < plan->passes->len; i++) {
    g_string_append_printf(text, "%d: ", cif_plan_pass(plan, i)->stage);
    print_pass(text, cif_plan_pass(plan, i));
  }
  if (plan->shortcut)
    print_pass(g_string_append(text, "or: "), plan->shortcut);
  if (plan->n_measured)
    g_string_append_printf(text, "measure %d components\n", plan->n_measured);
  return g_string_free(text, FALSE);
}
