/* What a redact pass does to each of a job's boxes. Either it sets the box to the pass's `fill`, or
 * it blurs: it shrinks the box to a few cells, and enlarges those again. Both of those steps are
 * linear separable filters. */
#pragma once

#include "core/plan/taps.h"

#include <gst/gstutils.h>

typedef enum { CIF_BOX_SHRINK, CIF_BOX_ENLARGE, CIF_N_BOX_STEPS } CifBoxStep;

/* A pass that fills has no target for cells. */
static inline bool cif_boxes_are_filled(const CifPass *pass) {
  return pass->n_targets == 1;
}

/* A job's box among the pixels of the pass's plane; empty if it is off the frame. */
CIF_INLINE CifRect cif_box_in_plane(const CifPass *pass, CifRect box) {
  CifBoxAxis x = pass->redact.x, y = pass->redact.y;
  box = cif_rect_intersect(box, (CifRect){0, 0, x.frame_pixels, y.frame_pixels});
  int left = GST_ROUND_DOWN_N(box.x, x.unit) >> x.shift;
  int top = GST_ROUND_DOWN_N(box.y, y.unit) >> y.shift;
  int right = GST_ROUND_UP_N(box.x + box.width, x.unit) >> x.shift;
  int bottom = GST_ROUND_UP_N(box.y + box.height, y.unit) >> y.shift;
  return (CifRect){left, top, MIN(right, pass->target.width) - left,
                   MIN(bottom, pass->target.height) - top};
}

/* For a side of that many pixels. Its taps depend on nothing else. */
CifAxis cif_box_axis(CifBoxStep step, int side);

/* A step as a separable pass, for a box in the plane. Only its window may be written. */
CifPass cif_box_pass(const CifPass *pass, CifBoxStep step, CifRect box, const CifTaps *across,
                     const CifTaps *down);
