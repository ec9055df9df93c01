/* The triangle filters of core/math/conversion.h, along both axes at once, so that the sum is
 * rounded only once. A lane has two neighbouring values of a line, and so takes two taps at a time.
 * The samples that such lanes give are a phase: every one when shrinking, every fourth when
 * enlarging. */
#include "cpu/kernels/convert/lines.h"

enum { MAX_PHASES = 4 };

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

CIF_INLINE int total_of(const int weights[MAX_TRIANGLE_TAPS]) {
  return weights[0] + weights[1] + weights[2] + weights[3];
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

CIF_INLINE void resample_line(Kind kind, const WeightedLines *from, CifSiting across, Range samples,
                              Value *to) {
  bool is_wide = kind.step > CIF_SITE_ONE;
  int phases = phase_count(kind.step), pairs = is_wide ? 2 : 1, total = 0;
  ptrdiff_t offsets[MAX_PHASES];
  const Value *lines[MAX_TRIANGLE_TAPS];
  Vec weights[MAX_PHASES][MAX_TRIANGLE_TAPS][2];
  across.step = kind.step;
  UNROLL
  for (int phase = 0; phase < phases; phase++) {
    CifTriangle taps = aligned(cif_triangle(across, samples.first + (is_wide ? 0 : phase)));
    offsets[phase] = taps.first - from->origin + (is_wide ? phase * VALUES : 0);
    total = total_of(taps.at) * total_of(from->weights);
    UNROLL
    for (int i = 0; i < kind.n_lines; i++) {
      lines[i] = from->lines[i < from->count ? i : 0];
      UNROLL
      for (int k = 0; k < pairs; k++)
        weights[phase][i][k] = vec_splat_pair(taps.at[2 * k] * from->weights[i],
                                              taps.at[2 * k + 1] * from->weights[i]);
    }
  }

  const Value *end = to + range_length(samples);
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

CIF_INLINE void resample_with_step(int step, const WeightedLines *from, CifSiting across,
                                   Range samples, Value *to) {
  int total = total_of(from->weights);
  if (total & (total - 1))
    resample_line((Kind){step, MAX_TRIANGLE_TAPS, true}, from, across, samples, to);
  else if (from->count > 2)
    resample_line((Kind){step, MAX_TRIANGLE_TAPS, false}, from, across, samples, to);
  else if (from->count == 2)
    resample_line((Kind){step, 2, false}, from, across, samples, to);
  else
    resample_line((Kind){step, 1, false}, from, across, samples, to);
}

/* Makes a sample again if its wide filter reaches beyond the picture, and says whether it did. */
CIF_INLINE bool mend_edge(const WeightedLines *from, CifSiting across, int index, Value *to) {
  CifTriangle taps = cif_triangle(across, index);
  if (taps.first >= 0 && taps.first + taps.count <= from->width)
    return false;
  unsigned sum = 0, total = 0;
  UNROLL
  for (int k = 0; k < MAX_TRIANGLE_TAPS; k++) {
    unsigned weight = cif_triangle_weight(taps, k, from->width), column = 0;
    for (int i = 0; weight && i < from->count; i++)
      column += from->weights[i] * (from->lines[i][taps.first + k - from->origin] ^ CENTRED);
    sum += weight * column;
    total += weight;
  }
  *to = (Value)(cif_resampled(sum, total * total_of(from->weights)) ^ CENTRED);
  return true;
}

void ISA(resample)(const WeightedLines *from, CifSiting across, Range samples, Value *to) {
  if (across.step < CIF_SITE_ONE) {
    resample_with_step(CIF_SITE_ONE / 2, from, across, samples, to);
  } else if (across.step == CIF_SITE_ONE) {
    resample_with_step(CIF_SITE_ONE, from, across, samples, to);
  } else {
    resample_with_step(2 * CIF_SITE_ONE, from, across, samples, to);
    int left = samples.first, right = samples.end - 1;
    while (left <= right && mend_edge(from, across, left, to + (left - samples.first)))
      left++;
    while (left <= right && mend_edge(from, across, right, to + (right - samples.first)))
      right--;
  }
}
