/* A conversion, and its arithmetic on single samples:
 *
 *   read -> (demosaic) -> levels -> resample -> (light) -> matrix -> write
 *            \______ components ______/  \_________ mixes _________/
 *
 * Everything in between is a value: a sample moved to the top of 16 bits. So readers and writers
 * know only their own storage, and nothing knows a pair of formats. */
#pragma once

#include "core/math/sample.h"

enum { CIF_VALUE_BITS = 16, CIF_VALUE_MAX = 0xffff };

/* The value of a channel of pixel x in a row. */
CIF_INLINE int cif_value_load(CifLayout layout, const uint8_t *row, int x, int channel) {
  int index = x * layout.channels + channel,
      per_word = layout.packing == CIF_PACKING_THREES ? 3 : 4;
  if (layout.packing == CIF_PACKING_BYTES)
    return cif_sample_load(layout, row + index * layout.bytes) << (CIF_VALUE_BITS - layout.depth);
  const uint8_t *at = row + index / per_word * 4;
  uint32_t word = at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
  return (int)(word >> index % per_word * 10 & 1023)
         << (CIF_VALUE_BITS - cif_channel_depth(layout, channel));
}

/* What a channel stores of a value. A matrix has rounded it for this. */
CIF_INLINE int cif_value_sample(CifLayout layout, int channel, int value) {
  return value >> (CIF_VALUE_BITS - cif_channel_depth(layout, channel));
}

/* Negation, and a sensor's black and white. No step leaves 16 bits. */
typedef struct {
  bool apply;
  uint16_t invert, cut, top, scale, lift;
} CifLevels;

CIF_INLINE int cif_levels_apply(CifLevels levels, int value) {
  return levels.apply
             ? cif_clamp((value ^ levels.invert) - levels.cut, 0, levels.top) * levels.scale +
                   levels.lift
             : value;
}

enum { CIF_DEMOSAIC_REACH = 2 }; /* samples to each side */

/* An index beyond a row or column, mirrored so that a Bayer pattern continues. */
CIF_INLINE int cif_mirrored(int index, int length) {
  index = index < 0 ? -index : index;
  index = index < length ? index : 2 * (length - 1) - index;
  return index < 0 ? -index % cif_min(length, 2) : index;
}

/* Along one axis, sample i of a mix lies at (start + i step) / CIF_SITE_ONE among a component's
 * samples, which lie at whole numbers from the edge of its flipped picture. The step is a half, one
 * or two samples. Across, positions are whole quarters. */
typedef struct {
  int start, step;
} CifSiting;

enum { CIF_SITE_BITS = 3, CIF_SITE_ONE = 1 << CIF_SITE_BITS };

CIF_INLINE bool cif_siting_copies(CifSiting siting) {
  return siting.step == CIF_SITE_ONE && siting.start % CIF_SITE_ONE == 0;
}

/* The triangle filter, twice as wide where it shrinks: weights of the samples from `first` on. */
typedef struct {
  int first, count;
  int at[4]; /* they sum to 8, or to 32 if there are four */
} CifTriangle;

CIF_INLINE CifTriangle cif_triangle(CifSiting siting, int index) {
  int position = siting.start + index * siting.step;
  int whole = position >> CIF_SITE_BITS, part = position & (CIF_SITE_ONE - 1);
  CifTriangle narrow = {whole, 2, {8 - part, part, 0, 0}};
  CifTriangle wide = {whole - 1, 4, {8 - part, 16 - part, 8 + part, part}};
  return siting.step > CIF_SITE_ONE ? wide : narrow;
}

/* Tap k's weight in a picture of `length` samples. Wide filters drop what lies beyond it; narrow
 * ones read the edge instead, which comes to the same. */
CIF_INLINE int cif_triangle_weight(CifTriangle triangle, int k, int length) {
  /* An index would put the array in a GPU's slow memory. */
  const int *at = triangle.at;
  int weight = (at[0] | at[1] << 8 | at[2] << 16 | at[3] << 24) >> 8 * k & 255;
  return triangle.count == 2 || (unsigned)(triangle.first + k) < (unsigned)length ? weight : 0;
}

CIF_INLINE int cif_triangle_sample(CifTriangle triangle, int k, int length) {
  return cif_clamp(triangle.first + k, 0, length - 1);
}

/* A resampled value is rounded once, from the sums over both axes of weight x value and of weights.
 */
CIF_INLINE int cif_resampled(unsigned sum, unsigned weights) {
  return (int)((sum + weights / 2) / weights);
}

/* Weights fit an int16_t. Partial sums may wrap around; the whole fits an int32_t. */
typedef struct {
  int32_t weights[3][3], offsets[3];
  int shift;
} CifMatrix;

/* Before it is clamped. Weights beyond a mix's inputs are 0. */
CIF_INLINE int cif_matrix_row(const CifMatrix *matrix, int row, int a, int b, int c) {
  const int32_t *weights = matrix->weights[row];
  return (int32_t)((uint32_t)matrix->offsets[row] + (uint32_t)(weights[0] * a) +
                   (uint32_t)(weights[1] * b) + (uint32_t)(weights[2] * c)) >>
         matrix->shift;
}

typedef struct {
  int component;
  CifSiting x, y; /* by the column and row of the target, not of the window */
} CifMixInput;

/* Up to three results on one grid of the output. Each is a row of the matrix, clamped to a value.
 * Nothing outside the window is computed. */
typedef struct {
  int n_inputs, n_results; /* with no input, a result is a constant */
  CifMixInput inputs[3];
  bool through_light; /* which makes three values of the inputs, for the matrix */
  bool copies;        /* one input, on whole samples, that the matrix leaves as it is stored */
  CifMatrix matrix;
  int sub_x, sub_y; /* pixels to a sample */
  int width;        /* samples; where a target's row has room for one more, the last is repeated */
  CifRect window;
} CifMix;

enum { CIF_UNUSED = -1, CIF_MAX_COMPONENTS = 4, CIF_MAX_MIXES = 4 };

/* Where a component comes from. Of a mosaic, the first three come from its one channel. */
typedef struct {
  int source; /* CIF_UNUSED if no mix takes it */
  int channel;
  CifLevels levels;
} CifComponentSource;

/* What a channel of a target gets. Two that are paired take the even and the odd samples. */
typedef struct {
  int mix, result;
  int fill; /* a value, for outside the mix's window */
} CifChannelSource;

typedef struct CifLight CifLight; /* see light.h */

/* Sources are never paired, and two may be views of one plane. Beyond the target's width, the rest
 * of a group of CIF_PACKING_THREES is 0. */
typedef struct {
  bool is_mosaic;   /* see demosaic.h */
  int red_x, red_y; /* where the red sample is in each 2x2 of the source, from its corner */
  CifComponentSource components[CIF_MAX_COMPONENTS];
  int n_mixes;
  CifMix mixes[CIF_MAX_MIXES];
  CifChannelSource channels[CIF_MAX_PLANES][CIF_MAX_CHANNELS];
  const CifLight *light;
} CifConversion;
