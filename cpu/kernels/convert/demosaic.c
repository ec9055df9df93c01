/* core/math/demosaic.h on lines. A lane has a pair of pixels, one of which is green, and weighs
 * pairs of the values around them. */
#include "core/math/demosaic.h"
#include "cpu/kernels/convert/storage.h"

enum { REACH = CIF_DEMOSAIC_REACH, ROWS = 2 * REACH + 1, PAIRS = REACH + 1 };

/* What the loops are compiled for. */
typedef struct {
  int green_side;
  bool folds; /* values have a bit to spare, so the mean of two rows can stand for both */
} Kind;

/* A pixel lacks two colours. The first is green, or at green the row's other colour. */
CIF_INLINE int weight_at(bool is_green, int colour, int dx, int dy) {
  int across = dx * dx, down = dy * dy;
  CifNeighbours n = {.centre = across + down == 0,
                     .near_across = across == 1 && down == 0,
                     .near_down = across == 0 && down == 1,
                     .corners = across == 1 && down == 1,
                     .far_across = across == 4 && down == 0,
                     .far_down = across == 0 && down == 4};
  if (is_green)
    return colour == 0 ? cif_demosaic_beside(n) : cif_demosaic_above(n);
  return colour == 0 ? cif_demosaic_green(n) : cif_demosaic_opposite(n);
}

/* Of the values at (dx, dy) from a lane's own, for one colour of one of its pixels. */
CIF_INLINE int32_t pair_weights(Kind kind, int dx, int dy, int side, int colour) {
  int rows = kind.folds && dy != 0 ? 2 : 1;
  int first = rows * weight_at(side == kind.green_side, colour, dx - side, dy);
  int second = rows * weight_at(side == kind.green_side, colour, dx + 1 - side, dy);
  return (uint16_t)first + second * 0x10000;
}

/* `to` has the row's own colour, green, and the other colour. */
CIF_INLINE void demosaic_row(Kind kind, const Value *const from[ROWS], int depth,
                             Value *const to[3], const Value signs[3], int count) {
  const Value *rows[] = {from[0], from[1], from[2], from[3], from[4]};
  Value *lines[] = {to[0], to[1], to[2]};
  Vec sign[] = {vec_splat_words(signs[0]), vec_splat_words(signs[1]), vec_splat_words(signs[2])};
  /* The weights are sixteenths. Saturating a value, then masking it, is cif_demosaic_result(). */
  Vec offset = vec_splat(16 * CENTRED + (8 << (CIF_VALUE_BITS - depth)));
  Vec mask = vec_splat_words(depth_mask(depth));
  int n_rows = kind.folds ? REACH + 1 : ROWS;
  Vec is_green = vec_splat(kind.green_side ? ~0xffff : 0xffff);
  for (ptrdiff_t x = 0; x < count; x += VALUES) {
    Vec sums[2][2] = {{offset, offset}, {offset, offset}};
    UNROLL
    for (int i = 0; i < n_rows * PAIRS; i++) {
      int dy = i / PAIRS - REACH, dx = i % PAIRS * 2 - REACH;
      Vec pairs = load_values(rows[REACH + dy] + x + dx);
      if (kind.folds && dy != 0)
        pairs = vec_mean(pairs, load_values(rows[REACH - dy] + x + dx), 2);
      UNROLL
      for (int k = 0; k < 4; k++) {
        int32_t weights = pair_weights(kind, dx, dy, k / 2, k % 2);
        Vec *sum = &sums[k / 2][k % 2];
        if (weights != 0)
          *sum = vec_dot_pairs(*sum, pairs ^ PAIR_SIGNS, vec_kept(vec_splat(weights)));
      }
    }
    Vec left = vec_pack_unsigned_parts(sums[0][0] >> 4, sums[0][1] >> 4);
    Vec right = vec_pack_unsigned_parts(sums[1][0] >> 4, sums[1][1] >> 4);
    Vec own = load_values(rows[REACH] + x), first = vec_zip_parts(left, right, 2, false);
    Vec colours[] = {vec_select(is_green, first, own), vec_select(is_green, own, first),
                     vec_zip_parts(left, right, 2, true)};
    UNROLL
    for (int i = 0; i < 3; i++)
      if (lines[i])
        store_values(lines[i] + x, (colours[i] & mask) ^ sign[i]);
  }
}

void ISA(demosaic)(const Value *const rows[2 * CIF_DEMOSAIC_REACH + 1], int depth, int red_x,
                   int red_y, const Channels *to, int y, int count) {
  Value *lines[3], signs[3];
  UNROLL
  for (int i = 0; i < 3; i++) {
    int channel = red_y ? 2 - i : i;
    lines[i] = to->lines[channel].data ? line_at(&to->lines[channel], y) : NULL;
    signs[i] = to->signs[channel];
  }
  bool folds = depth < CIF_VALUE_BITS;
  if (red_x == red_y && folds)
    demosaic_row((Kind){1, true}, rows, depth, lines, signs, count);
  else if (folds)
    demosaic_row((Kind){0, true}, rows, depth, lines, signs, count);
  else if (red_x == red_y)
    demosaic_row((Kind){1, false}, rows, depth, lines, signs, count);
  else
    demosaic_row((Kind){0, false}, rows, depth, lines, signs, count);
}
