#include "core/plan/plan.h"

#include "core/error.h"
#include "core/plan/taps.h"

CifPlan *cif_plan_new_empty(void) {
  static gint plans_made;
  CifPlan *plan = g_atomic_rc_box_new0(CifPlan);
  plan->id = (guint)g_atomic_int_add(&plans_made, 2) + 1;
  plan->passes = g_array_new(FALSE, FALSE, sizeof(CifPass));
  plan->taps = g_ptr_array_new_with_free_func((GDestroyNotify)cif_taps_free);
  plan->kept = g_ptr_array_new_with_free_func(g_free);
  return plan;
}

gpointer cif_plan_keep(CifPlan *plan, gpointer memory) {
  g_ptr_array_add(plan->kept, memory);
  return memory;
}

int cif_plan_next_stage(const CifPlan *plan) {
  int stage = 0;
  for (guint i = 0; i < plan->passes->len; i++)
    stage = MAX(stage, cif_plan_pass(plan, i)->stage + 1);
  return stage;
}

const CifPass *cif_plan_redaction(const CifPlan *plan, int *count) {
  const CifPass *first = NULL;
  *count = 0;
  for (guint i = 0; i < plan->passes->len; i++)
    if (cif_plan_pass(plan, i)->kind == CIF_PASS_REDACT && (*count)++ == 0)
      first = cif_plan_pass(plan, i);
  return first;
}

CifPlan *cif_plan_ref(CifPlan *plan) {
  return g_atomic_rc_box_acquire(plan);
}

static void clear_plan(gpointer data) {
  CifPlan *plan = data;
  g_array_unref(plan->passes);
  g_ptr_array_unref(plan->taps);
  g_ptr_array_unref(plan->kept);
  g_clear_pointer(&plan->palette, g_atomic_rc_box_release);
}

void cif_plan_unref(CifPlan *plan) {
  g_atomic_rc_box_release_full(plan, clear_plan);
}

CifSurface cif_frame_surface(CifStore store, const CifFormat *format, int plane, int width,
                             int height) {
  return (CifSurface){.store = store,
                      .plane = plane,
                      .layout = format->planes[plane].layout,
                      .width = cif_plane_width(&format->planes[plane], width),
                      .height = cif_plane_height(&format->planes[plane], height)};
}

CifFrameSize cif_frame_size(const CifFormat *format, int width, int height) {
  CifFrameSize size = {.n_planes = format->n_planes};
  for (int i = 0; i < format->n_planes; i++) {
    const CifPlane *plane = &format->planes[i];
    size.planes[i].row_bytes = cif_row_bytes(plane->layout, cif_plane_width(plane, width));
    size.planes[i].rows = cif_plane_height(plane, height);
  }
  return size;
}

static bool is_known(CifLayout layout) {
  if (layout.packing != CIF_PACKING_BYTES)
    return layout.packing <= CIF_PACKING_THREES && layout.bytes == 1 && layout.depth == 10 &&
           (layout.channels == 4 || (layout.channels == 2 && layout.packing == CIF_PACKING_THREES));
  if (layout.bytes == 1)
    return layout.depth == 8 && layout.shift == 0 && layout.channels >= 1 && layout.channels <= 4;
  return layout.bytes == 2 && layout.depth >= 10 && layout.depth + layout.shift <= 16 &&
         (layout.channels == 1 || layout.channels == 2 || layout.channels == 4) && !layout.paired;
}

static gboolean check_surfaces(CifPassKind kind, const CifSurface *surfaces, int count,
                               GError **error) {
  for (int i = 0; i < count; i++) {
    CifLayout layout = surfaces[i].layout, unpaired = layout;
    unpaired.paired = kind == CIF_PASS_MOVE ? 0 : layout.paired;
    if (!is_known(layout) || (kind != CIF_PASS_CONVERT && !cif_layout_is_plain(unpaired)))
      return cif_fail(error, CIF_ERROR_INPUT, "No kernel takes pixels of %d samples of %d bits",
                      layout.channels, layout.depth);
  }
  return TRUE;
}

gboolean cif_plan_check(const CifPlan *plan, GError **error) {
  for (guint i = 0; i < plan->passes->len; i++) {
    const CifPass *pass = cif_plan_pass(plan, i);
    if (!check_surfaces(pass->kind, pass->sources, pass->n_sources, error) ||
        !check_surfaces(pass->kind, pass->targets, pass->n_targets, error))
      return FALSE;
  }
  return TRUE;
}
