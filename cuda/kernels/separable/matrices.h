/* Cuts a filter pass's two matrices into tiles, and lays those out for the kernels; see tiles.h. */
#pragma once

#include "cuda/schedule/tables.h"

typedef struct CifMatrices CifMatrices;

CifMatrices *cif_matrices_new(const CifWork *work);
void cif_matrices_free(CifMatrices *matrices);

/* The fewest that hold the taps. */
int cif_matrices_digits(const CifMatrices *matrices);

/* Whether no tile has more steps than the variant; if so, measures the tiling. */
bool cif_matrices_fit(const CifMatrices *matrices, CifMmaVariant variant, CifMmaTiling *tiling);

/* Appends the tiles and the recipes for their fragments, and tells the tiling where they are. */
void cif_matrices_lay_out(const CifMatrices *matrices, CifMmaTiling *tiling, GByteArray *tables,
                          CifRecipes *recipes);
