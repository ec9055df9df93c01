/* Keeps the taps of boxes' sides from frame to frame, so that moving boxes allocate nothing. */
#pragma once

#include "core/plan/boxes.h"

/* Zeros are an empty cache. */
typedef struct {
  GPtrArray *sides;     /* by length */
  size_t pixels, limit; /* of the sides of all its tables; no limit yet if that is 0 */
} CifBoxTapCache;

typedef struct {
  CifTaps *taps;
  guint32 note; /* the back end's own; 0 at first */
} CifBoxTaps;

/* The taps that cif_taps_new_pair() would make for a step on a box in a plane. */
void cif_box_taps_find(CifBoxTapCache *cache, CifBoxStep step, CifRect box, const CifLayout *layout,
                       CifBoxTaps **across, CifBoxTaps **down);

/* Call it before each job. If the cache has grown too large, it is emptied and this says so. */
bool cif_box_taps_trim(CifBoxTapCache *cache);

void cif_box_taps_clear(CifBoxTapCache *cache);
