/* The taps of a short filter across, in the form that vec_pick() takes. Each lane picks two
 * neighbouring samples out of a stretch of the row, and has its own weights for them:
 *
 *   row      a b c d e f g h i j ...
 *   lanes    a b   d e   g h         the first pair of taps, shrinking by 3
 *            c d   f g   i j         the second
 *
 * So channels, ratios and flips are all data. */
#pragma once

#include "cpu/kernels/separable/sums.h"

enum { MAX_PICKED_PAIRS = 8, STRETCH_LANES = LANES / STRETCHES };

typedef enum {
  PICKS_NEVER,
  PICKS_FROM_ONE_STRETCH,
  PICKS_FROM_A_STRETCH_EACH, /* for each pair of taps */
  PICKS_FROM_A_LONG_STRETCH,
} Picking;

/* How to make one vector of sums across. */
typedef struct {
  Vec picks;     /* for the first pair of taps */
  Vec weights[]; /* for each pair; then, if taps are split, for their low parts */
} Recipe;

/* A table, from some vector of the window's rows on. */
typedef struct {
  uint8_t *recipes;
  int32_t *starts; /* of each stretch, in bytes from the picture's edge */
} Picks;

/* Bytes of a source row. */
typedef struct {
  int begin, end;
} Extent;

static inline int picked_pairs(const CifPass *pass) {
  return cif_divide_up(pass->separable.across->count, 2);
}

/* The last pair of an odd count overlaps the one before, so as not to reach beyond the taps. */
static inline int pair_tap(const CifPass *pass, int pair) {
  return cif_clamp(pass->separable.across->count - 2, 0, 2 * pair);
}

/* Bytes from the start of a recipe's first stretch to the end of its last. */
static inline int picks_reach(const CifPass *pass, Picking picking) {
  if (picking == PICKS_FROM_A_LONG_STRETCH)
    return LONG_STRETCH_BYTES;
  int tap = picking == PICKS_FROM_ONE_STRETCH ? 0 : pair_tap(pass, picked_pairs(pass) - 1);
  return tap * cif_pixel_bytes(pass->target.layout) + STRETCH_BYTES;
}

CIF_INLINE size_t recipe_bytes(int pairs, bool splits) {
  return sizeof(Recipe) + (splits ? 2 : 1) * sizeof(Vec) * pairs;
}

static inline size_t recipe_count(const CifPass *pass) {
  return cif_divide_up(pass->window.width * pass->target.layout.channels, LANES);
}

static inline size_t picks_bytes(const CifPass *pass) {
  size_t each = recipe_bytes(picked_pairs(pass), split_of(pass->separable.across)) +
                STRETCHES * sizeof(int32_t);
  return cif_whole_lines(recipe_count(pass) * each);
}

static inline Picks picks_at(void *table, const CifPass *pass, size_t vector) {
  size_t each = recipe_bytes(picked_pairs(pass), split_of(pass->separable.across));
  int32_t *starts = (int32_t *)((uint8_t *)table + recipe_count(pass) * each);
  return (Picks){(uint8_t *)table + vector * each, starts + vector * STRETCHES};
}

/* PICKS_NEVER if the taps do not fit stretches, or if transposing is quicker. */
Picking ISA(picking)(const CifPass *pass);

/* What `count` samples of a window's row, from `sample` on, read. */
Extent ISA(picks_extent)(const CifPass *pass, int sample, int count);

/* No stretch passes the end of a row that is at least picks_reach() long. */
void ISA(write_picks)(void *table, const CifPass *pass, Picking picking);
