/* What a redact pass does to each of a job's boxes. Either it sets the box to the pass's `fill`, or
 * it blurs: it shrinks the box to a few cells, and enlarges those again. Both of those steps are
 * linear separable filters. */
#pragma once

#include "core/plan/taps.h"

typedef enum { CIF_BOX_SHRINK, CIF_BOX_ENLARGE, CIF_N_BOX_STEPS } CifBoxStep;

/* A pass that fills has no target for cells. */
static inline bool cif_boxes_are_filled(const CifPass *pass) {
  return pass->n_targets == 1;
}

/* A job's box among the pixels of the pass's plane; empty if it is off the frame. */
CifRect cif_box_in_plane(const CifPass *pass, CifRect box);

/* For a side of that many pixels. Its taps depend on nothing else. */
CifAxis cif_box_axis(CifBoxStep step, int side);

/* A step as a separable pass, for a box in the plane. Only its window may be written. */
CifPass cif_box_pass(const CifPass *pass, CifBoxStep step, CifRect box, const CifTaps *across,
                     const CifTaps *down);
