/* For kernels whose warps walk down columns of the picture. Step k takes rows 2k - 1 and 2k, which
 * lie between rows k - 1 and k of 4:2:0 chroma, and complete the first of those. */
#pragma once

#include "cuda/kernels/convert/direct.cuh"

/* A warp's column, and its steps. */
struct Walk {
  int column, first, end;
};

/* As many as the GPU holds at once, since each has to take a step more than its share. */
struct Walks {
  int columns, first, steps, each_column;

  Walks() = default;
  Walks(const CifLaunch *launch, int columns, int warps_per_multiprocessor)
      : columns(columns), first(launch->works[0].top / 2),
        steps(cif_divide_up(launch->works[0].bottom, 2) + 1 - first),
        each_column(cif_clamp(launch->gpu->multiprocessors * warps_per_multiprocessor / columns, 1,
                              cif_divide_up(steps, 2))) {}

  int blocks(int threads) const {
    return cif_divide_up(columns * each_column, threads / 32);
  }

  /* The last block's may have no steps. */
  DEVICE Walk own() const {
    /* The shuffle tells the compiler that all lanes agree. */
    unsigned warp = __shfl_sync(~0u, (blockIdx.x * blockDim.x + threadIdx.x) / 32, 0);
    unsigned band = warp / columns;
    auto start = [&](unsigned band) { return first + min(int(band * steps / each_column), steps); };
    /* The columns at the sides take longer, so they must not always meet the same scheduler. */
    return {int((warp + band) % columns), start(band), start(band + 1)};
  }
};

/* The weights that halve a picture, a byte each from the pixel or row before a pair. */
struct Halving {
  uint32_t across, down;

  Halving() = default;

  /* Where rows stay, each completes a row of chroma by itself. */
  explicit Halving(const CifMixInput &input)
      : across(weights_of(input.x)), down(stays(input.y) ? 0x20200000 : weights_of(input.y)) {}

private:
  static uint32_t weights_of(CifSiting siting) {
    CifTriangle taps = cif_triangle(siting, 0);
    return taps.at[0] | taps.at[1] << 8 | taps.at[2] << 16 | taps.at[3] << 24;
  }
};

/* Halves a thread's pairs of two-byte values as it walks. */
template <int CHANNELS, int PAIRS> class Halver {
  struct Sums {
    uint32_t at[PAIRS][CHANNELS], down;
  };
  uint32_t across[PAIRS], down;
  Sums above = {}, below = {}; /* of the rows of chroma on each side of a step */

public:
  DEVICE Halver(Halving halving, int x, int width) : down(halving.down) {
#pragma unroll
    for (int i = 0; i < PAIRS; i++)
      across[i] = halving.across & bytes_within(x + 2 * i - 1, width);
  }

  /* Takes a step's first or second row, with a word more on each side. */
  DEVICE void take(const uint32_t (&words)[CHANNELS][PAIRS + 2], int row, bool is_within) {
    uint32_t weights = is_within ? down >> 8 * row : 0;
    uint32_t for_below = weights & 255, for_above = weights >> 16 & 255;
    above.down += for_above;
    below.down += for_below;
#pragma unroll
    for (int i = 0; i < PAIRS; i++)
#pragma unroll
      for (int channel = 0; channel < CHANNELS; channel++) {
        const uint32_t *from = words[channel] + i;
        uint32_t sum = __dp2a_hi(straddle(from[1], from[2]), across[i],
                                 __dp2a_lo(straddle(from[0], from[1]), across[i], 0u));
        above.at[i][channel] += for_above * sum;
        below.at[i][channel] += for_below * sum;
      }
  }

  /* Of the row of chroma that is complete. */
  DEVICE void values(int pair, int (&values)[CHANNELS]) const {
    constexpr uint32_t WHOLE = 32 * 32;
    uint32_t weights = above.down * __dp4a(across[pair], 0x01010101u, 0u);
#pragma unroll
    for (int channel = 0; channel < CHANNELS; channel++)
      values[channel] = cif_resampled(above.at[pair][channel], WHOLE);
    if (weights != WHOLE && weights > 0)
#pragma unroll
      for (int channel = 0; channel < CHANNELS; channel++)
        values[channel] = cif_resampled(above.at[pair][channel], weights);
  }

  DEVICE void advance() {
    above = below;
    below = {};
  }
};
