/* Makes a run of a shuffle by picking. */
#include "cpu/kernels/convert/shuffle.h"
#include "cpu/kernels/convert/write.h"

/* What the loops are compiled for. */
typedef struct {
  int n_terms;
  bool is_rgb;
} Kind;

/* A run, bound to a row. */
typedef struct {
  Kind kind;
  int step; /* pixels */
  Codec codec;
  Realignment realignment;
  Vec constants, picks[MAX_TERMS];
  const uint8_t *from[MAX_TERMS];
  int32_t starts[MAX_TERMS][STRETCHES]; /* from the first */
  ptrdiff_t advances[MAX_TERMS];
} Recipe;

/* For `x` pixels after the run's first. */
CIF_INLINE Vec shuffled(Kind kind, const Recipe *recipe, ptrdiff_t x) {
  Vec v = recipe->constants;
  UNROLL
  for (int i = 0; i < kind.n_terms; i++)
    v = vec_pick_bytes(v, recipe->from[i] + x * recipe->advances[i], recipe->starts[i],
                       recipe->picks[i]);
  Realignment to = recipe->realignment;
  if (!kind.is_rgb && to.max)
    return vec_scale_up(vec_scale_down(v, to.down) & vec_splat_words(to.max), to.up);
  return decode((Pixel){1, 1}, &recipe->codec, v);
}

/* Three-byte pixels leave part of a vector over, which may be stored if more pixels follow. */
CIF_INLINE void pick_steps(const void *job, uint8_t *to, Range pixels, bool streams) {
  const Recipe *recipe = job;
  Kind kind = recipe->kind;
  ptrdiff_t x = pixels.first, step = recipe->step;
  if (kind.is_rgb) {
    for (; x + step < pixels.end; x += step, to += 3 * LANES)
      vec_store(to, vec_squeeze(shuffled(kind, recipe, x), 3), VEC_BYTES);
    store_pixels((Pixel){3, 1}, to, shuffled(kind, recipe, x), LANES);
    return;
  }
  for (; x < pixels.end; x += step, to += VEC_BYTES)
    store_vector((Pixel){1, 1}, to, shuffled(kind, recipe, x), streams);
}

/* A run with fewer terms than the loop has repeats its first. */
CIF_INLINE void shuffle_run(Kind kind, const Run *run, const Slab *slab) {
  Recipe recipe;
  const Term *terms[MAX_TERMS];
  recipe.constants = run->constants;
  recipe.codec = run->codec;
  recipe.realignment = run->realignment;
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
  recipe.kind = kind;
  recipe.step = kind.is_rgb ? LANES : VEC_BYTES / size;
  for (int y = 0; y < slab->count; y++) {
    UNROLL
    for (int i = 0; i < kind.n_terms; i++)
      recipe.from[i] = cif_row(slab->sources[terms[i]->source], y) + terms[i]->starts[0];
    write_in_steps(pick_steps, &recipe, recipe.step, size,
                   cif_row(slab->target, y) + run->first * size,
                   run->last - run->first + recipe.step, slab->streams);
  }
}

CIF_INLINE void shuffle_terms(bool is_rgb, const Run *run, const Slab *slab) {
  if (run->n_terms == 0)
    shuffle_run((Kind){0, is_rgb}, run, slab);
  else if (run->n_terms == 1)
    shuffle_run((Kind){1, is_rgb}, run, slab);
  else if (run->n_terms == 2)
    shuffle_run((Kind){2, is_rgb}, run, slab);
  else if (run->n_terms == 3)
    shuffle_run((Kind){3, is_rgb}, run, slab);
  else if (run->n_terms == 4)
    shuffle_run((Kind){4, is_rgb}, run, slab);
  else
    shuffle_run((Kind){MAX_TERMS, is_rgb}, run, slab);
}

void ISA(pick_run)(const Run *run, const Slab *slab) {
  if (VEC_PICKS_QUICKLY && slab->size == 3)
    shuffle_terms(true, run, slab);
  else if (VEC_PICKS_QUICKLY)
    shuffle_terms(false, run, slab);
}
