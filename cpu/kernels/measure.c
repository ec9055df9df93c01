/* The sum, minimum and maximum of a component. */
#include "cpu/kernels/pixels.h"

/* A lane takes one pixel. Its sum over a row of the greatest width fits 31 bits. */
CIF_INLINE void measure_row(int step, CifComponent component, const uint8_t *row,
                            CifComponentStats *stats) {
  CifLayout layout = component.layout;
  int shift = 8 * component.offset + layout.shift, max = cif_sample_max(layout), x = 0;
  Vec sums = {0}, lows = vec_splat(stats->min), highs = vec_splat(stats->max);
  for (; x + LANES <= component.width; x += LANES) {
    prefetch(row, x * step + ROW_PREFETCH_BYTES, 1);
    Vec v = vec_load(row + x * step, LANES * step);
    v = step < 4 ? vec_spread(v, step) : v;
    v = vec_shift_right(layout.big_endian ? vec_swap_bytes(v) : v, shift) & max;
    sums += v;
    lows = vec_min(lows, v);
    highs = vec_max(highs, v);
  }
  CifComponentStats all = *stats;
  for (int i = 0; i < LANES; i++)
    all = (CifComponentStats){all.sum + sums[i], cif_min(all.min, lows[i]),
                              cif_max(all.max, highs[i])};
  for (; x < component.width; x++) {
    int value = cif_sample_load(layout, row + x * step + component.offset);
    all = (CifComponentStats){all.sum + value, cif_min(all.min, value), cif_max(all.max, value)};
  }
  *stats = all;
}

void ISA(measure)(const CifComponent *component, CifRows rows, int count,
                  CifComponentStats *stats) {
  for (int y = 0; y < count; y++) {
    const uint8_t *row = cif_row(rows, y);
    if (component->step == 1)
      measure_row(1, *component, row, stats);
    else if (component->step == 2)
      measure_row(2, *component, row, stats);
    else if (component->step == 3)
      measure_row(3, *component, row, stats);
    else
      measure_row(4, *component, row, stats);
  }
}
