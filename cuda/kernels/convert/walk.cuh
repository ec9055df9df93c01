/* For kernels whose warps walk down columns of the picture. Step k takes rows 2k - 1 and 2k, which
 * lie between rows k - 1 and k of 4:2:0 chroma, and complete the first of those. */
#pragma once

#include "cuda/kernels/convert/direct.cuh"

/* A warp's column, and its steps. */
struct Walk {
  int column, first, end;
};

/* As many as the GPU holds at once, since each has to take a step more than its share. Every fourth
 * warp of a block meets the same scheduler, so those follow on from one another: each scheduler
 * then has as many steps, give or take one. */
struct Walks {
  static constexpr int SCHEDULERS = 4;
  int columns, first, steps, each_column, each_scheduler;

  Walks() = default;
  Walks(const CifLaunch *launch, int columns, int threads, int blocks_per_multiprocessor)
      : columns(columns), first(launch->works[0].top / 2),
        steps(cif_divide_up(launch->works[0].bottom, 2) + 1 - first) {
    int blocks = launch->gpu->multiprocessors * blocks_per_multiprocessor, warps = threads / 32;
    each_column = cif_clamp(blocks * warps / columns, 1, steps);
    each_scheduler =
        cif_min(cif_divide_up(columns * each_column, blocks * SCHEDULERS), warps / SCHEDULERS);
  }

  int blocks() const {
    return cif_divide_up(columns * each_column, SCHEDULERS * each_scheduler);
  }

  /* It may have no steps. */
  DEVICE Walk own() const {
    /* The shuffle tells the compiler that all lanes agree. */
    unsigned warp = __shfl_sync(~0u, threadIdx.x / 32, 0), turn = warp / SCHEDULERS;
    unsigned index = (blockIdx.x * SCHEDULERS + warp % SCHEDULERS) * each_scheduler + turn;
    unsigned column = index / each_column, band = index % each_column;
    if (turn >= unsigned(each_scheduler) || column >= unsigned(columns))
      return {};
    auto start = [&](unsigned band) { return first + int(band * steps / each_column); };
    /* The columns at the sides take longer, so they must not always meet the same scheduler. */
    return {int((column + band) % columns), start(band), start(band + 1)};
  }
};

/* The weights that halve a picture, a byte each from the pixel or row before a pair. */
struct Halving {
  uint32_t across, down;
  uint32_t unit;           /* the value of a sample of 1 */
  uint32_t down_values[4]; /* `down` times that */

  Halving() = default;
  Halving(const CifMixInput &input, uint32_t unit)
      : across(weights_of(input.x)), down(weights_of(input.y)), unit(unit) {
    for (int i = 0; i < 4; i++)
      down_values[i] = unit * (down >> 8 * i & 255);
  }

private:
  static uint32_t weights_of(CifSiting siting) {
    CifTriangle taps = cif_triangle(siting, 0);
    return taps.at[0] | taps.at[1] << 8 | taps.at[2] << 16 | taps.at[3] << 24;
  }
};

/* Halves a thread's pairs of samples as it walks. With KEEPS_ROWS, each row completes a row of
 * chroma by itself. */
template <int CHANNELS, int PAIRS, bool KEEPS_ROWS = false> class Halver {
  static constexpr uint32_t WHOLE = 32; /* the sum of the weights along an axis */
  struct Sums {
    uint32_t at[PAIRS][CHANNELS], down;
  };
  const Halving &halving;
  uint32_t across[PAIRS];
  bool is_inner;               /* no tap across lies beyond the picture */
  Sums above = {}, below = {}; /* of the rows of chroma on each side of a step */

public:
  DEVICE Halver(const Halving &halving, int x, int width) : halving(halving), is_inner(true) {
#pragma unroll
    for (int i = 0; i < PAIRS; i++) {
      bool is_shown = unsigned(x + 2 * i) < unsigned(width);
      across[i] = halving.across & (is_shown ? bytes_within(x + 2 * i - 1, width) : ~0u);
      is_inner = is_inner && across[i] == halving.across;
    }
  }

  /* Takes a step's first or second row, as words of two samples from the one before the first. */
  DEVICE void take(const uint32_t (&words)[CHANNELS][PAIRS + 1], int row, bool is_within) {
    uint32_t weights = is_within ? halving.down >> 8 * row : 0;
    above.down += KEEPS_ROWS ? WHOLE : weights >> 16 & 255;
    below.down += weights & 255;
    uint32_t for_below = is_within ? halving.down_values[row] : 0;
    uint32_t for_above = KEEPS_ROWS  ? WHOLE * halving.unit
                         : is_within ? halving.down_values[2 + row]
                                     : 0;
#pragma unroll
    for (int i = 0; i < PAIRS; i++)
#pragma unroll
      for (int channel = 0; channel < CHANNELS; channel++) {
        const uint32_t *from = words[channel] + i;
        uint32_t sum = __dp2a_hi(from[1], across[i], __dp2a_lo(from[0], across[i], 0u));
        above.at[i][channel] += for_above * sum;
        below.at[i][channel] += for_below * sum;
      }
  }

  /* Of the row of chroma that is complete. */
  DEVICE void values(int (&values)[PAIRS][CHANNELS]) const {
    auto divide = [&](int i, uint32_t weights) {
#pragma unroll
      for (int channel = 0; channel < CHANNELS; channel++)
        values[i][channel] = cif_resampled(above.at[i][channel], weights);
    };
#pragma unroll
    for (int i = 0; i < PAIRS; i++)
      divide(i, WHOLE * WHOLE);
    if (is_inner && above.down == WHOLE)
      return;
#pragma unroll
    for (int i = 0; i < PAIRS; i++)
      if (uint32_t weights = above.down * __dp4a(across[i], 0x01010101u, 0u);
          weights != WHOLE * WHOLE && weights > 0)
        divide(i, weights);
  }

  DEVICE void advance() {
    above = KEEPS_ROWS ? Sums{} : below;
    below = {};
  }
};
