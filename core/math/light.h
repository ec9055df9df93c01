/* From one transfer function and set of primaries to another, by way of linear light. It takes
 * host-made tables, and IEEE additions and multiplications that neither compiler may fuse, so the
 * back ends agree exactly. */
#pragma once

#include "core/math/conversion.h"
#include "core/math/lanes.h"

/* A curve is a line for each cell of a table, from position `first` on. An entry is the line's
 * height at position 0, wrapped around, and its own lowest byte is the slope: one load gives both.
 */
CIF_INLINE CifInts cif_curve(const int32_t *table, CifInts position, int first, int cell_bits) {
  CifInts entry = cif_ints_look_up(table, (position >> cell_bits) - (first >> cell_bits));
#ifdef __CUDA_ARCH__ /* whose unit for shifts and clamps has the most to do */
  CifInts slope = __dp4a(entry, 1, 0);
#else
  CifInts slope = cif_ints_low_byte(entry);
#endif
  return (CifInts)((CifWrappingInts)entry + (CifWrappingInts)slope * (CifWrappingInts)position);
}

enum {
  /* A signal from 0 to 1, before it is decoded. */
  CIF_SIGNAL_CELLS = 2048,
  CIF_SIGNAL_FRACTION_BITS = 11,
  CIF_SIGNAL_ONE = CIF_SIGNAL_CELLS << CIF_SIGNAL_FRACTION_BITS,

  /* Light is looked up by its float's bits: 32 cells for each of the 32 octaves below 1. */
  CIF_LIGHT_CELLS = 1024,
  CIF_LIGHT_FRACTION_BITS = 18,
  CIF_LIGHT_ONE = 0x3f800000,
  CIF_LIGHT_LEAST = CIF_LIGHT_ONE - (CIF_LIGHT_CELLS << CIF_LIGHT_FRACTION_BITS),

  CIF_GAIN_SHIFT = 5,     /* a gain's slopes fit their byte once positions lose this many bits */
  CIF_ENCODED_SHIFT = 15, /* from the encoding curve's results to values */

  /* A gamma's curve has 128 cells for each of the 16 octaves of luma below 1. */
  CIF_GAMMA_OCTAVES = 16,
  CIF_GAMMA_FRACTION_BITS = 16,
};

typedef struct {
  CifMatrix to_signal; /* from a mix's inputs to R'G'B', up to CIF_SIGNAL_ONE */
  bool has_display_gain, has_tone_gain;
  bool is_gamma; /* instead of all that follows; see cif_gamma_apply() */
  float luminance[3];
  float primaries[3][3]; /* scaled so that white is 1 */
} CifLightSteps;

/* Each table has an entry for 1 itself, and is padded to 16 bytes. */
struct __attribute__((aligned(16))) CifLight {
  int32_t decode[CIF_SIGNAL_CELLS + 4]; /* gives the bits of a float, up to 1 */
  int32_t encode[CIF_LIGHT_CELLS + 4];
  int32_t tone_gain[CIF_LIGHT_CELLS + 4];    /* by the largest of R, G and B; floats' bits */
  int32_t display_gain[CIF_LIGHT_CELLS + 4]; /* HLG's, by luminance; floats' bits */
  CifLightSteps steps;
};

/* A GPU takes one instruction for each of these two clamps if they are put its way. */
CIF_INLINE CifInts cif_light_up_to(CifInts value, int high) {
#ifdef __CUDA_ARCH__
  return __vimin_s32_relu(value, high);
#else
  return cif_ints_clamp(value, 0, high);
#endif
}

/* Floats that are not negative sort as their bits do, and negative ones sort below them. */
CIF_INLINE CifInts cif_light_position(CifFloats light) {
#ifdef __CUDA_ARCH__
  return cif_max(cif_bits_of(__saturatef(light)), CIF_LIGHT_LEAST);
#else
  return cif_ints_clamp(cif_bits_of(light), CIF_LIGHT_LEAST, CIF_LIGHT_ONE);
#endif
}

