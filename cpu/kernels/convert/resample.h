/* The triangle filters that take a mix's input to its grid. All their lines are centred. */
#pragma once

#include "cpu/kernels/convert/lines.h"

enum { MAX_PHASES = 4 };

/* How the samples of a strip are made from lines that repeat the picture's edge beyond it. */
typedef struct {
  CifSiting siting;
  Range samples;
  int origin, width; /* the picture's column at which the lines start, and its width */

  Range inner;             /* the samples that need no care at the picture's edges */
  int offsets[MAX_PHASES]; /* of each phase's first tap, in a line */
  int16_t taps[MAX_PHASES][MAX_TRIANGLE_TAPS];
  int total; /* of a sample's taps */
} Across;

Across ISA(plan_across)(CifSiting siting, Range samples, int origin, int width);

/* Values from samples of up to this many bits have room for the fractions of most filters. */
enum { EXACT_DEPTH = 10 };

typedef struct {
  Lines from, to;
  CifSiting down;
  Across across;
  bool is_shallow; /* the values have no more than EXACT_DEPTH bits */
} Resampling;

void ISA(resample)(const Resampling *job, Range rows);

/* Rows that have the same weights down the picture. */
typedef struct {
  Range rows;
  int period;         /* rows from one of them to the next */
  int first, advance; /* the first row's first line, and lines from there to the next row's */
  int count, total;   /* of the weights, of which none is 0 */
  int weights[MAX_TRIANGLE_TAPS];
} Down;

/* For a loop that takes `n_lines`, of which those without weight repeat the first. */
CIF_INLINE void find_lines(int n_lines, const Lines *from, const Down *down, int first,
                           const Value *lines[]) {
  UNROLL
  for (int i = 0; i < n_lines; i++)
    lines[i] = line_at(from, first + (n_lines <= 2 || i < down->count ? i : 0));
}

/* For shallow values. It fails, and does nothing, if the filter is not one that they have room for.
 */
bool ISA(blend)(const Resampling *job, const Down *down);
