/* What an items pass does to each of a job's boxes: it filters a view of the box from each source,
 * and a tensor pass makes the item of that. The pass's other targets have room for the views. */
#pragma once

#include "core/math/item.h"
#include "core/math/tensor.h"
#include "core/plan/plan.h"

struct CifItemRule {
  CifSettings settings; /* that fit a box to an item */
  CifGeometry upright;  /* from the input to the pass's sources */
  CifShape item;
  int shape_length;
  int32_t shape[]; /* the filter's weights, from its centre outwards */
};

/* For settings and a geometry as cif_plan_new_tensor() takes them. Free it with g_free(). */
CifItemRule *cif_item_rule_new(const CifSettings *settings, const CifGeometry *geometry);

/* NULL if the plan has none. It is the last pass. */
const CifPass *cif_plan_items(const CifPlan *plan);

/* For a box of the input that is on the frame. */
CifItem cif_item_of_box(const CifItemRule *rule, CifRect box);

/* Maps that item's pixels back to the input. */
CifAffine cif_item_source(const CifItemRule *rule, CifRect box);

/* The passes that make one item. Only the filters' windows may be written. */
typedef struct {
  CifTaps *across, *down;
  int n_passes;
  CifPass passes[CIF_MAX_PLANES];
} CifItemPasses;

void cif_item_passes_init(CifItemPasses *made, const CifPass *pass, CifRect box);
void cif_item_passes_clear(CifItemPasses *made);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CifItemPasses, cif_item_passes_clear)
