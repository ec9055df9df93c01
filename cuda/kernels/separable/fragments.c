#include "cuda/kernels/separable/fragments.h"

enum { TILE = CIF_MMA_TILE, STEP = CIF_MMA_STEP };

/* Each digit is signed, so the next makes up for one from 128 on. */
CIF_INLINE void write_digit(int spacing, const int32_t *restrict weights, size_t count,
                            int extra_bits, int digit, uint8_t *restrict bytes) {
  uint32_t carries = 0x808080U & ((1U << 8 * digit) - 1);
  int up = MAX(extra_bits, 0), down = 8 * digit + MAX(-extra_bits, 0);
  for (size_t i = 0; i < count; i++) {
    bytes[i * spacing] = (uint8_t)((((uint32_t)weights[i] << up) + carries) >> down);
    for (int k = 1; k < spacing; k++)
      bytes[i * spacing + k] = 0;
  }
}

void cif_digits_init(CifDigits *self, const CifTaps *taps, int spacing, int digits, int steps) {
  size_t count = (size_t)taps->n_rows * taps->count, margin = (size_t)steps * STEP;
  size_t row_bytes = (size_t)taps->count * spacing, digit_bytes = count * spacing;
  int extra_bits = cif_mma_tap_bits(digits, taps) - taps->bits;

  /* A row is read with up to a margin on each side, which the mask then clears. */
  uint8_t *block = g_malloc(3 * margin + row_bytes + digits * digit_bytes);
  uint8_t *mask = block + margin, *bytes = mask + row_bytes + margin;
  memset(block, 0, bytes - block);
  memset(mask, 0xff, row_bytes);
  *self = (CifDigits){block, bytes, mask, (ptrdiff_t)row_bytes, (ptrdiff_t)digit_bytes};
  for (int digit = 0; digit < digits; digit++, bytes += digit_bytes)
    if (spacing == 1)
      write_digit(1, taps->weights, count, extra_bits, digit, bytes);
    else if (spacing == 2)
      write_digit(2, taps->weights, count, extra_bits, digit, bytes);
    else
      write_digit(spacing, taps->weights, count, extra_bits, digit, bytes);
  memset(bytes, 0, margin);
}

void cif_digits_clear(CifDigits *self) {
  g_free(self->block);
}

/* Half a step of an output's taps, or what one lane of a warp holds. */
typedef uint16_t Shorts __attribute__((vector_size(STEP / 2)));
typedef uint32_t Words __attribute__((vector_size(STEP / 2)));

CIF_INLINE Shorts load(const uint8_t *from) {
  Shorts shorts;
  memcpy(&shorts, from, sizeof shorts);
  return shorts;
}

CIF_INLINE Shorts zip_shorts(Shorts a, Shorts b, bool high) {
  int i = high ? 4 : 0;
  return (Shorts){a[i], b[i], a[i + 1], b[i + 1], a[i + 2], b[i + 2], a[i + 3], b[i + 3]};
}

CIF_INLINE Shorts zip_words(Shorts a, Shorts b, bool high) {
  int i = high ? 2 : 0;
  return (Shorts)(Words){((Words)a)[i], ((Words)b)[i], ((Words)a)[i + 1], ((Words)b)[i + 1]};
}

typedef struct {
  Shorts at[4];
} Quad;

CIF_INLINE Quad zip_halves(Quad quad) {
  const Shorts *at = quad.at;
  return (Quad){{zip_shorts(at[0], at[2], false), zip_shorts(at[0], at[2], true),
                 zip_shorts(at[1], at[3], false), zip_shorts(at[1], at[3], true)}};
}

/* Four lanes hold the same two outputs, a and b, of the mma.m16n8k32 instruction's matrix A. Each
 * has 8 of a step's samples, in four words; for the first lane:
 *
 *   across   a: 0 1 2 3   b: 0 1 2 3   a:  4  5  6  7   b:  4  5  6  7
 *   down     a: 0 1 8 9   b: 0 1 8 9   a: 16 17 24 25   b: 16 17 24 25
 *
 * Across, that lets a thread load 8 neighbouring samples; down, it is the order in which the
 * product across leaves the rows in registers. `halves` are a's first, b's, a's second and b's. */
CIF_INLINE Quad deal_to_lanes(bool is_across, Quad halves) {
  const Shorts *at = halves.at;
  return is_across ? (Quad){{zip_words(at[0], at[1], false), zip_words(at[0], at[1], true),
                             zip_words(at[2], at[3], false), zip_words(at[2], at[3], true)}}
                   : zip_halves(zip_halves(zip_halves(halves)));
}

/* Across, a thread ends up with 4 neighbouring results. */
CIF_INLINE int output_of(bool is_across, int quad, bool is_b) {
  return is_across ? quad / 2 * 4 + quad % 2 + 2 * is_b : quad + TILE / 2 * is_b;
}

CIF_INLINE void write_step(bool is_across, int digits, const CifPattern *pattern,
                           const CifDigits *const *of_output, ptrdiff_t start, uint8_t *to) {
  enum { HALF = STEP / 2 };
  for (int quad = 0; quad < TILE / 2; quad++, to += sizeof(Quad)) {
    int a = output_of(is_across, quad, false), b = output_of(is_across, quad, true);
    CifDigits of_a = *of_output[a], of_b = *of_output[b];
    ptrdiff_t in_a = start - pattern->first[a], in_b = start - pattern->first[b];
    const uint8_t *row_a = of_a.digits + pattern->row[a] * of_a.row_bytes + in_a;
    const uint8_t *row_b = of_b.digits + pattern->row[b] * of_b.row_bytes + in_b;
    Quad masks = {{load(of_a.mask + in_a), load(of_b.mask + in_b), load(of_a.mask + in_a + HALF),
                   load(of_b.mask + in_b + HALF)}};
    for (ptrdiff_t digit = 0; digit < digits; digit++) {
      Quad lanes = deal_to_lanes(
          is_across, (Quad){{load(row_a) & masks.at[0], load(row_b) & masks.at[1],
                             load(row_a + HALF) & masks.at[2], load(row_b + HALF) & masks.at[3]}});
      for (int i = 0; i < 4; i++)
        memcpy(to + digit * CIF_MMA_FRAGMENT_BYTES + i * sizeof(Shorts), &lanes.at[i],
               sizeof(Shorts));
      row_a += of_a.digit_bytes;
      row_b += of_b.digit_bytes;
    }
  }
}

size_t cif_fragments_add(GByteArray *tables, const CifPattern *pattern,
                         const CifDigits *const of_output[TILE], int digits, bool is_across) {
  size_t offset = tables->len, step_bytes = (size_t)digits * CIF_MMA_FRAGMENT_BYTES;
  g_byte_array_set_size(tables, (guint)(offset + pattern->steps * step_bytes));
  for (ptrdiff_t step = 0; step < pattern->steps; step++) {
    uint8_t *to = tables->data + offset + step * step_bytes;
    if (is_across)
      write_step(true, digits, pattern, of_output, step * STEP, to);
    else
      write_step(false, digits, pattern, of_output, step * STEP, to);
  }
  return offset;
}
