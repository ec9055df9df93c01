/* The shuffle that doubles a plane of bytes across, and perhaps down. Two neighbouring samples of
 * two rows make the two between them, by weights that fit bytes. */
#include "cpu/kernels/convert/shuffle.h"

enum { WEIGHT_BITS = 2 * CIF_SITE_BITS };

/* The two rows that one of the target is made from. */
typedef struct {
  const uint8_t *from[2];
  int weights[2];
} Rows;

/* Each 16-bit element is a sample and the next. They are `size` bytes apart. */
CIF_INLINE Vec neighbours(int size, const uint8_t *from) {
  if (size == 1)
    return vec_zip(vec_load(from, VALUES), vec_load(from + 1, VALUES), 1, false);
  return vec_select(vec_splat_words(0xff), vec_load(from, VEC_BYTES),
                    vec_load(from + 1, VEC_BYTES));
}

CIF_INLINE Vec doubled(int size, const Rows *rows, Vec weights[2][2], ptrdiff_t sample) {
  VecU16 sums[2] = {0};
  UNROLL
  for (int i = 0; i < 4; i++)
    sums[i % 2] += (VecU16)vec_dot_bytes(neighbours(size, rows->from[i / 2] + sample * size),
                                         weights[i / 2][i % 2]);
  uint16_t half = 1 << (WEIGHT_BITS - 1);
  return (Vec)((sums[0] + half) >> WEIGHT_BITS | ((sums[1] + half) << (8 - WEIGHT_BITS) & 0xff00));
}

CIF_INLINE uint8_t edge_sample(int size, const Rows *rows, CifTriangle across, int width) {
  unsigned sum = 0;
  UNROLL
  for (int i = 0; i < 4; i++)
    sum += rows->weights[i / 2] * across.at[i % 2] *
           rows->from[i / 2][cif_triangle_sample(across, i % 2, width) * size];
  return (uint8_t)cif_resampled(sum, 1 << WEIGHT_BITS);
}

CIF_INLINE void double_rows(int size, const CifSweep *sweep, int target, Range inner, Range range) {
  const CifPass *pass = sweep->pass;
  CifMixInput input = cif_target_mix(pass, target)->inputs[0];
  CifComponentSource source = pass->conversion->components[input.component];
  CifRect picture = pass->pictures[source.source];
  CifRows from = sweep->sources[source.source];
  from.data += picture.x * size + source.channel;
  int width = pass->targets[target].width, first = cif_triangle(input.x, inner.first).first;
  for (int y = range.first; y < range.end; y++) {
    CifTriangle down = cif_triangle(input.y, y);
    Rows rows;
    Vec weights[2][2];
    UNROLL
    for (int i = 0; i < 2; i++) {
      int row = cif_triangle_sample(down, i, picture.height);
      rows.from[i] = cif_row(from, stored_row(pass, source.source, row));
      rows.weights[i] = down.at[i];
      UNROLL
      for (int phase = 0; phase < 2; phase++) {
        CifTriangle across = cif_triangle(input.x, inner.first + phase);
        weights[i][phase] =
            vec_splat_words((Value)(down.at[i] * (across.at[0] | across.at[1] << 8)));
      }
    }
    uint8_t *to = cif_row(sweep->targets[target], y);
    for (int next = 0; next < range_length(inner); next += VEC_BYTES) {
      int x = cif_min(next, range_length(inner) - VEC_BYTES);
      vec_store(to + inner.first + x, doubled(size, &rows, weights, first + x / 2), VEC_BYTES);
    }
    for (int x = 0; x < inner.first; x++)
      to[x] = edge_sample(size, &rows, cif_triangle(input.x, x), picture.width);
    for (int x = inner.end; x < width; x++)
      to[x] = edge_sample(size, &rows, cif_triangle(input.x, x), picture.width);
  }
}

void ISA(double_rows)(const CifSweep *sweep, int target, const Shuffle *shuffle, Range rows) {
  if (sweep->pass->sources[shuffle->strands->source].layout.channels == 1)
    double_rows(1, sweep, target, shuffle->columns, rows);
  else
    double_rows(2, sweep, target, shuffle->columns, rows);
}
