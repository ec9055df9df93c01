/* Lays out the constant data that kernels read. Offsets are into `tables`, and 16-byte aligned. */
#pragma once

#include "cuda/kernels.h"

#include <glib.h>

/* Appends `size` bytes, which are zeros if `data` is NULL, and returns their offset. */
size_t cif_tables_add(GByteArray *tables, const void *data, size_t size);

CifTapOffsets cif_tables_add_taps(GByteArray *tables, const CifTaps *taps);

/* The sizes of a filter pass's bands for runs of one tile, without their tables. */
CifBands cif_bands_measure(const CifPass *pass, int warps);

/* Measures them again for longer runs. */
void cif_bands_set_run(CifBands *bands, const CifPass *pass, int run_tiles);

/* Has blocks keep up to `spare_bytes` of the most used fragments in shared memory. */
void cif_tables_add_bands(GByteArray *tables, const CifPass *pass, CifBands *bands,
                          int spare_bytes);
