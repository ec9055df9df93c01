/* The arithmetic on single samples. C and CUDA both include it, so the back ends agree exactly. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define CIF_INLINE static __host__ __device__ __forceinline__
#else
#define CIF_INLINE static inline __attribute__((always_inline))
#endif

enum { CIF_MAX_PLANES = 4, CIF_MAX_CHANNELS = 4 };

typedef struct {
  int x, y, width, height;
} CifRect;

typedef enum {
  CIF_PACKING_BYTES,      /* each sample has bytes of its own */
  CIF_PACKING_10_10_10_2, /* a pixel is a little-endian word, with its first channel lowest */
  CIF_PACKING_THREES,     /* a row's samples go three to such a word, in groups of four words */
} CifPacking;

/* How the pixels of one plane are stored. */
typedef struct {
  int channels;    /* samples in a pixel, 1 to 4 */
  int bytes;       /* of a sample, 1 or 2; 1 where samples share bytes */
  int depth;       /* bits of a sample that hold its value: 8 to 16 */
  int shift;       /* unused bits below the value */
  bool big_endian; /* of two-byte samples */

  /* A bit for each channel that holds one of two neighbouring samples of a component; the other is
   * two channels away. Mirroring a pixel swaps them. */
  uint8_t paired;
  uint8_t packing; /* CifPacking */
} CifLayout;

CIF_INLINE int cif_min(int a, int b) {
  return a < b ? a : b;
}

CIF_INLINE int cif_max(int a, int b) {
  return a > b ? a : b;
}

CIF_INLINE int cif_clamp(int value, int low, int high) {
  return cif_min(cif_max(value, low), high);
}

/* All zeros if they do not overlap. */
CIF_INLINE CifRect cif_rect_intersect(CifRect a, CifRect b) {
  int x = cif_max(a.x, b.x), y = cif_max(a.y, b.y);
  int64_t a_right = (int64_t)a.x + a.width, b_right = (int64_t)b.x + b.width;
  int64_t a_bottom = (int64_t)a.y + a.height, b_bottom = (int64_t)b.y + b.height;
  int64_t width = (a_right < b_right ? a_right : b_right) - x;
  int64_t height = (a_bottom < b_bottom ? a_bottom : b_bottom) - y;
  CifRect none = {0, 0, 0, 0}, both = {x, y, (int)width, (int)height};
  return width > 0 && height > 0 ? both : none;
}

/* For a count that is not negative. */
CIF_INLINE int cif_divide_up(int count, int divisor) {
  return (count + divisor - 1) / divisor;
}

/* Not for CIF_PACKING_THREES. */
CIF_INLINE int cif_pixel_bytes(CifLayout layout) {
  return layout.channels * layout.bytes;
}

CIF_INLINE int cif_row_bytes(CifLayout layout, int width) {
  return layout.packing == CIF_PACKING_THREES ? cif_divide_up(width * layout.channels, 12) * 16
                                              : width * cif_pixel_bytes(layout);
}

/* Whether every kind of pass takes the layout. Others are only converted from and to. */
CIF_INLINE bool cif_layout_is_plain(CifLayout layout) {
  return layout.packing == CIF_PACKING_BYTES && !layout.paired && cif_pixel_bytes(layout) <= 4;
}

CIF_INLINE bool cif_channel_is_paired(CifLayout layout, int channel) {
  return layout.paired >> channel & 1;
}

CIF_INLINE int cif_channel_depth(CifLayout layout, int channel) {
  return layout.packing == CIF_PACKING_10_10_10_2 && channel == 3 ? 2 : layout.depth;
}

/* Filters and warps need wider numbers for such samples. */
CIF_INLINE bool cif_layout_is_deep(CifLayout layout) {
  return layout.depth > 10;
}

CIF_INLINE int cif_sample_max(CifLayout layout) {
  return (1 << layout.depth) - 1;
}

/* The value of a stored sample; its unused bits are ignored. */
CIF_INLINE int cif_sample_load(CifLayout layout, const uint8_t *sample) {
  if (layout.bytes == 1)
    return sample[0];
  int word = layout.big_endian ? sample[0] << 8 | sample[1] : sample[1] << 8 | sample[0];
  return word >> layout.shift & cif_sample_max(layout);
}

