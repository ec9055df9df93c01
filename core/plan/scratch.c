/* Orders a plan's passes, drops those that nothing needs, and gives its planes places in scratch.
 */
#include "core/plan/plan.h"

/* A plane in scratch, and the stages from its first use to its last. */
typedef struct {
  bool is_needed;
  int first_stage, last_stage;
  size_t offset, bytes;
} Tenant;

CifSurface cif_plan_add_scratch(CifPlan *plan, CifLayout layout, int width, int height) {
  return (CifSurface){
      .store = CIF_STORE_SCRATCH,
      .plane = plan->n_scratch_planes++,
      .stride = GST_ROUND_UP_N(cif_row_bytes(layout, width), CIF_SCRATCH_ALIGNMENT),
      .layout = layout,
      .width = width,
      .height = height,
  };
}

static void note_use(Tenant *tenants, CifSurface surface, int stage) {
  if (surface.store != CIF_STORE_SCRATCH)
    return;
  Tenant *tenant = &tenants[surface.plane];
  size_t rows = surface.field == CIF_FIELD_BOTH ? surface.height : 2 * surface.height;
  tenant->last_stage = tenant->is_needed ? tenant->last_stage : stage;
  tenant->first_stage = stage;
  tenant->bytes = MAX(tenant->bytes, rows * surface.stride);
  tenant->is_needed = true;
}

static bool is_needed(const CifPass *pass, const Tenant *tenants) {
  for (const CifSurface *target = pass->targets; target < pass->targets + pass->n_targets; target++)
    if (target->store != CIF_STORE_SCRATCH || tenants[target->plane].is_needed)
      return true;
  return false;
}

static void trace_back(CifPlan *plan, Tenant *tenants) {
  for (int i = 0; i < CIF_MAX_PLANES; i++)
    note_use(tenants, plan->measured_planes[i], G_MAXINT);
  for (guint i = plan->passes->len; i-- > 0;) {
    const CifPass *pass = cif_plan_pass(plan, i);
    if (!is_needed(pass, tenants)) {
      g_array_remove_index(plan->passes, i);
      continue;
    }
    for (int k = 0; k < pass->n_targets; k++)
      note_use(tenants, pass->targets[k], pass->stage);
    for (int k = 0; k < pass->n_sources; k++)
      note_use(tenants, pass->sources[k], pass->stage);
  }
}

static bool collide(const Tenant *a, const Tenant *b) {
  return a->first_stage <= b->last_stage && b->first_stage <= a->last_stage &&
         a->offset < b->offset + b->bytes && b->offset < a->offset + a->bytes;
}

/* Each takes the lowest place that is free for all its stages. */
static size_t house(Tenant *tenants, int count) {
  size_t end = 0;
  for (Tenant *tenant = tenants; tenant < tenants + count; tenant++) {
    for (const Tenant *other = tenants; other < tenant;)
      if (collide(tenant, other)) {
        tenant->offset = other->offset + other->bytes;
        other = tenants;
      } else {
        other++;
      }
    end = MAX(end, tenant->offset + tenant->bytes);
  }
  return end;
}

static void set_offsets(CifSurface surfaces[CIF_MAX_PLANES], const Tenant *tenants) {
  for (CifSurface *surface = surfaces; surface < surfaces + CIF_MAX_PLANES; surface++)
    if (surface->store == CIF_STORE_SCRATCH)
      surface->offset = tenants[surface->plane].offset;
}

static gint compare_stages(gconstpointer a, gconstpointer b) {
  return ((const CifPass *)a)->stage - ((const CifPass *)b)->stage;
}

CifPlan *cif_plan_complete(CifPlan *plan) {
  g_autofree Tenant *tenants = g_new0(Tenant, plan->n_scratch_planes + 1);
  g_array_sort(plan->passes, compare_stages);
  trace_back(plan, tenants);
  plan->scratch_bytes = house(tenants, plan->n_scratch_planes);
  for (guint i = 0; i < plan->passes->len; i++) {
    CifPass *pass = &g_array_index(plan->passes, CifPass, i);
    set_offsets(pass->sources, tenants);
    set_offsets(pass->targets, tenants);
  }
  set_offsets(plan->measured_planes, tenants);
  return plan;
}
