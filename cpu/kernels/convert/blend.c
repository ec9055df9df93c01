/* The triangle filters that keep or double a line's samples, for values whose low bits are 0. Their
 * sums are then exact in 16 bits, so one axis can follow the other and nothing is rounded. */
#include "cpu/kernels/convert/lines.h"

/* The filter down. */
typedef struct {
  const Value *lines[MAX_TRIANGLE_TAPS];
  Vec weights[MAX_TRIANGLE_TAPS];
} Down;

/* Its sums are 1 / `fraction` of the values, from column `first` of the lines on. */
CIF_INLINE Down down_new(int n_lines, int fraction, const WeightedLines *from, int first) {
  Down down;
  UNROLL
  for (int i = 0; i < n_lines; i++) {
    down.lines[i] = from->lines[i < from->count ? i : 0] + first;
    int weight = i < from->count ? from->weights[i] : 0;
    down.weights[i] =
        vec_splat_words((Value)(weight * (0x10000 / fraction) >> __builtin_ctz(from->total)));
  }
  return down;
}

CIF_INLINE VecU16 sum_down(int n_lines, const Down *down, ptrdiff_t x) {
  VecU16 sum = {0};
  UNROLL
  for (int i = 0; i < n_lines; i++)
    sum += (VecU16)vec_multiply_high(load_values(down->lines[i] + x), down->weights[i]);
  return sum;
}

/* Of several lines, none has all the weight, so half of its weight fits a signed factor. */
CIF_INLINE void keep_samples(int n_lines, const WeightedLines *from, int first, Value *to,
                             int count) {
  Down down = down_new(n_lines, 2, from, first);
  for (ptrdiff_t x = 0; x < count; x += VALUES)
    store_values(to + x, (Vec)(sum_down(n_lines, &down, x) * 2));
}

/* Each sample makes two: itself and the mean with the next if they are cosited, else those a
 * quarter to its left and right. */
CIF_INLINE void double_samples(int n_lines, bool is_cosited, const WeightedLines *from, int first,
                               Value *to, int count) {
  Down down = down_new(n_lines, 4, from, first);
  for (ptrdiff_t x = 0; 2 * x < count; x += VALUES) {
    VecU16 own = sum_down(n_lines, &down, x), next = sum_down(n_lines, &down, x + 1);
    Vec left = (Vec)(is_cosited ? 4 * own : 3 * own + sum_down(n_lines, &down, x - 1));
    Vec right = (Vec)(is_cosited ? 2 * (own + next) : 3 * own + next);
    store_values(to + 2 * x, vec_zip(left, right, 2, false));
    store_values(to + 2 * x + VALUES, vec_zip(left, right, 2, true));
  }
}

static void enlarge(const WeightedLines *from, const Across *across, Value *to) {
  enum { QUARTER = CIF_SITE_ONE / 4 };
  int quarters = (across->siting.start + across->samples.first * across->siting.step) / QUARTER;
  bool is_cosited = quarters % 2 == 0;
  /* A line that starts with a right sample gets its left one too, in the margin. */
  int halves = (quarters + 1) >> 1, first = (halves >> 1) - across->origin;
  int count = range_length(across->samples) + (halves & 1);
  to -= halves & 1;
  if (from->count == 1 && is_cosited)
    double_samples(1, true, from, first, to, count);
  else if (from->count == 1)
    double_samples(1, false, from, first, to, count);
  else if (is_cosited)
    double_samples(2, true, from, first, to, count);
  else
    double_samples(2, false, from, first, to, count);
}

bool ISA(blend)(const WeightedLines *from, const Across *across, Value *to) {
  bool is_narrow = from->total == CIF_SITE_ONE,
       is_whole = is_narrow || from->total == 4 * CIF_SITE_ONE;
  int first = across->siting.start / CIF_SITE_ONE + across->samples.first - across->origin;
  if (across->siting.step < CIF_SITE_ONE && is_narrow && from->count <= 2)
    enlarge(from, across, to);
  else if (!cif_siting_copies(across->siting) || !is_whole || from->count == 1)
    return false;
  else if (from->count == 2)
    keep_samples(2, from, first, to, range_length(across->samples));
  else
    keep_samples(MAX_TRIANGLE_TAPS, from, first, to, range_length(across->samples));
  return true;
}