CIF_INLINE void cif_sample_store(CifLayout layout, uint8_t *sample, int value) {
  int word = value << layout.shift;
  sample[0] = (uint8_t)(layout.big_endian ? word >> 8 : word);
  if (layout.bytes == 2)
    sample[1] = (uint8_t)(layout.big_endian ? word : word >> 8);
}

/* `pivot` is at most one above the largest value; 0 leaves the channel alone. */
CIF_INLINE int cif_negate(CifLayout layout, int pivot, int value) {
  return pivot ? cif_clamp(pivot - value, 0, cif_sample_max(layout)) : value;
}

/* sum / 2^bits, halves rounding up. */
CIF_INLINE int cif_round_shift(int64_t sum, int bits) {
  return (int)((sum + ((int64_t)1 << (bits - 1))) >> bits);
}

/* Separable filters run across, then down, and keep this many fraction bits in between:
 *
 *   between = cif_separable_between(sum of across taps x samples)
 *   sample  = cif_separable_result(sum of down taps x between)
 *
 * Unless the layout is deep, `between` fits an int16_t, overshoot included. */
CIF_INLINE int cif_between_bits(CifLayout layout) {
  return cif_layout_is_deep(layout) ? 0 : 14 - layout.depth;
}

CIF_INLINE int cif_separable_between(CifLayout layout, int tap_bits, int64_t sum) {
  return cif_round_shift(sum, tap_bits - cif_between_bits(layout));
}

CIF_INLINE int cif_separable_result(CifLayout layout, int tap_bits, int64_t sum) {
  int value = cif_round_shift(sum, tap_bits + cif_between_bits(layout));
  return cif_clamp(value, 0, cif_sample_max(layout));
}

/* Of an amount of sharpening; 11 fits an int16_t with them. */
enum { CIF_SHARPEN_BITS = 11 };

CIF_INLINE int cif_sharpened(CifLayout layout, int amount, int value, int blurred) {
  int boost = (amount * (value - blurred) + (1 << (CIF_SHARPEN_BITS - 1))) >> CIF_SHARPEN_BITS;
  return cif_clamp(value + boost, 0, cif_sample_max(layout));
}

/* One coordinate of a warp's source position, with 32 fraction bits. Integers are pixel centres. */
typedef struct {
  int64_t origin, per_column, per_row;
} CifWarpAxis;

enum { CIF_POSITION_BITS = 16, CIF_POSITION_ONE = 1 << CIF_POSITION_BITS };

/* A position is the sum of a column's part and a row's part, so a pixel costs one addition. */
CIF_INLINE int64_t cif_warp_column_part(CifWarpAxis axis, int column) {
  return (axis.per_column * column + (1 << 15)) >> 16;
}

CIF_INLINE int64_t cif_warp_row_part(CifWarpAxis axis, int row) {
  return (axis.origin + axis.per_row * row + (1 << 15)) >> 16;
}

/* The least position, and the greatest, within a rectangle. Both parts are monotonic. */
CIF_INLINE int64_t cif_warp_least(CifWarpAxis axis, CifRect rect) {
  return cif_warp_column_part(axis, axis.per_column < 0 ? rect.x + rect.width - 1 : rect.x) +
         cif_warp_row_part(axis, axis.per_row < 0 ? rect.y + rect.height - 1 : rect.y);
}

CIF_INLINE int64_t cif_warp_greatest(CifWarpAxis axis, CifRect rect) {
  return cif_warp_column_part(axis, axis.per_column < 0 ? rect.x : rect.x + rect.width - 1) +
         cif_warp_row_part(axis, axis.per_row < 0 ? rect.y : rect.y + rect.height - 1);
}

/* From a position to that of the first of its `taps`. */
CIF_INLINE int cif_warp_tap_shift(int taps) {
  return (2 - taps) * (CIF_POSITION_ONE / 2);
}

/* The first of the `taps` pixels that are read for a position. */
CIF_INLINE int cif_warp_first_tap(int64_t position, int taps) {
  return (int)((position + cif_warp_tap_shift(taps)) >> CIF_POSITION_BITS);
}
