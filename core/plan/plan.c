#include "core/plan/plan.h"

#include "core/plan/taps.h"

CifPlan *cif_plan_new_empty(void) {
  static gint plans_made;
  CifPlan *plan = g_atomic_rc_box_new0(CifPlan);
  plan->id = (guint)g_atomic_int_add(&plans_made, 2) + 1;
  plan->passes = g_array_new(FALSE, FALSE, sizeof(CifPass));
  plan->taps = g_ptr_array_new_with_free_func((GDestroyNotify)cif_taps_free);
  return plan;
}

CifPlan *cif_plan_ref(CifPlan *plan) {
  return g_atomic_rc_box_acquire(plan);
}

static void clear_plan(gpointer data) {
  CifPlan *plan = data;
  g_array_unref(plan->passes);
  g_ptr_array_unref(plan->taps);
  g_clear_pointer(&plan->palette, g_atomic_rc_box_release);
}

void cif_plan_unref(CifPlan *plan) {
  g_atomic_rc_box_release_full(plan, clear_plan);
}

CifSurface cif_frame_surface(CifStore store, const CifFormat *format, int plane, int width,
                             int height) {
  return (CifSurface){.store = store,
                      .plane = plane,
                      .width = cif_plane_width(&format->planes[plane], width),
                      .height = cif_plane_height(&format->planes[plane], height)};
}

CifFrameSize cif_frame_size(const CifFormat *format, int width, int height) {
  CifFrameSize size = {.n_planes = format->n_planes};
  for (int i = 0; i < format->n_planes; i++) {
    const CifPlane *plane = &format->planes[i];
    size.planes[i].row_bytes = cif_plane_width(plane, width) * cif_pixel_bytes(plane->layout);
    size.planes[i].rows = cif_plane_height(plane, height);
  }
  return size;
}

static void print_surface(GString *text, CifSurface surface) {
  if (surface.store == CIF_STORE_SCRATCH)
    g_string_append(text, " scratch");
  else
    g_string_append_printf(text, " %s%d", surface.store == CIF_STORE_INPUT ? "in" : "out",
                           surface.plane);
}

static void print_rect(GString *text, CifRect rect) {
  g_string_append_printf(text, " %dx%d+%d+%d", rect.width, rect.height, rect.x, rect.y);
}

static void print_pass(GString *text, const CifPass *pass) {
  static const char *const kinds[] = {"move", "filter", "warp", "unpack", "pack", "mandelbrot"};
  g_string_append_printf(text, "%d: %s", pass->stage, kinds[pass->kind]);
  if (pass->source.store != CIF_STORE_NONE) {
    print_surface(text, pass->source);
    print_rect(text, pass->picture);
  }
  g_string_append(text, " ->");
  print_surface(text, pass->target);
  print_rect(text, pass->window);
  g_string_append_printf(text, "%s%s%s%s", pass->negates ? " negate" : "",
                         pass->orientation.transpose ? " transpose" : "",
                         pass->orientation.flip_x ? " flip-x" : "",
                         pass->orientation.flip_y ? " flip-y" : "");
  if (pass->kind == CIF_PASS_SEPARABLE)
    g_string_append_printf(text, " %dx%d taps of %d bits", pass->separable.across->count,
                           pass->separable.down->count, pass->separable.across->bits);
  g_string_append_c(text, '\n');
}

char *cif_plan_to_string(const CifPlan *plan) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < plan->passes->len; i++)
    print_pass(text, &g_array_index(plan->passes, CifPass, i));
  if (plan->n_measured)
    g_string_append_printf(text, "measure %d components\n", plan->n_measured);
  return g_string_free(text, FALSE);
}
