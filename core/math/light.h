/* From one transfer function and set of primaries to another, by way of linear light. It takes
 * host-made tables, and IEEE additions and multiplications that neither compiler may fuse, so the
 * back ends agree exactly. */
#pragma once

#include "core/math/conversion.h"
#include "core/math/lanes.h"

enum {
  /* A signal from 0 to 1, before it is decoded. */
  CIF_SIGNAL_CELLS = 2048,
  CIF_SIGNAL_FRACTION_BITS = 11,
  CIF_SIGNAL_ONE = CIF_SIGNAL_CELLS << CIF_SIGNAL_FRACTION_BITS,

  /* Light is looked up by its float's bits, with 8 cells for each of the 32 octaves below 2. So few
   * fit a CPU's registers, and each bank of a GPU's shared memory. The first 9 are all alike. */
  CIF_LIGHT_CELLS = 256,
  CIF_LIGHT_FLAT_CELLS = 9,
  CIF_LIGHT_LEAST = 96 << 23,
  CIF_LIGHT_SHIFT = 4,    /* from those bits to positions */
  CIF_ENCODED_SHIFT = 12, /* from the results of light's curves to values */

  /* A gamma's curve has 128 cells for each of the 16 octaves of luma below 1, after 4 for black. */
  CIF_GAMMA_OCTAVES = 16,
  CIF_GAMMA_BLACK_CELLS = 4,

  CIF_FLOAT_FRACTION_BITS = 16, /* of the positions of light and of a gamma */
  CIF_LIGHT_BATCH = 16,         /* the most that cif_light_apply() takes */
};

/* Gains come times this, which takes CIF_LIGHT_LEAST to where floats underflow. */
#define CIF_GAIN_UNIT 0x1p-96f

typedef struct {
  CifMatrix to_signal; /* from a mix's inputs to R'G'B', up to CIF_SIGNAL_ONE */
  bool has_display_gain, has_tone_gain;
  bool is_gamma;                         /* instead of the others; see cif_gamma_apply() */
  int gamma_shift;                       /* from its curve's results to values */
  float red_share, blue_share, luminous; /* luminance over the gain `luminous` weighs green by 1 */
  float primaries[3][3];                 /* scaled so that white is 1 */
} CifLightSteps;

/* Tables of signals have an entry for 1 itself, and are padded to 16 bytes. */
struct __attribute__((aligned(16))) CifLight {
  int32_t decode[CIF_SIGNAL_CELLS + 8]; /* gives the bits of a float */
  int32_t encode[CIF_LIGHT_CELLS];
  int32_t tone_gain[CIF_SIGNAL_CELLS + 4]; /* likewise; by the largest signal, or HLG's light */
  int32_t display_gain[CIF_LIGHT_CELLS];   /* HLG's, by luminance */
  CifLightSteps steps;
};

/* Where those are. A GPU may hold `copies` of each entry for light in a row, and read its `own`. */
typedef struct {
  const int32_t *decode, *encode, *tone_gain, *display_gain;
  unsigned copies, own;
} CifLightTables;

CIF_INLINE CifLightTables cif_light_tables(const CifLight *light) {
  CifLightTables tables = {
      light->decode, light->encode, light->tone_gain, light->display_gain, 1, 0};
  return tables;
}

/* A curve is a line for each cell of a table. An entry is the line's height, and its own lowest
 * byte is the slope: one load and one dot product give the result. Planning makes up for the
 * product of its second byte, which is the same throughout a cell. */
CIF_INLINE CifInts cif_curve(CifInts entry, CifInts position, bool falls) {
  return cif_ints_dot_halves(entry, position, entry, falls);
}

/* A GPU counts a signal's cell in bytes, and takes one instruction for the others' addresses. */
#ifdef __CUDA_ARCH__
CIF_INLINE int cif_signal_cell(int signal) {
  return signal >> (CIF_SIGNAL_FRACTION_BITS - 2) & ~3;
}

CIF_INLINE int cif_signal_entry(const int32_t *table, unsigned cell) {
  return *(const int32_t *)((const char *)table + cell);
}

CIF_INLINE int cif_float_entry(const int32_t *table, unsigned position, unsigned copies,
                               unsigned own) {
  return cif_signal_entry(table, __dp2a_lo(position, 4 * copies << 8, 4 * own));
}
#else
CIF_INLINE CifInts cif_signal_cell(CifInts signal) {
  return signal >> CIF_SIGNAL_FRACTION_BITS;
}

CIF_INLINE CifInts cif_signal_entry(const int32_t *table, CifInts cell) {
  return cif_ints_look_up(table, cell);
}
#endif

CIF_INLINE CifInts cif_light_up_to(CifInts value, int high) {
#ifdef __CUDA_ARCH__ /* one instruction */
  return __vimin_s32_relu(value, high);
#else
  return cif_ints_clamp(value, 0, high);
#endif
}

/* A curve of light times a gain, which stays below 2. A GPU's multiplication does the clamping. It
 * may come to another cell than a CPU only among the flat ones at either end. */
CIF_INLINE CifInts cif_light_curve(const int32_t *table, CifLightTables tables, CifFloats light,
                                   CifFloats gain) {
#ifdef __CUDA_ARCH__
  asm("mul.rn.ftz.sat.f32 %0, %0, %1;" : "+f"(light) : "f"(gain));
  int position = cif_bits_of(light) >> CIF_LIGHT_SHIFT;
  return cif_curve(cif_float_entry(table, position, tables.copies, tables.own), position, false);
#else
  /* Floats that are not negative sort as their bits do, and negative ones sort below them. */
  CifInts position = (cif_bits_of(light * (gain * (1 / CIF_GAIN_UNIT))) >> CIF_LIGHT_SHIFT) -
                     (CIF_LIGHT_LEAST >> CIF_LIGHT_SHIFT);
  position = cif_light_up_to(position, (CIF_LIGHT_CELLS - 1) << CIF_FLOAT_FRACTION_BITS);
  return cif_curve(cif_ints_look_up_byte(table, position >> CIF_FLOAT_FRACTION_BITS), position,
                   false);
#endif
}

