/* Lays out the constant data that kernels read. Offsets are into `tables`, and 16-byte aligned. */
#pragma once

#include "cuda/kernels/kernels.h"

#include <glib.h>

/* Appends `size` bytes, which are zeros if `data` is NULL, and returns their offset. */
size_t cif_tables_add(GByteArray *tables, const void *data, size_t size);

CifTapOffsets cif_tables_add_taps(GByteArray *tables, const CifTaps *taps);
