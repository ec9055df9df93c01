/* Warps. Each block of the window first copies the footprint of source pixels that it reads into a
 * patch, decoded and with the fill around the picture, so that sampling knows of no edges or
 * formats.
 *
 * Loads are what a warp costs. So each pixel of a patch is followed by those below it, as many as
 * let one 16-byte load fetch several rows of taps:
 *
 *   source   a b c      patch   a d b e c f
 *            d e f              d g e h f i
 *            g h i
 */
#pragma once

#include "cpu/kernels/pixels.h"

enum { MAX_BLOCK_WIDTH = 128 };

/* What the loops are compiled for. `taps` is on each axis: 1, 2 or 4. */
typedef struct {
  Pixel pixel;
  int taps;
  bool weighs;
} Kind;

/* Calls an inline `function` with the Kind as a constant. */
#define WITH_KIND(pixel, pass, function, ...)                                                      \
  (cif_warp_taps(pass) == 1   ? function((Kind){pixel, 1, false}, __VA_ARGS__)                     \
   : cif_warp_taps(pass) == 2 ? function((Kind){pixel, 2, false}, __VA_ARGS__)                     \
                              : function((Kind){pixel, 4, false}, __VA_ARGS__))

/* Source rows that share a row of the patch. */
CIF_INLINE int stacked_rows(Kind kind) {
  return cif_min(kind.taps, PART_BYTES / (kind.taps * held_size(kind.pixel)));
}

CIF_INLINE int stack_bytes(Kind kind) {
  return stacked_rows(kind) * held_size(kind.pixel);
}

/* The state of one thread's work on a block. */
typedef struct {
  Codec codec;
  Vec fill; /* decoded */
  const CifSweep *sweep;
  uint8_t *patch;
  uint8_t *alpha_patch;   /* the same of a plane of alpha */
  int stride;             /* of the patch: whole vectors */
  CifRect footprint;      /* in the picture's coordinates, but it may reach beyond */
  int64_t bias_x, bias_y; /* added to a position, they give its first tap's within the footprint */
  CifRect ahead;          /* the pixels of the picture that the next block adds */
  bool is_level;          /* most vectors of the block take their taps from a few rows */
  CifRect next, next_footprint; /* of the block to the right */
} Warp;

void ISA(warp_patch)(const Warp *warp);
void ISA(warp_sample)(const Warp *warp, CifRect block);

void ISA(warp_sample_weighted)(const Warp *warp, CifRect block);
