/* The triangle filters that keep or double a line's samples, for values whose low bits are 0. Their
 * sums are then exact in 16 bits, so one axis can follow the other and nothing is rounded. */
#include "cpu/kernels/convert/resample.h"

/* For sums down that are 1 / `fraction` of the values. */
CIF_INLINE void find_weights(int n_lines, int fraction, const Down *down, Vec weights[]) {
  UNROLL
  for (int i = 0; i < n_lines; i++)
    weights[i] = vec_splat_words(
        (Value)(down->weights[i] * (0x10000 / fraction) >> __builtin_ctz(down->total)));
}

CIF_INLINE VecU16 sum_down(int n_lines, const Value *const lines[], const Vec weights[],
                           ptrdiff_t x) {
  VecU16 sum = {0};
  UNROLL
  for (int i = 0; i < n_lines; i++)
    sum += (VecU16)vec_multiply_high(load_values(lines[i] + x), weights[i]);
  return sum;
}

/* Of several lines, none has all the weight, so half of its weight fits a signed factor. */
CIF_INLINE void keep_samples(int n_lines, const Resampling *job, const Down *down) {
  const Across *across = &job->across;
  int count = range_length(across->samples);
  Lines from = lines_from(job->from, across->siting.start / CIF_SITE_ONE + across->samples.first -
                                         across->origin);
  Vec weights[MAX_TRIANGLE_TAPS];
  find_weights(n_lines, 2, down, weights);
  for (int y = down->rows.first, first = down->first; y < down->rows.end;
       y += down->period, first += down->advance) {
    const Value *lines[MAX_TRIANGLE_TAPS];
    find_lines(n_lines, &from, down, first, lines);
    Value *to = line_at(&job->to, y);
    for (ptrdiff_t x = 0; x < count; x += VALUES)
      store_values(to + x, (Vec)(sum_down(n_lines, lines, weights, x) * 2));
  }
}

/* Each sample makes two: itself and the mean with the next if they are cosited, else those a
 * quarter to its left and right. */
CIF_INLINE void double_samples(int n_lines, bool is_cosited, const Lines *from, const Down *down,
                               const Lines *results, int count) {
  Vec weights[2];
  find_weights(n_lines, 4, down, weights);
  for (int y = down->rows.first, first = down->first; y < down->rows.end;
       y += down->period, first += down->advance) {
    const Value *lines[2];
    find_lines(n_lines, from, down, first, lines);
    Value *to = line_at(results, y);
    for (ptrdiff_t x = 0; 2 * x < count; x += VALUES) {
      VecU16 own = sum_down(n_lines, lines, weights, x);
      VecU16 next = sum_down(n_lines, lines, weights, x + 1);
      Vec left = (Vec)(is_cosited ? 4 * own : 3 * own + sum_down(n_lines, lines, weights, x - 1));
      Vec right = (Vec)(is_cosited ? 2 * (own + next) : 3 * own + next);
      store_values(to + 2 * x, vec_zip(left, right, 2, false));
      store_values(to + 2 * x + VALUES, vec_zip(left, right, 2, true));
    }
  }
}

static void enlarge(const Resampling *job, const Down *down) {
  enum { QUARTER = CIF_SITE_ONE / 4 };
  const Across *across = &job->across;
  int quarters = (across->siting.start + across->samples.first * across->siting.step) / QUARTER;
  bool is_cosited = quarters % 2 == 0;
  /* A line that starts with a right sample gets its left one too, in the margin. */
  int halves = (quarters + 1) >> 1, count = range_length(across->samples) + (halves & 1);
  Lines from = lines_from(job->from, (halves >> 1) - across->origin);
  Lines to = lines_from(job->to, -(halves & 1));
  if (down->count == 1 && is_cosited)
    double_samples(1, true, &from, down, &to, count);
  else if (down->count == 1)
    double_samples(1, false, &from, down, &to, count);
  else if (is_cosited)
    double_samples(2, true, &from, down, &to, count);
  else
    double_samples(2, false, &from, down, &to, count);
}

bool ISA(blend)(const Resampling *job, const Down *down) {
  bool is_narrow = down->total == CIF_SITE_ONE,
       is_whole = is_narrow || down->total == 4 * CIF_SITE_ONE;
  if (job->across.siting.step < CIF_SITE_ONE && is_narrow && down->count <= 2)
    enlarge(job, down);
  else if (!cif_siting_copies(job->across.siting) || !is_whole || down->count == 1)
    return false;
  else if (down->count == 2)
    keep_samples(2, job, down);
  else
    keep_samples(MAX_TRIANGLE_TAPS, job, down);
  return true;
}
