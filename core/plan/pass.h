/* A pass: one sweep over one plane, with every decision made. Back ends execute these. */
#pragma once

#include "core/math/mandelbrot.h"
#include "core/math/sample.h"

typedef struct {
  int x, y, width, height;
} CifRect;

/* An exact move: swap the axes first, then reverse the result's columns and rows. */
typedef struct {
  bool transpose, flip_x, flip_y;
} CifOrientation;

typedef enum {
  CIF_INTERPOLATION_NEAREST,
  CIF_INTERPOLATION_LINEAR,
  CIF_INTERPOLATION_CUBIC,
  CIF_INTERPOLATION_LANCZOS,
} CifInterpolation;

/* Rows of bytes in memory. The stride is negative for a picture stored bottom up. */
typedef struct {
  uint8_t *data;
  ptrdiff_t stride;
} CifRows;

typedef enum { CIF_STORE_NONE, CIF_STORE_INPUT, CIF_STORE_OUTPUT, CIF_STORE_SCRATCH } CifStore;

/* Scratch offsets and strides are multiples of this many bytes. */
enum { CIF_SCRATCH_ALIGNMENT = 128 };

/* A plane of the input frame, of the output frame, or in the back end's scratch memory. */
typedef struct {
  CifStore store;
  int plane;         /* of a frame */
  size_t offset;     /* in scratch, bytes */
  int stride;        /* in scratch, bytes */
  int width, height; /* pixels */
} CifSurface;

/* With this many fraction bits a tap fits an int16_t, and sums over samples of up to 10 bits fit an
 * int32_t. Filters too long or too deep to be accurate that way have more bits; their taps fit 24
 * bits with the sign, and their sums outgrow 32. */
enum { CIF_NARROW_TAP_BITS = 14, CIF_MAX_TAP_BITS = 30 };

/* One axis of a separable filter. Entry i weighs `count` pixels from first[i] on, all inside the
 * picture, by weights[row[i] * count ...], which sum to 1 << bits. `first` never decreases. */
typedef struct {
  int length; /* entries */
  int count;
  int bits;
  int n_rows;
  int32_t *first;
  int32_t *row;
  int32_t *weights;
} CifTaps;

/* The source pixels from the first that any tap reads to the last. */
CIF_INLINE int cif_taps_span(const CifTaps *taps) {
  return taps->first[taps->length - 1] + taps->count - taps->first[0];
}

typedef enum {
  CIF_PASS_MOVE,
  CIF_PASS_SEPARABLE,
  CIF_PASS_WARP,
  CIF_PASS_UNPACK,
  CIF_PASS_PACK,
  CIF_PASS_MANDELBROT,
} CifPassKind;

/* Move, filter and warp passes share this frame:
 *
 *     source                       target
 *     +---------------+            +-----------------+
 *     |  +---------+  |   negate,  | fill +--------+ |
 *     |  | picture |  |  --------> |      | window | |
 *     |  +---------+  |   resample |      +--------+ |
 *     +---------------+            +-----------------+
 *
 * Coordinates in tables and warps count from the corners of `picture` and `window`. */
typedef struct {
  CifPassKind kind;
  int stage; /* passes of one stage are independent of each other */
  CifLayout layout;
  CifSurface source, target;
  CifRect picture;
  CifRect window;     /* only a move's can be empty, and then so is its picture */
  bool keeps_outside; /* filters only: the target around the window stays as it is */
  bool negates;
  int pivot[CIF_MAX_CHANNELS]; /* for cif_negate(); all 0 unless `negates`; equal if 3 channels */
  int fill[CIF_MAX_CHANNELS];  /* sample values */

  /* Moves: from picture to window; without `negates`, unused bits are copied too. Filters: never a
   * transpose, and a flip reverses the order in which the tap entries land in the window. */
  CifOrientation orientation;

  union {
    struct {
      /* Packed 4:2:2, moved as four-channel pixels: flip_x also swaps channels `luma_channel` and
       * `luma_channel + 2`. Never with a transpose. */
      bool swaps_luma;
      int luma_channel;
    } move;

    struct {
      const CifTaps *across, *down; /* both narrow, or neither */
    } separable;

    /* Pixels beyond the picture count as `fill`, which is not negated. `nearest` takes the pixel at
     * position + 1/2, rounded down. A step moves a position by less than 8192 pixels. */
    struct {
      CifInterpolation interpolation; /* never lanczos */
      CifWarpAxis x, y;
    } warp;

    /* Between 8-bit packed 4:2:2, whose surface counts four-byte pairs of pixels, and a luma plane
     * (the other surface) with a two-channel `chroma` plane. Packing an odd width repeats the last
     * luma sample. The common fields from `layout` on, but for the surfaces, are unused. */
    struct {
      CifSurface chroma;
      int luma_channel; /* 0 or 1 */
    } packing;

    /* Each target pixel is the first bytes of its cif_mandelbrot_entry() in the palette. */
    struct {
      CifMandelbrotView view;
      const uint8_t (*palette)[4];
    } mandelbrot;
  };
} CifPass;

/* Pixels a side that a warp reads for each sample: 1, 2 or 4. */
CIF_INLINE int cif_warp_taps(const CifPass *pass) {
  return 1 << pass->warp.interpolation;
}

/* The samples of one colour component within a frame's plane. */
typedef struct {
  CifLayout layout;
  int plane;
  int offset, step;  /* bytes to the first sample of a row, and between samples */
  int width, height; /* samples */
} CifComponent;

typedef struct {
  uint64_t sum;
  int min, max;
} CifComponentStats;
