#include "core/plan/ops.h"
#include "core/plan/steps.h"

/* Widened to whole chroma samples, in the plane's own. */
static CifRect box_in_plane(const CifDraft *draft, const CifPlane *plane, CifRect box) {
  int sub_x = draft->format.sub_x, sub_y = draft->format.sub_y;
  int left = GST_ROUND_DOWN_N(box.x, sub_x) / plane->sub_x;
  int top = GST_ROUND_DOWN_N(box.y, sub_y) / plane->sub_y;
  int right = MIN(GST_ROUND_UP_N(box.x + box.width, sub_x), draft->width);
  int bottom = MIN(GST_ROUND_UP_N(box.y + box.height, sub_y), draft->height);
  return (CifRect){left, top, cif_plane_width(plane, right) - left,
                   cif_plane_height(plane, bottom) - top};
}

void cif_step_redact(CifDraft *draft) {
  if (draft->n_boxes == 0)
    return;
  bool is_only_step = !draft->is_packed && cif_ops_are_idle(draft->settings, draft->geometry);
  cif_draft_unpack(draft);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    /* Redaction works in place, and the input is not ours to change. */
    CifSurface place = chain->surface;
    if (is_only_step)
      place.store = CIF_STORE_OUTPUT;
    else if (place.store == CIF_STORE_INPUT)
      place = cif_plan_add_scratch(draft->plan, place.layout, place.width, place.height);
    if (chain->surface.store == CIF_STORE_INPUT)
      cif_chain_write(chain, place, 0, 0);
    const CifPlane *plane = &draft->format.planes[chain - draft->chains];
    for (guint i = 0; i < draft->n_boxes; i++)
      cif_chain_redact(chain, box_in_plane(draft, plane, draft->boxes[i]));
  }
}
