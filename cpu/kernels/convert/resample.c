/* The triangle filters of core/math/conversion.h, along both axes at once, so that the sum is
 * rounded only once. A lane has two neighbouring values of a line, and so takes two taps at a time.
 * The samples that such lanes give are a phase: every one when shrinking, every fourth when
 * enlarging. */
#include "cpu/kernels/convert/resample.h"

/* What the loops are compiled for. */
typedef struct {
  int step; /* of the siting across */
  int n_lines;
  bool divides; /* the weights' sum need not be a power of two */
} Kind;

CIF_INLINE int phase_count(int step) {
  return 2 * CIF_SITE_ONE / step;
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
  for (int phase = 0; phase < phase_count(siting.step); phase++) {
    CifTriangle taps = aligned(cif_triangle(siting, samples.first + phase));
    across.offsets[phase] = taps.first - origin;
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

/* A pair of taps for each phase, or the two of a wide filter, times each line's weight. */
typedef struct {
  ptrdiff_t offsets[MAX_PHASES];
  Vec weights[MAX_PHASES][MAX_TRIANGLE_TAPS];
  int total;
} Filter;

CIF_INLINE Vec add_lines(Kind kind, Vec sum, const Value *const lines[], ptrdiff_t x,
                         const Vec weights[]) {
  UNROLL
  for (int i = 0; i < kind.n_lines; i++)
    sum = vec_dot_pairs(sum, load_values(lines[i] + x), weights[i]);
  return sum;
}

CIF_INLINE void resample_line(Kind kind, const Filter *filter, const Value *const lines[],
                              Value *to, int count) {
  int phases = phase_count(kind.step), total = filter->total;
  const Value *end = to + count;
  for (ptrdiff_t x = 0; to < end; x += VALUES, to += phases / 2 * VALUES) {
    Vec sums[MAX_PHASES];
    UNROLL
    for (int phase = 0; phase < phases; phase++)
      sums[phase] = add_lines(kind, vec_splat(total / 2), lines, filter->offsets[phase] + x,
                              filter->weights[phase]);
    if (phases == 2) {
      store_values(to, side_by_side(kind, sums, total));
    } else {
      Vec first = side_by_side(kind, sums, total), second = side_by_side(kind, sums + 2, total);
      store_values(to, vec_zip(first, second, 4, false));
      store_values(to + VALUES, vec_zip(first, second, 4, true));
    }
  }
}

/* The values for a sample's last two taps are those for the next one's first, and are loaded once.
 */
CIF_INLINE void halve_line(Kind kind, const Filter *filter, const Value *const lines[], Value *to,
                           int count) {
  Vec half = vec_splat(filter->total / 2);
  ptrdiff_t x = filter->offsets[0] + 2;
  Vec before = add_lines(kind, half, lines, x - VALUES, filter->weights[0]);
  for (const Value *end = to + count; to < end; to += VALUES) {
    Vec samples[2];
    UNROLL
    for (int i = 0; i < 2; i++, x += VALUES) {
      Vec starts = half, ends = {0};
      UNROLL
      for (int k = 0; k < kind.n_lines; k++) {
        Vec pairs = vec_kept(load_values(lines[k] + x));
        starts = vec_dot_pairs(starts, pairs, filter->weights[0][k]);
        ends = vec_dot_pairs(ends, pairs, filter->weights[1][k]);
      }
      samples[i] = divide(kind, vec_previous_lanes(before, starts) + ends, filter->total);
      before = starts;
    }
    store_values(to, vec_pack_words(samples[0], samples[1]));
  }
}

CIF_INLINE void resample_rows(Kind kind, const Resampling *job, const Down *down) {
  const Across *across = &job->across;
  bool is_wide = kind.step > CIF_SITE_ONE;
  int n_pairs = is_wide ? 2 : phase_count(kind.step), count = range_length(across->samples);
  Filter filter;
  filter.total = across->total * down->total;
  UNROLL
  for (int k = 0; k < n_pairs; k++) {
    int32_t pair;
    memcpy(&pair, is_wide ? &across->taps[0][2 * k] : across->taps[k], sizeof pair);
    filter.offsets[k] = across->offsets[k];
    UNROLL
    for (int i = 0; i < kind.n_lines; i++)
      filter.weights[k][i] = (Vec)((VecU16)vec_splat(pair) * (uint16_t)down->weights[i]);
  }
  for (int y = down->rows.first, first = down->first; y < down->rows.end;
       y += down->period, first += down->advance) {
    const Value *lines[MAX_TRIANGLE_TAPS];
    find_lines(kind.n_lines, &job->from, down, first, lines);
    if (is_wide)
      halve_line(kind, &filter, lines, line_at(&job->to, y), count);
    else
      resample_line(kind, &filter, lines, line_at(&job->to, y), count);
  }
}

CIF_INLINE void resample_with_step(int step, const Resampling *job, const Down *down) {
  if (down->total & (down->total - 1))
    resample_rows((Kind){step, MAX_TRIANGLE_TAPS, true}, job, down);
  else if (down->count > 2)
    resample_rows((Kind){step, MAX_TRIANGLE_TAPS, false}, job, down);
  else if (down->count == 2)
    resample_rows((Kind){step, 2, false}, job, down);
  else
    resample_rows((Kind){step, 1, false}, job, down);
}

/* A column whose wide filter reaches beyond the picture. */
static void resample_edge(const Resampling *job, const Down *down, int index) {
  const Across *across = &job->across;
  CifTriangle triangle = cif_triangle(across->siting, index);
  int taps[MAX_TRIANGLE_TAPS], total = 0;
  UNROLL
  for (int k = 0; k < MAX_TRIANGLE_TAPS; k++)
    total += down->total * (taps[k] = cif_triangle_weight(triangle, k, across->width));
  Lines from = lines_from(job->from, triangle.first - across->origin);
  Vec pairs = {taps[0] | taps[1] << 16, taps[2] | taps[3] << 16};
  Vec weights[MAX_TRIANGLE_TAPS];
  UNROLL
  for (int i = 0; i < MAX_TRIANGLE_TAPS; i++)
    weights[i] = (Vec)((VecU16)pairs * (uint16_t)down->weights[i]);
  for (int y = down->rows.first, first = down->first; y < down->rows.end;
       y += down->period, first += down->advance) {
    Vec sums = {0};
    UNROLL
    for (int i = 0; i < MAX_TRIANGLE_TAPS; i++)
      if (i < down->count)
        sums = vec_dot_pairs(sums, vec_load(line_at(&from, first + i), PART_BYTES), weights[i]);
    Value *to = line_at(&job->to, y);
    to[index - across->samples.first] =
        (Value)(cif_resampled(sums[0] + sums[1] + total * CENTRED, total) ^ CENTRED);
  }
}

/* In place, since copying what has just been stored in pieces would stall. */
CIF_INLINE void find_down(const Resampling *job, Range rows, int period, Down *down) {
  CifTriangle triangle = cif_triangle(job->down, rows.first);
  *down = (Down){rows, period, triangle.first, .advance = period * job->down.step / CIF_SITE_ONE};
  int count = 0;
  UNROLL
  for (int k = 0; k < MAX_TRIANGLE_TAPS; k++) {
    int weight = cif_triangle_weight(triangle, k, job->from.last + 1);
    down->total += weight;
    if (weight != 0)
      down->weights[count++] = weight;
    else if (count == 0)
      down->first++;
  }
  down->count = count;
}

static void resample_alike(const Resampling *job, Range rows, int period) {
  const Across *across = &job->across;
  Down down;
  find_down(job, rows, period, &down);
  if (job->is_shallow && across->siting.step <= CIF_SITE_ONE && ISA(blend)(job, &down))
    return;
  if (across->siting.step < CIF_SITE_ONE)
    resample_with_step(CIF_SITE_ONE / 2, job, &down);
  else if (across->siting.step == CIF_SITE_ONE)
    resample_with_step(CIF_SITE_ONE, job, &down);
  else
    resample_with_step(2 * CIF_SITE_ONE, job, &down);
  for (int x = across->samples.first; x < across->inner.first; x++)
    resample_edge(job, &down, x);
  for (int x = across->inner.end; x < across->samples.end; x++)
    resample_edge(job, &down, x);
}

/* Rows that double have two kinds of weights in turn. Others have one, but at the picture's edges.
 */
void ISA(resample)(const Resampling *job, Range rows) {
  if (job->down.step < CIF_SITE_ONE) {
    for (int y = rows.first; y < cif_min(rows.first + 2, rows.end); y++)
      resample_alike(job, (Range){y, rows.end}, 2);
    return;
  }
  int height = job->from.last + 1;
  for (int y = rows.first, end; y < rows.end; y = end) {
    end = is_inside(cif_triangle(job->down, y), height) ? rows.end : y + 1;
    while (end > y + 1 && !is_inside(cif_triangle(job->down, end - 1), height))
      end--;
    resample_alike(job, (Range){y, end}, 1);
  }
}
