#include "core/plan/ops.h"
#include "core/plan/steps.h"

static CifBoxAxis box_axis(int frame_pixels, int chroma_sub, int plane_sub) {
  return (CifBoxAxis){frame_pixels, chroma_sub, (int)g_bit_storage(plane_sub) - 1};
}

static void add_pass(const CifDraft *draft, CifChain *chain) {
  const CifPlane *plane = &draft->format.planes[chain - draft->chains];
  CifPass pass = {.kind = CIF_PASS_REDACT,
                  .stage = chain->stage++,
                  .n_sources = 1,
                  .n_targets = 1,
                  .source = chain->surface,
                  .picture = chain->picture,
                  .target = chain->surface,
                  .window = chain->picture,
                  .redact = {box_axis(draft->width, draft->format.sub_x, plane->sub_x),
                             box_axis(draft->height, draft->format.sub_y, plane->sub_y)}};
  if (draft->settings->redact_style == CIF_REDACT_FILL) {
    cif_draft_fill(draft, plane, draft->settings->fill_color | 0xff000000, pass.fill);
    /* Each field has its own rows of chroma, so a group of rows spans both. */
    if (draft->is_interlaced && draft->format.sub_y > 1)
      pass.redact.y.unit *= 2;
  } else {
    pass.targets[pass.n_targets++] = cif_plan_add_scratch(draft->plan, chain->surface.layout,
                                                          CIF_MAX_BOX_CELLS, CIF_MAX_BOX_CELLS);
  }
  g_array_append_val(draft->plan->passes, pass);
}

void cif_step_redact(CifDraft *draft) {
  if (!draft->has_boxes)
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
    add_pass(draft, chain);
  }
}