/* Signals of luma and chroma become values, and luma goes through the curve in `decode`. */
CIF_INLINE void cif_gamma_apply(const int32_t *decode, int shift, CifInts signals[3]) {
  enum { BLACK = (CIF_SIGNAL_ONE >> CIF_GAMMA_OCTAVES) - 1, VALUE_SHIFT = 6 };
  CifInts position =
      cif_bits_of(cif_floats_from(cif_ints_clamp(signals[0], BLACK, CIF_SIGNAL_ONE))) -
      cif_bits_of(cif_floats_all(BLACK));
#ifdef __CUDA_ARCH__
  int entry = cif_float_entry(decode, position, 1, 0);
#else
  CifInts entry = cif_ints_look_up(decode, position >> CIF_FLOAT_FRACTION_BITS);
#endif
  signals[0] = cif_curve(entry, position, false) >> shift;
  for (int i = 1; i < 3; i++)
    signals[i] =
        cif_light_up_to(signals[i] + (1 << (VALUE_SHIFT - 1)), CIF_SIGNAL_ONE - 1) >> VALUE_SHIFT;
}

CIF_INLINE CifInts cif_light_largest(const CifInts of[3]) {
  return cif_ints_max(cif_ints_max(of[0], of[1]), of[2]);
}

CIF_INLINE CifFloats cif_tone_gain(CifLightTables tables, CifInts cell, CifInts position) {
  return cif_floats_of(cif_curve(cif_signal_entry(tables.tone_gain, cell), position, true));
}

/* HLG's two gains. Its light is scaled so that the first one makes it a position for the second. */
CIF_INLINE CifFloats cif_hlg_gain(CifLightTables tables, const CifLightSteps *steps,
                                  const CifInts rgb[3]) {
  CifFloats luminance = steps->red_share * cif_floats_of(rgb[0]) + cif_floats_of(rgb[1]) +
                        steps->blue_share * cif_floats_of(rgb[2]);
  CifFloats gain = cif_floats_from(
      cif_light_curve(tables.display_gain, tables, luminance, cif_floats_all(steps->luminous)));
  CifInts largest = cif_ints_from(gain * cif_floats_of(cif_light_largest(rgb)));
  return gain * cif_tone_gain(tables, cif_signal_cell(largest), largest);
}

/* The three parts of cif_light_apply(). The first clamps the signals, and gives floats' bits. */
CIF_INLINE void cif_light_decode(CifLightTables tables, CifInts signals[3], CifInts rgb[3]) {
  for (int i = 0; i < 3; i++) {
    signals[i] = cif_light_up_to(signals[i], CIF_SIGNAL_ONE);
    rgb[i] =
        cif_curve(cif_signal_entry(tables.decode, cif_signal_cell(signals[i])), signals[i], false);
  }
}

CIF_INLINE CifFloats cif_light_gain(CifLightTables tables, const CifLightSteps *steps,
                                    const CifInts signals[3], const CifInts rgb[3]) {
  CifInts cells[3];
  for (int i = 0; i < 3; i++)
    cells[i] = cif_signal_cell(signals[i]);
  if (steps->has_display_gain)
    return cif_hlg_gain(tables, steps, rgb);
  return steps->has_tone_gain
             ? cif_tone_gain(tables, cif_light_largest(cells), cif_light_largest(signals))
             : cif_floats_all(CIF_GAIN_UNIT);
}

CIF_INLINE CifInts cif_light_encode(CifLightTables tables, const float weights[3],
                                    const CifInts rgb[3], CifFloats gain) {
  CifFloats light = weights[0] * cif_floats_of(rgb[0]) + weights[1] * cif_floats_of(rgb[1]) +
                    weights[2] * cif_floats_of(rgb[2]);
  return cif_light_curve(tables.encode, tables, light, gain) >> CIF_ENCODED_SHIFT;
}

/* Makes the rows of `to_signal` into values of full-range R'G'B', for `count` pixels or vectors.
 * Each part goes over all of them, since one alone is too long a chain to keep a CPU busy. `steps`
 * are the light's own, from wherever they are quickest to read. */
CIF_INLINE void cif_light_apply(CifLightTables tables, const CifLightSteps *steps,
                                CifInts (*signals)[3], int count) {
  if (steps->is_gamma) {
    for (int k = 0; k < count; k++)
      cif_gamma_apply(tables.decode, steps->gamma_shift, signals[k]);
    return;
  }
  CifInts rgb[CIF_LIGHT_BATCH][3];
  CifFloats gains[CIF_LIGHT_BATCH];
  for (int k = 0; k < count; k++)
    cif_light_decode(tables, signals[k], rgb[k]);
  for (int k = 0; k < count; k++)
    gains[k] = cif_light_gain(tables, steps, signals[k], rgb[k]);
  for (int k = 0; k < count; k++)
    for (int i = 0; i < 3; i++)
      signals[k][i] = cif_light_encode(tables, steps->primaries[i], rgb[k], gains[k]);
}

#if CIF_LANES == 1
/* The same from a mix's inputs. */
CIF_INLINE void cif_light_pass(const CifLight *light, const CifLightSteps *steps, int values[3]) {
  int a = values[0], b = values[1], c = values[2];
  for (int i = 0; i < 3; i++)
    values[i] = cif_matrix_row(&steps->to_signal, i, a, b, c);
  cif_light_apply(cif_light_tables(light), steps, (int(*)[3])values, 1);
}
#endif
