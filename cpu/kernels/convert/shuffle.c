/* Makes a row of a target that is a shuffle of bytes. */
#include "cpu/kernels/convert/shuffles.h"

/* What the loops are compiled for. */
typedef struct {
  int n_terms;
  bool is_copy, is_rgb;
} Kind;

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

/* The first and last vectors overlap their neighbours, so that those in between are aligned. A run
 * with fewer terms than the loop has repeats its first. */
CIF_INLINE void shuffle_run(Kind kind, const Run *run, const uint8_t *const *rows, uint8_t *to,
                            int size, bool streams) {
  Recipe recipe;
  recipe.constants = run->constants;
  UNROLL
  for (int i = 0; i < kind.n_terms; i++) {
    const Term *term = &run->terms[i < run->n_terms ? i : 0];
    recipe.picks[i] = term->picks;
    recipe.from[i] = rows[term->source] + term->starts[0];
    recipe.advances[i] = term->advance;
    UNROLL
    for (int k = 0; k < STRETCHES; k++)
      recipe.starts[i][k] = term->starts[k] - term->starts[0];
  }
  int gap = (int)(-(uintptr_t)to % VEC_BYTES), shift = __builtin_ctz(size);
  bool aligns = !kind.is_rgb && (gap & (size - 1)) == 0;
  ptrdiff_t step = kind.is_rgb ? LANES : VEC_BYTES >> shift, last = run->last - run->first;
  ptrdiff_t x = aligns ? gap >> shift : 0;
  if (x > 0)
    store(kind, to, shuffled(kind, &recipe, 0));
  if (streams && aligns)
    for (; x <= last; x += step)
      vec_stream(to + x * size, shuffled(kind, &recipe, x));
  for (; x <= last; x += step)
    store(kind, to + x * size, shuffled(kind, &recipe, x));
  if (x - step < last)
    store(kind, to + last * size, shuffled(kind, &recipe, last));
}

CIF_INLINE void shuffle_terms(bool is_rgb, const Run *run, const uint8_t *const *rows, uint8_t *to,
                              int size, bool streams) {
  if (run->n_terms == 0)
    shuffle_run((Kind){0, false, is_rgb}, run, rows, to, size, streams);
  else if (!VEC_PICKS_QUICKLY || run->is_copy)
    shuffle_run((Kind){1, true, is_rgb}, run, rows, to, size, streams);
  else if (run->n_terms == 1)
    shuffle_run((Kind){1, false, is_rgb}, run, rows, to, size, streams);
  else if (run->n_terms == 2)
    shuffle_run((Kind){2, false, is_rgb}, run, rows, to, size, streams);
  else if (run->n_terms == 3)
    shuffle_run((Kind){3, false, is_rgb}, run, rows, to, size, streams);
  else if (run->n_terms == 4)
    shuffle_run((Kind){4, false, is_rgb}, run, rows, to, size, streams);
  else
    shuffle_run((Kind){MAX_TERMS, false, is_rgb}, run, rows, to, size, streams);
}

void ISA(shuffle_row)(const CifSweep *sweep, int target, const Shuffle *shuffle, int y) {
  const CifPass *pass = sweep->pass;
  const uint8_t *rows[CIF_MAX_PLANES] = {0};
  for (int i = 0; i < pass->n_sources; i++)
    if (shuffle->first_rows[i] >= 0)
      rows[i] =
          cif_row(sweep->sources[i], shuffle->first_rows[i] + (pass->orientation.flip_y ? -y : y));
  int size = cif_pixel_bytes(pass->targets[target].layout);
  for (const Run *run = shuffle->runs; run < shuffle->runs + shuffle->n_runs; run++) {
    uint8_t *to = cif_row(sweep->targets[target], y) + run->first * size;
    if (size == 3)
      shuffle_terms(true, run, rows, to, 3, false);
    else
      shuffle_terms(false, run, rows, to, size, sweep->streams);
  }
}
