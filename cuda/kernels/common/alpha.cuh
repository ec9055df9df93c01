/* Four-byte pixels that hold their own alpha: the forms of core/math/alpha.h. */
#pragma once

#include "core/math/alpha.h"
#include "cuda/kernels/common/words.cuh"

struct Alpha {
  uint32_t mask;

  /* For __byte_perm(). */
  uint32_t byte, colours[3]; /* each alone */
  uint32_t even, odd;        /* colours 0 and 2; colour 1 and the second word's lowest byte */
  uint32_t high;             /* from the third colour and a pixel, to the top of a word */
  uint32_t back;             /* from that and a word with the first two colours */

  Alpha() = default;
  explicit Alpha(const CifPass &pass) {
    uint32_t channel = pass.alpha_channel, first = channel == 0;
    mask = 0xffu << 8 * channel;
    byte = 0x4440 + channel;
    for (uint32_t i = 0; i < 3; i++)
      colours[i] = 0x4440 + first + i;
    even = 0x5250 + 0x0101 * first;
    odd = 0x5451 + first;
    high = 0x4000 + 0x1000 * channel;
    back = first ? 0x6107 : 0x7610;
  }

  /* Given the bits that some pixels have in common. */
  DEVICE bool is_opaque(uint32_t common) const {
    return (~common & mask) == 0;
  }

  /* Those of colours 0 and 2, and of colour 1 and alpha, wherever the pixel has its alpha. */
  DEVICE uint2 products(uint32_t pixel) const {
    uint32_t alpha = pick(pixel, 0, byte);
    return {pick(pixel, 0, even) * alpha, pick(pixel, 0xff, odd) * alpha};
  }

  /* From the sums of the colours, and last of alpha. */
  DEVICE uint32_t weigh(uint32_t plain, const int (&sums)[4]) const {
    CifCoverage coverage = cif_coverage({4, 1, 8}, sums[3]);
    uint32_t weighted[3];
#pragma unroll
    for (int i = 0; i < 3; i++)
      weighted[i] = cif_weighted_colour(coverage, sums[i], pick(plain, 0, colours[i]));
    return pick(__byte_perm(weighted[0], weighted[1], 0x0040), pick(weighted[2], plain, high),
                back);
  }

  /* __byte_perm() would first mask a selector that is not a constant. */
  static DEVICE uint32_t pick(uint32_t first, uint32_t second, uint32_t selector) {
    uint32_t picked;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(first), "r"(second), "r"(selector));
    return picked;
  }
};
