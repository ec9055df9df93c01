/* core/math/demosaic.h on lines. A lane has a pair of pixels, and makes one and then the other. */
#include "cpu/vector/lanes.h"

#include "core/math/demosaic.h"
#include "cpu/kernels/convert/lines.h"

/* The value `column` from the first of each pair. */
CIF_INLINE Vec value_at(const Value *row, int column) {
  Vec pairs = load_values(row + (column & -2));
  return column & 1 ? vec_shift_right(pairs, 16) : pairs & 0xffff;
}

CIF_INLINE CifNeighbours neighbours_of(const Value *const rows[5], int x, int side) {
#define AT(dx, dy) value_at(rows[CIF_DEMOSAIC_REACH + (dy)] + x, side + (dx))
  return (CifNeighbours){.centre = AT(0, 0),
                         .near_across = AT(-1, 0) + AT(1, 0),
                         .near_down = AT(0, -1) + AT(0, 1),
                         .corners = AT(-1, -1) + AT(1, -1) + AT(-1, 1) + AT(1, 1),
                         .far_across = AT(-2, 0) + AT(2, 0),
                         .far_down = AT(0, -2) + AT(0, 2)};
#undef AT
}

/* From a sum of values, which are samples times a power of two, to a sample. */
CIF_INLINE Vec sample_of(Vec sum, int depth) {
  return cif_demosaic_result(vec_scale_down(sum, CIF_VALUE_BITS - depth), (1 << depth) - 1);
}

/* `to` has the row's own colour, green, and the other colour. */
CIF_INLINE void demosaic_row(int green_side, const Value *const from[5], int depth, Channels to,
                             int count) {
  const Value *rows[] = {from[0], from[1], from[2], from[3], from[4]};
  int spare_bits = CIF_VALUE_BITS - depth;
  for (int x = 0; x < count; x += VALUES) {
    CifNeighbours green = neighbours_of(rows, x, green_side);
    CifNeighbours own = neighbours_of(rows, x, !green_side);
    Vec at_green[] = {vec_scale_up(sample_of(cif_demosaic_beside(green), depth), spare_bits),
                      green.centre,
                      vec_scale_up(sample_of(cif_demosaic_above(green), depth), spare_bits)};
    Vec at_own[] = {own.centre, vec_scale_up(sample_of(cif_demosaic_green(own), depth), spare_bits),
                    vec_scale_up(sample_of(cif_demosaic_opposite(own), depth), spare_bits)};
    UNROLL
    for (int i = 0; i < 3; i++) {
      Vec pairs = green_side ? at_own[i] | vec_shift_left(at_green[i], 16)
                             : at_green[i] | vec_shift_left(at_own[i], 16);
      if (to.lines[i])
        store_values(to.lines[i] + x, pairs ^ vec_splat_words(to.signs[i]));
    }
  }
}

void ISA(demosaic)(const Value *const rows[2 * CIF_DEMOSAIC_REACH + 1], int depth, int red_x,
                   int red_y, const Channels *to, int count) {
  int own = red_y ? 2 : 0;
  Channels by_row = {{to->lines[own], to->lines[1], to->lines[2 - own]},
                     {to->signs[own], to->signs[1], to->signs[2 - own]}};
  if (red_x == red_y)
    demosaic_row(1, rows, depth, by_row, count);
  else
    demosaic_row(0, rows, depth, by_row, count);
}
