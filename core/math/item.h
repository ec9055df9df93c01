/* The separable filter that makes an item of a box. Boxes change with every frame, so each back end
 * works out the taps as it goes, from a table of the filter's shape. */
#pragma once

#include "core/plan/pass.h"

#include <math.h>

enum { CIF_ITEM_POSITION_BITS = 32, CIF_SHAPE_STEPS = 1024 /* to a unit of distance */ };

/* Positions are in the source, whose pixel k covers [k, k + 1). */
typedef struct {
  int64_t start, step, radius; /* entry i is centred on start + i step */
  float steps_per_pixel;       /* of the shape */
  int shape_end;               /* its last index, where it has fallen to 0 */
  int count;                   /* taps to an entry */
  int source_length;
} CifItemAxis;

typedef struct CifItem {
  CifItemAxis x, y;
  CifRect shown; /* within the item; fill is around it */
} CifItem;

/* Goes through one entry's taps. */
typedef struct {
  int first;
  float distance; /* of the first from the centre, in pixels */
  float scale;    /* from the shape's weights to taps */
  int next, running, given;
} CifTapWalk;

CIF_INLINE int cif_walk_weight(const CifItemAxis *axis, const int32_t *shape, float distance) {
  return shape[cif_min((int)(fabsf(distance) * axis->steps_per_pixel + 0.5F), axis->shape_end)];
}

CIF_INLINE int cif_item_first_tap(const CifItemAxis *axis, int entry) {
  int64_t low = axis->start + entry * axis->step - axis->radius;
  return cif_clamp(cif_round_shift(low, CIF_ITEM_POSITION_BITS), 0,
                   axis->source_length - axis->count);
}

/* Taps beyond the picture are dropped, and the others make up for them. */
CIF_INLINE CifTapWalk cif_walk_start(const CifItemAxis *axis, const int32_t *shape, int entry) {
  enum { DISTANCE_BITS = 14 }; /* the longest still fits an int */
  int first = cif_item_first_tap(axis, entry), total = 0;
  int64_t to_first = ((2 * (int64_t)first + 1) << (CIF_ITEM_POSITION_BITS - 1)) -
                     (axis->start + entry * axis->step);
  float distance = (float)cif_round_shift(to_first, CIF_ITEM_POSITION_BITS - DISTANCE_BITS) *
                   (1.0F / (1 << DISTANCE_BITS));
  for (int k = 0; k < axis->count; k++)
    total += cif_walk_weight(axis, shape, distance + (float)k);
  CifTapWalk walk = {first, distance, (float)(1 << CIF_NARROW_TAP_BITS) / (float)total, 0, 0, 0};
  return walk;
}

/* Rounds the running sum, so that the taps add up exactly. */
CIF_INLINE int cif_walk_next(CifTapWalk *walk, const CifItemAxis *axis, const int32_t *shape) {
  enum { LIFT = 1 << CIF_NARROW_TAP_BITS }; /* above 0, where a cast rounds down */
  walk->running += cif_walk_weight(axis, shape, walk->distance + (float)walk->next++);
  int due = (int)((float)walk->running * walk->scale + (LIFT + 0.5F)) - LIFT,
      tap = due - walk->given;
  walk->given = due;
  return tap;
}
