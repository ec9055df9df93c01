/* Lays out the constant data that kernels read. Offsets are into `tables`, and 16-byte aligned. */
#pragma once

#include "cuda/kernels/kernels.h"

#include <glib.h>

/* Appends `size` bytes, which are zeros if `data` is NULL, and returns their offset. */
size_t cif_tables_add(GByteArray *tables, const void *data, size_t size);

size_t cif_tables_add_weights(GByteArray *tables, const CifTaps *taps);
CifTapOffsets cif_tables_add_taps(GByteArray *tables, const CifTaps *taps);

/* For the fragments of all of a program's filters. */
typedef struct {
  GArray *list; /* CifRecipe */
  size_t fragment_bytes;
} CifRecipes;
