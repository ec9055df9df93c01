/* Cuts a filter pass's two matrices into tiles, and lays those out for the kernels; see bands.h. */
#pragma once

#include "cuda/tables.h"

typedef struct CifMatrices CifMatrices;

CifMatrices *cif_matrices_new(const CifWork *work);
void cif_matrices_free(CifMatrices *matrices);

/* The fewest that hold the taps. */
int cif_matrices_digits(const CifMatrices *matrices);

/* Whether no tile has more steps than the shape; if so, measures the bands. */
bool cif_matrices_fit(const CifMatrices *matrices, CifBandShape shape, CifBands *bands);

/* Appends the tiles and their fragments, and tells the bands where they are. */
void cif_matrices_lay_out(const CifMatrices *matrices, CifBands *bands, GByteArray *tables);
