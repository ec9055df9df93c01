#include "tests/support/demosaic.h"

#include <math.h>

typedef double Filter[5][5]; /* eighths */

// clang-format off
static const Filter green_at_red_or_blue = {
    { 0, 0, -1, 0,  0},
    { 0, 0,  2, 0,  0},
    {-1, 2,  4, 2, -1},
    { 0, 0,  2, 0,  0},
    { 0, 0, -1, 0,  0}};
/* At green, the colour to its left and right; transposed, the one above and below. */
static const Filter beside_green = {
    { 0,  0, 0.5,  0,  0},
    { 0, -1,   0, -1,  0},
    {-1,  4,   5,  4, -1},
    { 0, -1,   0, -1,  0},
    { 0,  0, 0.5,  0,  0}};
/* Red at blue, and blue at red. */
static const Filter diagonal = {
    {   0, 0, -1.5, 0,    0},
    {   0, 2,    0, 2,    0},
    {-1.5, 0,    6, 0, -1.5},
    {   0, 2,    0, 2,    0},
    {   0, 0, -1.5, 0,    0}};

#define DEMOSAICED(depth) {"demosaiced", FAMILY_RGB, 3, depth, 0, 1, 1, 0, {{0}}}
static const Format formats[] = {
    DEMOSAICED(8), DEMOSAICED(10), DEMOSAICED(12), DEMOSAICED(14), DEMOSAICED(16)};
// clang-format on

/* About the edge samples, which keeps each index's parity. */
static int mirror(int index, int size) {
  while (size > 1 && (index < 0 || index >= size))
    index = index < 0 ? -index : 2 * (size - 1) - index;
  return size > 1 ? index : 0;
}

static double apply(const Filter filter, gboolean transposed, const Channel *in, int x, int y) {
  double sum = 0;
  for (int j = 0; j < 5; j++)
    for (int i = 0; i < 5; i++)
      sum += (transposed ? filter[i][j] : filter[j][i]) *
             SAMPLE(in, mirror(x + i - 2, in->width), mirror(y + j - 2, in->height));
  return sum / 8;
}

/* 'r', 'g' or 'b': a format's name starts with its first two rows of two. */
static char colour_at(const Image *mosaic, int x, int y) {
  return mosaic->format->name[y % 2 * 2 + x % 2];
}

static double interpolate(const Image *mosaic, char colour, int x, int y) {
  const Channel *in = mosaic->channels;
  char here = colour_at(mosaic, x, y);
  if (here == colour)
    return SAMPLE(in, x, y);
  if (here == 'g')
    return apply(beside_green, colour_at(mosaic, x + 1, y) != colour, in, x, y);
  return apply(colour == 'g' ? green_at_red_or_blue : diagonal, FALSE, in, x, y);
}

Image *demosaic(const Image *mosaic) {
  Image *out = image_new(&formats[(mosaic->format->depth - 8) / 2], mosaic->width, mosaic->height);
  for (int c = 0; c < 3; c++)
    for (int y = 0; y < out->height; y++)
      for (int x = 0; x < out->width; x++) {
        double value = floor(interpolate(mosaic, "rgb"[c], x, y) + 0.5);
        SAMPLE(&out->channels[c], x, y) = CLAMP(value, 0, format_max(out->format));
      }
  return out;
}