CIF_INLINE void cif_light_amplify(const int32_t *gains, CifFloats by, CifFloats rgb[3]) {
  CifFloats gain = cif_floats_of(cif_curve(gains, cif_light_position(by) >> CIF_GAIN_SHIFT,
                                           CIF_LIGHT_LEAST >> CIF_GAIN_SHIFT,
                                           CIF_LIGHT_FRACTION_BITS - CIF_GAIN_SHIFT));
  for (int i = 0; i < 3; i++)
    rgb[i] *= gain;
}

CIF_INLINE CifFloats cif_light_weigh(const float weights[3], const CifFloats rgb[3]) {
  return weights[0] * rgb[0] + weights[1] * rgb[1] + weights[2] * rgb[2];
}

/* Signals of luma and chroma become values, and luma goes through a curve. For that, `decode` holds
 * the values at the ends of its cells, with 4 fraction bits. Luma below the first is black. */
CIF_INLINE void cif_gamma_apply(const CifLight *light, CifInts signals[3]) {
  enum { LEAST = CIF_SIGNAL_ONE >> CIF_GAMMA_OCTAVES, VALUE_SHIFT = 6 };
  enum { LEAST_BITS = CIF_LIGHT_ONE + (6 << 23) }; /* as a float */
  CifInts position =
      cif_bits_of(cif_floats_from(cif_ints_clamp(signals[0], LEAST, CIF_SIGNAL_ONE))) - LEAST_BITS;
  CifInts cell = position >> CIF_GAMMA_FRACTION_BITS, part = position >> 4 & 0xfff;
  CifInts low = cif_ints_look_up(light->decode, cell),
          high = cif_ints_look_up(light->decode, cell + 1);
  signals[0] = (low + ((high - low) * part >> 12) + 8) >> 4 & (LEAST - 1 - signals[0]) >> 31;
  for (int i = 1; i < 3; i++)
    signals[i] =
        cif_light_up_to(signals[i] + (1 << (VALUE_SHIFT - 1)), CIF_SIGNAL_ONE - 1) >> VALUE_SHIFT;
}

/* Makes the rows of `to_signal` into values of full-range R'G'B'. `steps` are the light's own, from
 * wherever they are quickest to read. */
CIF_INLINE void cif_light_apply(const CifLight *light, const CifLightSteps *steps,
                                CifInts signals[3]) {
  if (steps->is_gamma) {
    cif_gamma_apply(light, signals);
    return;
  }
  CifFloats rgb[3];
  for (int i = 0; i < 3; i++)
    rgb[i] = cif_floats_of(cif_curve(light->decode, cif_light_up_to(signals[i], CIF_SIGNAL_ONE), 0,
                                     CIF_SIGNAL_FRACTION_BITS));
  if (steps->has_display_gain)
    cif_light_amplify(light->display_gain, cif_light_weigh(steps->luminance, rgb), rgb);
  if (steps->has_tone_gain)
    cif_light_amplify(
        light->tone_gain,
        cif_floats_of(cif_ints_max(cif_ints_max(cif_bits_of(rgb[0]), cif_bits_of(rgb[1])),
                                   cif_bits_of(rgb[2]))),
        rgb);
  for (int i = 0; i < 3; i++)
    signals[i] =
        cif_curve(light->encode, cif_light_position(cif_light_weigh(steps->primaries[i], rgb)),
                  CIF_LIGHT_LEAST, CIF_LIGHT_FRACTION_BITS) >>
        CIF_ENCODED_SHIFT;
}

#if CIF_LANES == 1
/* The same from a mix's inputs. */
CIF_INLINE void cif_light_pass(const CifLight *light, const CifLightSteps *steps, int values[3]) {
  int a = values[0], b = values[1], c = values[2];
  for (int i = 0; i < 3; i++)
    values[i] = cif_matrix_row(&steps->to_signal, i, a, b, c);
  cif_light_apply(light, steps, values);
}
#endif
