/* A pass: one sweep over some planes, with every decision made. Back ends execute these. */
#pragma once

#include "core/math/conversion.h"
#include "core/math/mandelbrot.h"
#include "core/math/mesh.h"
#include "core/math/sample.h"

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

CIF_INLINE CifRows cif_rows_from(CifRows rows, CifLayout layout, int x, int y) {
  CifRows from = {rows.data + y * rows.stride + x * cif_pixel_bytes(layout), rows.stride};
  return from;
}

typedef enum { CIF_STORE_NONE, CIF_STORE_INPUT, CIF_STORE_OUTPUT, CIF_STORE_SCRATCH } CifStore;

/* Scratch offsets and strides are multiples of this many bytes. */
enum { CIF_SCRATCH_ALIGNMENT = 128 };

typedef enum { CIF_FIELD_BOTH, CIF_FIELD_TOP, CIF_FIELD_BOTTOM } CifField;

/* A plane of the input frame, of the output frame, or in the back end's scratch memory. */
typedef struct {
  CifStore store;
  int plane;      /* of a frame; in scratch, a number that no other plane of the plan has */
  size_t offset;  /* in scratch, bytes; planes that are not in use together may overlap */
  int stride;     /* in scratch, bytes */
  CifField field; /* conversions only: every other row */
  CifLayout layout;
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
  CIF_PASS_CONVERT,
  CIF_PASS_MANDELBROT,
  CIF_PASS_REDACT,
  CIF_PASS_TENSOR,
  CIF_PASS_ITEMS,
} CifPassKind;

typedef struct CifTensor CifTensor;     /* see core/math/tensor.h */
typedef struct CifItemRule CifItemRule; /* see core/tensor/items.h */

enum { CIF_MAX_BOX_CELLS = 4 }; /* along a side of a redacted box */

/* Along one axis, a box is clipped to the frame, widened to whole units, and shifted right to the
 * pixels of a plane. */
typedef struct {
  int frame_pixels, unit, shift;
} CifBoxAxis;

/* Each source and each target of a pass is like this:
 *
 *     source                       target
 *     +---------------+            +-----------------+
 *     |  +---------+  |   negate,  | fill +--------+ |
 *     |  | picture |  |  --------> |      | window | |
 *     |  +---------+  |   resample |      +--------+ |
 *     +---------------+            +-----------------+
 *
 * Coordinates in tables and warps count from the corners of `picture` and `window`. Moves, filters
 * and warps have one source and one target, of one plain layout; a move's may also be paired. A
 * plane of alpha to weigh by is a second source, with that layout and a picture of the same size.
 */
typedef struct {
  CifPassKind kind;
  int stage; /* passes of one stage are independent of each other */
  int n_sources, n_targets;
  union {
    CifSurface source, sources[CIF_MAX_PLANES];
  };
  union {
    CifRect picture, pictures[CIF_MAX_PLANES];
  };
  union {
    CifSurface target, targets[CIF_MAX_PLANES];
  };

  /* On the first target. Only a move's can be empty, and then so is its picture. A conversion's is
   * all of the frame that it writes, in pixels; its mixes have their own windows and fills. */
  CifRect window;
  bool negates;
  int pivot[CIF_MAX_CHANNELS]; /* for cif_negate(); all 0 unless `negates`; equal if 3 channels */
  int fill[CIF_MAX_CHANNELS];  /* sample values */

  /* Filters and warps: colour is weighted by alpha (alpha.h). That is channel 0 or 3 of four bytes,
   * or else the second source, which counts as channel 1, in `fill` too. */
  bool weighs;
  int alpha_channel;

  /* Moves: from picture to window; without `negates`, unused bits are copied too. Filters: never a
   * transpose, and a flip reverses the order in which the tap entries land in the window.
   * Conversions: never a transpose, and the pictures are flipped as they are read. */
  CifOrientation orientation;

  union {
    struct {
      const CifTaps *across, *down; /* both narrow, or neither */

      /* A blur whose window is the whole target, unflipped, may go on to cif_sharpened(), with a
       * bit for each channel that it is for. The others keep the picture's samples. */
      int sharpening, sharpened_channels;

      /* Only in a plan's shortcut: the layout's paired channels have their own taps, and their own
       * corners, counted in their samples. */
      const CifTaps *paired_across;
      int paired_picture_x, paired_window_x;
    } separable;

    /* Pixels beyond the picture count as `fill`, which is not negated. `nearest` takes the pixel at
     * position + 1/2, rounded down. A step moves a position by less than 8192 pixels. */
    struct {
      CifInterpolation interpolation; /* never lanczos */
      CifWarpAxis x, y;
      CifMesh mesh; /* in place of those, for a window that is the whole target */
    } warp;

    const CifConversion *conversion;

    /* Each target pixel is the first bytes of its cif_mandelbrot_entry() in the palette. */
    struct {
      CifMandelbrotView view;
      const uint8_t (*palette)[4];
    } mandelbrot;

    /* Changes each of the job's boxes in turn, in place; see boxes.h. The first target is the
     * source, and the second has room for one box's cells. */
    struct {
      CifBoxAxis x, y;
    } redact;

    /* The target stands for one item of a tensor, and the window is all of it. A tensor pass puts
     * the pictures at `shown`. An items pass makes an item of each of the job's boxes, by `rule`.
     */
    struct {
      const CifTensor *values;
      CifRect shown;
      const CifItemRule *rule;
    } tensor;
  };
} CifPass;

/* Pixels a side that a warp reads for each sample: 1, 2 or 4. */
CIF_INLINE int cif_warp_taps(const CifPass *pass) {
  return 1 << pass->warp.interpolation;
}

CIF_INLINE bool cif_sharpens(const CifPass *pass) {
  return pass->kind == CIF_PASS_SEPARABLE && pass->separable.sharpened_channels;
}

/* The channels of a pass that weighs, with alpha. */
CIF_INLINE int cif_weighed_channels(const CifPass *pass) {
  return pass->target.layout.channels + pass->n_sources - 1;
}

/* Whether it weighs pixels that hold their own alpha, for which there are fast kernels. */
CIF_INLINE bool cif_weighs_packed(const CifPass *pass) {
  return pass->weighs && pass->n_sources == 1;
}

/* The pictures of a filter or a warp, from their corners. */
typedef struct {
  CifRows colour, alpha;
} CifPictures;

CIF_INLINE CifPictures cif_pictures_of(const CifPass *pass, const CifRows *sources) {
  CifLayout layout = pass->target.layout;
  int last = pass->n_sources - 1;
  CifPictures pictures = {
      cif_rows_from(sources[0], layout, pass->picture.x, pass->picture.y),
      cif_rows_from(sources[last], layout, pass->pictures[last].x, pass->pictures[last].y)};
  return pictures;
}

/* The samples of one colour component within a plane. */
typedef struct {
  CifLayout layout;
  int plane;         /* among the plan's `measured_planes` */
  int offset, step;  /* bytes to the first sample of a row, and between samples */
  int width, height; /* samples */
} CifComponent;

typedef struct {
  uint64_t sum;
  int min, max;
} CifComponentStats;
