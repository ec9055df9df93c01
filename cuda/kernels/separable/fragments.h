/* Turns the taps of a tile into the fragments that the tensor cores take; see tiles.h. An animated
 * view has hundreds for every frame. */
#pragma once

#include "cuda/schedule/tables.h"

/* A table's rows of weights as bytes, for source samples `spacing` apart. */
typedef struct {
  uint8_t *block;
  const uint8_t *digits; /* all rows' lowest, then their next, and so on */
  const uint8_t *mask;   /* as long as a row, amid zeros */
  ptrdiff_t row_bytes, digit_bytes;
} CifDigits;

/* For tiles of up to so many `steps`. */
void cif_digits_init(CifDigits *self, const CifTaps *taps, int spacing, int digits, int steps);
void cif_digits_clear(CifDigits *self);

/* A tile's taps. Tiles with equal ones share their fragments. */
typedef struct {
  int32_t first[CIF_MMA_TILE]; /* counted from the first sample of the first step */
  int32_t row[CIF_MMA_TILE];
  int32_t steps;
} CifPattern;

/* Appends a tile's fragments and returns their offset. Output i has its rows in `of_output[i]`. */
size_t cif_fragments_add(GByteArray *tables, const CifPattern *pattern,
                         const CifDigits *const of_output[CIF_MMA_TILE], int digits,
                         bool is_across);
