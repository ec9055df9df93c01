/* The kinds of storage that readers and writers are compiled for. Both see a pixel as one, two or
 * four 16-bit words, and take a vector of each word at a step. threes.c has the one other kind. */
#pragma once

#include "cpu/kernels/convert/lines.h"

typedef struct {
  Pixel pixel;
  CifPacking packing;
} Storage;

#define WITH_BYTES(channels, bytes, function, ...)                                                 \
  function((Storage){{channels, bytes}, CIF_PACKING_BYTES}, __VA_ARGS__)

#define WITH_CHANNELS(layout, bytes, function, ...)                                                \
  ((layout).channels == 1   ? WITH_BYTES(1, bytes, function, __VA_ARGS__)                          \
   : (layout).channels == 2 ? WITH_BYTES(2, bytes, function, __VA_ARGS__)                          \
                            : WITH_BYTES(4, bytes, function, __VA_ARGS__))

/* Calls an inline `function` with the layout's Storage, as a constant, before its other arguments.
 */
#define WITH_STORAGE(layout, function, ...)                                                        \
  ((layout).packing == CIF_PACKING_10_10_10_2                                                      \
       ? function((Storage){{4, 1}, CIF_PACKING_10_10_10_2}, __VA_ARGS__)                          \
   : (layout).channels == 3 ? WITH_BYTES(3, 1, function, __VA_ARGS__)                              \
   : (layout).bytes == 1    ? WITH_CHANNELS(layout, 1, function, __VA_ARGS__)                      \
                            : WITH_CHANNELS(layout, 2, function, __VA_ARGS__))

enum { MAX_STEP_BYTES = 4 * VEC_BYTES };

CIF_INLINE int word_count(Storage storage) {
  return held_size(storage.pixel) / 2;
}

CIF_INLINE int step_pixels(CifLayout layout) {
  return cif_pixel_bytes(layout) == 1 ? VEC_BYTES : VALUES;
}

CIF_INLINE int storage_step(Storage storage) {
  return step_pixels((CifLayout){.channels = storage.pixel.channels,
                                 .bytes = storage.pixel.bytes,
                                 .packing = storage.packing});
}

/* The bits of a value that a sample of this depth holds. */
CIF_INLINE Value depth_mask(int depth) {
  return (Value)(CIF_VALUE_MAX << (CIF_VALUE_BITS - depth));
}
