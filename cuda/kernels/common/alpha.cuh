/* Four-byte pixels that hold their own alpha: the forms of core/math/alpha.h. */
#pragma once

#include "core/math/alpha.h"
#include "cuda/kernels/common/words.cuh"

struct Alpha {
  uint32_t mask;
  uint32_t byte;   /* for __byte_perm(): alpha alone */
  uint32_t to_end; /* likewise: the colours, then alpha */
  uint32_t back;   /* from two colours in one word, and the third and alpha at the top of another */

  Alpha() = default;
  explicit Alpha(const CifPass &pass)
      : mask(0xffu << 8 * pass.alpha_channel), byte(0x4440 + pass.alpha_channel),
        to_end(pass.alpha_channel ? 0x3210 : 0x0321), back(pass.alpha_channel ? 0x7610 : 0x6107) {}

  /* Given the bits that some pixels have in common. */
  DEVICE bool is_opaque(uint32_t common) const {
    return (~common & mask) == 0;
  }

  /* Those of channels 0 and 2, and of 1 and 3. */
  DEVICE uint2 products(uint32_t pixel) const {
    uint32_t alpha = __byte_perm(pixel, 0, byte), full = pixel | mask;
    return {(full & 0x00ff00ff) * alpha, __byte_perm(full, 0, 0x4341) * alpha};
  }

  /* From the sums of the colours, and last of alpha. */
  DEVICE uint32_t weigh_in_order(uint32_t plain, const int (&sums)[4]) const {
    CifCoverage coverage = cif_coverage({4, 1, 8}, sums[3]);
    uint32_t pixel = __byte_perm(plain, 0, to_end), colours[3];
#pragma unroll
    for (int i = 0; i < 3; i++)
      colours[i] = cif_weighted_colour(coverage, sums[i], __byte_perm(pixel, 0, 0x4440 + i));
    uint32_t low = __byte_perm(colours[0], colours[1], 0x0040),
             high = __byte_perm(colours[2], pixel, 0x7000);
    return __byte_perm(low, high, back);
  }

  /* From the sums of the channels. */
  DEVICE uint32_t weigh(uint32_t plain, int a, int b, int c, int d) const {
    bool is_first = mask == 0xff;
    return weigh_in_order(plain,
                          {is_first ? b : a, is_first ? c : b, is_first ? d : c, is_first ? a : d});
  }
};
