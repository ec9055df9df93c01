/* The table of ops: all that the rest of the program knows about each. */
#pragma once

#include "core/parameter.h"
#include "core/plan/draft.h"

typedef struct {
  CifOp op;
  const char *nick, *description;
  const CifParameter *parameters; /* up to one with no name */

  /* Each of these may be NULL, for never. */
  bool (*resizes)(const CifSettings *settings);                           /* may, for some input */
  bool (*acts)(const CifSettings *settings, const CifGeometry *geometry); /* given no boxes */
  bool (*mixes_rows)(const CifSettings *settings, const CifGeometry *geometry); /* or moves them */

  /* Runs if the op acts or, without `acts`, always. NULL if the geometry does it all. */
  void (*step)(CifDraft *draft);
} CifOpRow;

/* In the order in which they run. */
extern const CifOpRow cif_ops[];
extern const int cif_n_ops;

#define CIF_FOR_EACH_OP(row)                                                                       \
  for (const CifOpRow *row = cif_ops; (row) < cif_ops + cif_n_ops; (row)++)

/* Whether the output's size may differ from the input's, other than by swapping its sides. */
bool cif_ops_resize(const CifSettings *settings);

/* Whether every frame stays as it is, given no boxes to redact. */
bool cif_ops_are_idle(const CifSettings *settings, const CifGeometry *geometry);

/* Whether the settings suit interlaced frames. */
bool cif_ops_keep_rows(const CifSettings *settings, const CifGeometry *geometry);
