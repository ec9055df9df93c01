#include "core/plan/phases.h"

#include <gst/gstutils.h>
#include <math.h>

enum { PHASE_BITS = 9, PHASES = 1 << PHASE_BITS, MAX_TAPS = 6, LANES = 4 };

/* A straight line between two phases is off by less than this, in units of a narrow tap. */
#define STRAY 0.0625

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));

/* Keeps the running sums positive, so that cutting off their fractions rounds them down. */
enum { BIAS = 1 << (CIF_NARROW_TAP_BITS - 1) };

/* The running sums of the weights, in narrow taps, plus the bias and a half. */
typedef struct {
  Floats sums[PHASES + 1][2];
  CifTapQuality quality;
} Table;

static void fill_table(Table *table, CifInterpolation interpolation) {
  int support = cif_interpolation_support(interpolation), count = 2 * support;
  table->quality.error = ldexp((count - 1) * (1 + 2 * STRAY), -CIF_NARROW_TAP_BITS);
  table->quality.peak = 1;
  for (int phase = 0; phase <= PHASES; phase++) {
    double weights[MAX_TAPS], total = 0, running = 0, gain = 0;
    cif_interpolation_weigh(interpolation, 1 - support - (double)phase / PHASES, 1, weights, count);
    for (int k = 0; k < count; k++) {
      total += weights[k];
      gain += fabs(weights[k]);
    }
    for (int k = 0; k < count; k++) {
      running += weights[k];
      table->sums[phase][k / LANES][k % LANES] =
          (float)(ldexp(running / total, CIF_NARROW_TAP_BITS) + BIAS + 0.5);
    }
    table->quality.gain = MAX(table->quality.gain, gain / total);
  }
}

static const Table *table_of(CifInterpolation interpolation) {
  static Table tables[CIF_INTERPOLATION_LANCZOS + 1];
  static gsize is_filled[G_N_ELEMENTS(tables)];
  if (g_once_init_enter(&is_filled[interpolation])) {
    fill_table(&tables[interpolation], interpolation);
    g_once_init_leave(&is_filled[interpolation], 1);
  }
  return &tables[interpolation];
}

/* Of a position. Over 32768 steps, rounding adds up to far less than a narrow tap can show. */
enum { POSITION_BITS = 40 };

/* Rounded down, so that no entry's taps start later than they should, and none pass the source. */
static int64_t position_of(gint64 numerator, gint64 unit) {
  return (int64_t)gst_util_uint64_scale(numerator, G_GUINT64_CONSTANT(1) << POSITION_BITS, unit);
}

/* Rounds along the running sum, so that the taps add up exactly and errors cancel. */
CIF_INLINE void weigh_row(int count, const Table *table, int64_t position,
                          int32_t *restrict weights) {
  enum { BETWEEN_BITS = 16 };
  int64_t fine = position >> (POSITION_BITS - PHASE_BITS - BETWEEN_BITS);
  float between = (float)(fine & ((1 << BETWEEN_BITS) - 1)) / (1 << BETWEEN_BITS);
  const Floats(*sums)[2] = &table->sums[fine >> BETWEEN_BITS & (PHASES - 1)];
  int32_t given = BIAS;
  for (int i = 0; i * LANES < count; i++) {
    Ints due = __builtin_convertvector(sums[0][i] + (sums[1][i] - sums[0][i]) * between, Ints);
    Ints own = due - (Ints){given, due[0], due[1], due[2]};
    memcpy(weights + (ptrdiff_t)i * LANES, &own, MIN(count - i * LANES, LANES) * sizeof *weights);
    given = due[LANES - 1];
  }
}

CIF_INLINE void add_rows(int count, CifTaps *taps, const Table *table, CifAxis axis, int entry,
                         int end) {
  gint64 to_first_tap = (count - 1) * (axis.unit / 2);
  int64_t position = position_of(axis.start + entry * axis.step - to_first_tap, axis.unit);
  int64_t step = position_of(axis.step, axis.unit);
  int32_t *first = taps->first, *rows = taps->row, *weights = taps->weights;
  ptrdiff_t row = taps->n_rows;
  for (; entry < end; entry++, row++, position += step) {
    first[entry] = (int32_t)(position >> POSITION_BITS);
    rows[entry] = (int32_t)row;
    weigh_row(count, table, position, weights + row * count);
  }
  taps->n_rows = (int)row;
}

CifTapQuality cif_phases_add_rows(CifTaps *taps, CifAxis axis, int entry, int end) {
  const Table *table = table_of(axis.interpolation);
  CIF_WITH_TAP_COUNT(taps->count, add_rows, taps, table, axis, entry, end);
  return table->quality;
}
