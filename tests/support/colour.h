/* What samples mean: one colour, from the codes of one format to those of another. */
#pragma once

#include "tests/support/image.h"
#include "tests/support/light.h"

typedef struct {
  const Format *format;
  GstVideoColorimetry colorimetry;
  Siting siting;
  int black, white; /* the codes of a grey or Bayer format */
  double peak_nits; /* of HDR */
} Coding;

gboolean is_full_range(const Coding *coding);
/* Whether each colour has the same codes in both. */
gboolean codes_are_equal(const Coding *a, const Coding *b);

/* From R'G'B' between 0 and 1. Neither of these rounds or clamps the codes that it makes. */
void encode_colour(const Coding *coding, const double rgb[3], double codes[3]);
/* Grey and Bayer codes must lie between their levels. Bayer has three, from the demosaic. */
void convert_colour(const Coding *from, const double in[3], const Coding *to, double out[3]);
