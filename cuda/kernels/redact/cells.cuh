/* A block's work on a band of a box: its share of the box's cells, and its pixels from them. */
#pragma once

#include "cuda/kernels/common/words.cuh"
#include "cuda/kernels/redact/boxes.h"

constexpr int THREADS = 256;
constexpr int SIDE_CELLS = CIF_MAX_BOX_CELLS, CHANNEL_CELLS = SIDE_CELLS * SIDE_CELLS;
static_assert(SIDE_CELLS == 4, "A side's cells are loaded as one vector");

/* The weights of a band's columns or rows, in shared memory if there is room. */
struct SideWeights {
  const CifCellWeights *at;
  int bits;
};

struct StepWeights {
  SideWeights across, down;
};

using SideRoom = CifCellWeights[THREADS];
using StepRoom = SideRoom[2];

template <int BYTES> class Band {
  static constexpr int LEAST_ROW_THREADS = 4, MOST_ROWS = THREADS / LEAST_ROW_THREADS;

  CifLayout layout;
  const CifCellWeights *weights;
  uint8_t *corner;
  ptrdiff_t stride;
  int width, rows, top; /* `top` counts from the box's */

  /* Threads are dealt out to a power of two of channels. */
  DEVICE int channel_bits() const {
    return layout.channels > 2 ? 2 : layout.channels - 1;
  }

  DEVICE SideWeights fetch(CifSideWeights side, int first, int count, SideRoom &room) const {
    const CifCellWeights *from = weights + side.start + first;
    if (threadIdx.x < count)
      room[threadIdx.x] = from[threadIdx.x];
    return {count <= THREADS ? room : from, int(side.bits)};
  }

  static DEVICE int64_t weigh(CifCellWeights weights, const int *values) {
    int64_t sum = 0;
#pragma unroll
    for (int i = 0; i < SIDE_CELLS; i++)
      sum += int64_t(weights.of[i]) * values[i];
    return sum;
  }

  /* Adds up over the threads of a warp that differ in the bits from `low` up to `high`. */
  static DEVICE int64_t gather(int64_t sum, int low, int high) {
    for (int bit = low; bit < high; bit++)
      sum += __shfl_xor_sync(~0u, sum, 1 << bit);
    return sum;
  }

  DEVICE void add_across(SideWeights across, int y, int channel, int x, int step,
                         int64_t (&sums)[SIDE_CELLS]) const {
    const uint8_t *samples = corner + y * stride + channel * BYTES;
#pragma unroll 8
    for (; x < width; x += step) {
      CifCellWeights pixel = across.at[x];
      int value = cif_sample_load(layout, samples + x * cif_pixel_bytes(layout));
#pragma unroll
      for (int i = 0; i < SIDE_CELLS; i++)
        sums[i] += int64_t(pixel.of[i]) * value;
    }
  }

public:
  DEVICE Band(CifLayout plane, const CifCellWeights *weights, CifRows rows_of_plane,
              CifBoxEdges box, int top, int most_rows)
      : layout(plane), weights(weights), stride(rows_of_plane.stride), width(box.right - box.left),
        rows(min(most_rows, box.bottom - box.top - top)), top(top) {
    layout.bytes = BYTES;
    corner = rows_of_plane.data + (box.top + top) * stride + box.left * cif_pixel_bytes(layout);
  }

  /* They are ready after a barrier. */
  DEVICE StepWeights fetch(CifStepWeights step, StepRoom &room) const {
    return {fetch(step.across, 0, width, room[0]), fetch(step.down, top, rows, room[1])};
  }

  /* Calls give(cell, sum down) once for each cell, in the order of CifCellSums. */
  template <class Give> DEVICE void shrink(StepWeights step, Give give) const {
    __shared__ int between[MOST_ROWS][CIF_MAX_CHANNELS][SIDE_CELLS];
    /* Across, the threads of a row are by pixel, then channel. */
    int row_bits = 31 - __clz(cif_clamp(THREADS / rows, LEAST_ROW_THREADS, 32));
    int row = threadIdx.x >> row_bits, in_row = threadIdx.x & ((1 << row_bits) - 1);
    int channel = in_row & ((1 << channel_bits()) - 1), x = in_row >> channel_bits();
    /* Down, they are by cell, then row. */
    int cell_bits = 4 - channel_bits(), cell = threadIdx.x >> cell_bits;
    int in_cell = threadIdx.x & ((1 << cell_bits) - 1);
    static_assert(CHANNEL_CELLS << 4 == THREADS);

    int64_t total = 0;
#pragma unroll 1
    for (int done = 0; done < rows; done += THREADS >> row_bits) {
      int y = done + row;
      int64_t sums[SIDE_CELLS] = {};
      if (y < rows && channel < layout.channels)
        add_across(step.across, y, channel, x, 1 << (row_bits - channel_bits()), sums);
#pragma unroll
      for (int i = 0; i < SIDE_CELLS; i++) {
        int64_t sum = gather(sums[i], channel_bits(), row_bits);
        if (x == 0)
          between[row][channel][i] = cif_separable_between(layout, step.across.bits, sum);
      }
      __syncthreads();
      for (int i = in_cell; i < min(THREADS >> row_bits, rows - done); i += 1 << cell_bits)
        total += int64_t(step.down.at[done + i].of[cell / SIDE_CELLS % SIDE_CELLS]) *
                 between[i][cell / CHANNEL_CELLS][cell % SIDE_CELLS];
      __syncthreads();
    }
    total = gather(total, 0, cell_bits);
    if (in_cell == 0 && cell < layout.channels * CHANNEL_CELLS)
      give(cell, total);
  }

  /* A thread keeps to a column of samples, and so weighs the cells across once for many rows. */
  DEVICE void enlarge(StepWeights step, const int *cells) const {
    int samples = width * layout.channels, columns = min(samples, THREADS);
    int first_row = threadIdx.x / columns, row_step = THREADS / columns;
    if (first_row >= row_step)
      return;
#pragma unroll 1
    for (int sample = threadIdx.x % columns; sample < samples; sample += columns) {
      CifCellWeights across = step.across.at[sample / layout.channels];
      const int *own = cells + sample % layout.channels * CHANNEL_CELLS;
      int between[SIDE_CELLS];
#pragma unroll
      for (int i = 0; i < SIDE_CELLS; i++)
        between[i] =
            cif_separable_between(layout, step.across.bits, weigh(across, own + i * SIDE_CELLS));
#pragma unroll 4
      for (int y = first_row; y < rows; y += row_step)
        cif_sample_store(
            layout, corner + y * stride + sample * BYTES,
            cif_separable_result(layout, step.down.bits, weigh(step.down.at[y], between)));
    }
  }
};
