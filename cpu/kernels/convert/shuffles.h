/* A target whose every byte is a constant, or a byte of a source, needs no values. Each vector of
 * its rows is put together from a few stretches of the sources' rows by vec_pick_bytes(), so that
 * channels, byte orders and mirrors are all data. */
#pragma once

#include "cpu/kernels/convert/lines.h"

enum { MAX_TERMS = 8, MAX_RUNS = 8 };

/* What one load for each stretch adds to a vector. */
typedef struct {
  Vec picks;
  int source;
  int32_t starts[STRETCHES]; /* bytes into the row, for the run's first vector */
  int advance;               /* bytes for each further pixel of the target */
} Term;

/* One recipe for the vectors that start at any pixel from `first` to `last`. The ends of a row
 * have their own, because no stretch may pass them. */
typedef struct {
  Vec constants;
  Term terms[MAX_TERMS];
  int n_terms;
  int first, last;
  bool is_copy; /* its one term changes nothing */
} Run;

typedef struct {
  Run runs[MAX_RUNS];
  int n_runs;                     /* 0 if the target needs values */
  int first_rows[CIF_MAX_PLANES]; /* of each source, for the target's first */
} Shuffle;

/* A pixel's bytes in a vector, where three are padded to four. */
CIF_INLINE int shuffled_size(CifLayout layout) {
  return held_size((Pixel){layout.channels, layout.bytes});
}

void ISA(find_shuffle)(const CifPass *pass, int target, Shuffle *shuffle);
void ISA(shuffle_rows)(const CifSweep *sweep, int target, const Shuffle *shuffle, Range rows);
