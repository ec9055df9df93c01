/* The triangle filters of core/math/conversion.h, along both axes at once, so that the sum is
 * rounded only once. A lane has two neighbouring values of a line, and so takes two taps at a time.
 * The samples that such lanes give are a phase: every one when shrinking, every fourth when
 * enlarging. */
#include "cpu/kernels/convert/lines.h"

/* What the loops are compiled for. */
typedef struct {
  int step; /* of the siting across */
  int n_lines;
  bool divides; /* the weights' sum need not be a power of two */
} Kind;

/* A wide filter makes its one phase for two vectors of a line at a time. */
CIF_INLINE int phase_count(int step) {
  return step < CIF_SITE_ONE ? MAX_PHASES : 2;
}

/* Pairs that start at even columns are quicker to load. */
CIF_INLINE CifTriangle aligned(CifTriangle taps) {
  bool can_move = taps.first % 2 && taps.at[taps.count - 1] == 0;
  return can_move
             ? (CifTriangle){taps.first - 1, taps.count, {0, taps.at[0], taps.at[1], taps.at[2]}}
             : taps;
}

static bool is_inside(CifTriangle taps, int width) {
  return taps.count == 2 || (taps.first >= 0 && taps.first + taps.count <= width);
}

Across ISA(plan_across)(CifSiting siting, Range samples, int origin, int width) {
  Across across = {siting, samples, origin, width, .inner = samples};
  bool is_wide = siting.step > CIF_SITE_ONE;
  for (int phase = 0; phase < phase_count(siting.step); phase++) {
    CifTriangle taps = aligned(cif_triangle(siting, samples.first + (is_wide ? 0 : phase)));
    across.offsets[phase] = taps.first - origin + (is_wide ? phase * VALUES : 0);
    for (int k = 0; k < MAX_TRIANGLE_TAPS; k++) {
      across.taps[phase][k] = (int16_t)taps.at[k];
      across.total += phase == 0 ? taps.at[k] : 0;
    }
  }
  Range *inner = &across.inner;
  while (inner->first < inner->end && !is_inside(cif_triangle(siting, inner->first), width))
    inner->first++;
  while (inner->first < inner->end && !is_inside(cif_triangle(siting, inner->end - 1), width))
    inner->end--;
  return across;
}

/* cif_resampled() of a centred sum, to which half the total has been added. */
CIF_INLINE Vec divide(Kind kind, Vec sum, int total) {
  return kind.divides ? (sum + total * CENTRED) / total - CENTRED
                      : vec_scale_down(sum, __builtin_ctz(total));
}

CIF_INLINE Vec side_by_side(Kind kind, const Vec sums[2], int total) {
  Vec second = kind.divides ? vec_shift_left(divide(kind, sums[1], total), 16)
                            : vec_scale_up(sums[1], 16 - __builtin_ctz(total));
  return vec_join_halves(divide(kind, sums[0], total), second);
}

CIF_INLINE void resample_line(Kind kind, const WeightedLines *from, const Across *across,
                              Value *to) {
  bool is_wide = kind.step > CIF_SITE_ONE;
  int phases = phase_count(kind.step), pairs = is_wide ? 2 : 1, total = across->total * from->total;
  ptrdiff_t offsets[MAX_PHASES];
  const Value *lines[MAX_TRIANGLE_TAPS];
  Vec weights[MAX_PHASES][MAX_TRIANGLE_TAPS][2];
  UNROLL
  for (int i = 0; i < kind.n_lines; i++) {
    lines[i] = from->lines[i < from->count ? i : 0];
    uint16_t weight = i < from->count ? (uint16_t)from->weights[i] : 0;
    UNROLL
    for (int k = 0; k < phases * pairs; k++) {
      int32_t pair;
      memcpy(&pair, &across->taps[is_wide ? 0 : k][k % pairs * 2], sizeof pair);
      weights[k / pairs][i][k % pairs] = (Vec)((VecU16)vec_splat(pair) * weight);
      offsets[k / pairs] = across->offsets[k / pairs];
    }
  }

  const Value *end = to + range_length(across->samples);
  for (ptrdiff_t x = 0; to < end; x += pairs * VALUES, to += phases / 2 * VALUES) {
    Vec sums[MAX_PHASES];
    UNROLL
    for (int phase = 0; phase < phases; phase++) {
      sums[phase] = vec_splat(total / 2);
      UNROLL
      for (int i = 0; i < kind.n_lines * pairs; i++)
        sums[phase] = vec_dot_pairs(
            sums[phase], load_values(lines[i / pairs] + offsets[phase] + x + i % pairs * 2),
            weights[phase][i / pairs][i % pairs]);
    }
    if (is_wide) {
      store_values(to, vec_pack_words(divide(kind, sums[0], total), divide(kind, sums[1], total)));
    } else if (phases == 2) {
      store_values(to, side_by_side(kind, sums, total));
    } else {
      Vec first = side_by_side(kind, sums, total), second = side_by_side(kind, sums + 2, total);
      store_values(to, vec_zip(first, second, 4, false));
      store_values(to + VALUES, vec_zip(first, second, 4, true));
    }
  }
}

CIF_INLINE void resample_with_step(int step, const WeightedLines *from, const Across *across,
                                   Value *to) {
  if (from->total & (from->total - 1))
    resample_line((Kind){step, MAX_TRIANGLE_TAPS, true}, from, across, to);
  else if (from->count > 2)
    resample_line((Kind){step, MAX_TRIANGLE_TAPS, false}, from, across, to);
  else if (from->count == 2)
    resample_line((Kind){step, 2, false}, from, across, to);
  else
    resample_line((Kind){step, 1, false}, from, across, to);
}

/* A sample whose wide filter reaches beyond the picture. */
static Value edge_sample(const WeightedLines *from, const Across *across, int index) {
  CifTriangle taps = cif_triangle(across->siting, index);
  unsigned sum = 0, total = 0;
  UNROLL
  for (int k = 0; k < MAX_TRIANGLE_TAPS; k++) {
    unsigned weight = cif_triangle_weight(taps, k, across->width);
    UNROLL
    for (int i = 0; i < MAX_TRIANGLE_TAPS; i++)
      if (weight && i < from->count)
        sum +=
            weight * from->weights[i] * (from->lines[i][taps.first + k - across->origin] ^ CENTRED);
    total += weight;
  }
  return (Value)(cif_resampled(sum, total * from->total) ^ CENTRED);
}

void ISA(resample)(const WeightedLines *from, const Across *across, Value *to) {
  if (across->siting.step < CIF_SITE_ONE)
    resample_with_step(CIF_SITE_ONE / 2, from, across, to);
  else if (across->siting.step == CIF_SITE_ONE)
    resample_with_step(CIF_SITE_ONE, from, across, to);
  else
    resample_with_step(2 * CIF_SITE_ONE, from, across, to);
  for (int x = across->samples.first; x < across->inner.first; x++)
    to[x - across->samples.first] = edge_sample(from, across, x);
  for (int x = across->inner.end; x < across->samples.end; x++)
    to[x - across->samples.first] = edge_sample(from, across, x);
}
