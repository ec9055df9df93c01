/* Makes the rows of a target that is a shuffle of bytes. */
#include "cpu/kernels/convert/shuffles.h"

/* What the loops are compiled for. */
typedef struct {
  int n_terms;
  bool is_copy, is_rgb;
} Kind;

/* The rows of a target and its sources, from the first of some on. */
typedef struct {
  CifRows sources[CIF_MAX_PLANES], target;
  int count;
  int size; /* of the target's pixels */
  bool streams;
} Slab;

/* A run, bound to a row. */
typedef struct {
  Vec constants, picks[MAX_TERMS];
  const uint8_t *from[MAX_TERMS];
  int32_t starts[MAX_TERMS][STRETCHES]; /* from the first */
  ptrdiff_t advances[MAX_TERMS];
} Recipe;

/* For `x` pixels after the run's first. */
CIF_INLINE Vec shuffled(Kind kind, const Recipe *recipe, ptrdiff_t x) {
  if (kind.is_copy)
    return vec_load(recipe->from[0] + x * recipe->advances[0], VEC_BYTES);
  Vec v = recipe->constants;
  UNROLL
  for (int i = 0; i < kind.n_terms; i++)
    v = vec_pick_bytes(v, recipe->from[i] + x * recipe->advances[i], recipe->starts[i],
                       recipe->picks[i]);
  return v;
}

CIF_INLINE void store(Kind kind, uint8_t *to, Vec v) {
  if (kind.is_rgb)
    store_pixels((Pixel){3, 1}, to, v, LANES);
  else
    vec_store(to, v, VEC_BYTES);
}

/* The first and last vectors overlap their neighbours, so that those in between are aligned. */
CIF_INLINE void shuffle_row(Kind kind, const Recipe *recipe, uint8_t *to, int size, ptrdiff_t last,
                            bool streams) {
  int gap = (int)(-(uintptr_t)to % VEC_BYTES), shift = __builtin_ctz(size);
  bool aligns = !kind.is_rgb && (gap & (size - 1)) == 0;
  ptrdiff_t step = kind.is_rgb ? LANES : VEC_BYTES >> shift, x = aligns ? gap >> shift : 0;
  if (x > 0)
    store(kind, to, shuffled(kind, recipe, 0));
  if (streams && aligns)
    for (; x <= last; x += step)
      vec_stream(to + x * size, shuffled(kind, recipe, x));
  for (; x <= last; x += step)
    store(kind, to + x * size, shuffled(kind, recipe, x));
  if (x - step < last)
    store(kind, to + last * size, shuffled(kind, recipe, last));
}

/* A run with fewer terms than the loop has repeats its first. */
CIF_INLINE void shuffle_run(Kind kind, const Run *run, const Slab *slab) {
  Recipe recipe;
  const Term *terms[MAX_TERMS];
  recipe.constants = run->constants;
  UNROLL
  for (int i = 0; i < kind.n_terms; i++) {
    const Term *term = terms[i] = &run->terms[i < run->n_terms ? i : 0];
    recipe.picks[i] = term->picks;
    recipe.advances[i] = term->advance;
    UNROLL
    for (int k = 0; k < STRETCHES; k++)
      recipe.starts[i][k] = term->starts[k] - term->starts[0];
  }
  int size = kind.is_rgb ? 3 : slab->size;
  for (int y = 0; y < slab->count; y++) {
    UNROLL
    for (int i = 0; i < kind.n_terms; i++)
      recipe.from[i] = cif_row(slab->sources[terms[i]->source], y) + terms[i]->starts[0];
    shuffle_row(kind, &recipe, cif_row(slab->target, y) + run->first * size, size,
                run->last - run->first, slab->streams);
  }
}

CIF_INLINE void shuffle_terms(bool is_rgb, const Run *run, const Slab *slab) {
  if (run->n_terms == 0)
    shuffle_run((Kind){0, false, is_rgb}, run, slab);
  else if (!VEC_PICKS_QUICKLY || run->is_copy)
    shuffle_run((Kind){1, true, is_rgb}, run, slab);
  else if (run->n_terms == 1)
    shuffle_run((Kind){1, false, is_rgb}, run, slab);
  else if (run->n_terms == 2)
    shuffle_run((Kind){2, false, is_rgb}, run, slab);
  else if (run->n_terms == 3)
    shuffle_run((Kind){3, false, is_rgb}, run, slab);
  else if (run->n_terms == 4)
    shuffle_run((Kind){4, false, is_rgb}, run, slab);
  else
    shuffle_run((Kind){MAX_TERMS, false, is_rgb}, run, slab);
}

/* Rows with nothing between them are one long copy, which CPUs have quicker ways for. */
static bool copy_at_once(const Shuffle *shuffle, const Slab *slab, int row_bytes) {
  const Run *run = shuffle->runs;
  if (shuffle->n_runs > 1 || !run->is_copy || slab->streams || slab->target.stride != row_bytes ||
      slab->sources[run->terms->source].stride != row_bytes)
    return false;
  memcpy(slab->target.data, slab->sources[run->terms->source].data + run->terms->starts[0],
         (size_t)row_bytes * slab->count);
  return true;
}

void ISA(shuffle_rows)(const CifSweep *sweep, int target, const Shuffle *shuffle, Range rows) {
  const CifPass *pass = sweep->pass;
  if (rows.first >= rows.end)
    return;
  Slab slab = {
      .target = {cif_row(sweep->targets[target], rows.first), sweep->targets[target].stride},
      .count = range_length(rows),
      .size = cif_pixel_bytes(pass->targets[target].layout),
      .streams = sweep->streams};
  int direction = pass->orientation.flip_y ? -1 : 1;
  for (int i = 0; i < pass->n_sources; i++)
    if (shuffle->first_rows[i] >= 0)
      slab.sources[i] =
          (CifRows){cif_row(sweep->sources[i], shuffle->first_rows[i] + direction * rows.first),
                    direction * sweep->sources[i].stride};
  if (copy_at_once(shuffle, &slab, slab.size * pass->targets[target].width))
    return;
  for (const Run *run = shuffle->runs; run < shuffle->runs + shuffle->n_runs; run++)
    if (slab.size == 3)
      shuffle_terms(true, run, &slab);
    else
      shuffle_terms(false, run, &slab);
}
