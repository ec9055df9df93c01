/* What the two tensor kernels share: a block's tile of an item, its sources and its stores. */
#pragma once

#include "core/math/tensor.h"
#include "cuda/kernels/common/launch.cuh"
#include "cuda/kernels/common/words.cuh"

/* A warp takes a few neighbouring rows, and each of its threads a column of them. */
constexpr int TILE_SIDE = 32, ROWS_EACH = 4, WARPS = TILE_SIDE / ROWS_EACH;
constexpr int THREADS = TILE_SIDE * WARPS;

/* One of a tensor's inputs, from its picture's corner. */
struct Input {
  CifRows rows;
  CifLayout layout;
  int channel;

  template <int BYTES> DEVICE const uint8_t *sample_at(int x, int y) const {
    return rows.data + ptrdiff_t(y) * int(rows.stride) + (x * layout.channels + channel) * BYTES;
  }

  /* With a layout that is known in part, loads need no branches and can all be in flight. */
  template <int BYTES> DEVICE int value(const uint8_t *sample) const {
    CifLayout known = layout;
    known.packing = CIF_PACKING_BYTES;
    known.bytes = BYTES;
    if (BYTES == 1)
      known.depth = 8;
    return cif_value_load(known, sample, 0, 0);
  }

  template <int BYTES> DEVICE int value(int x, int y) const {
    return value<BYTES>(sample_at<BYTES>(x, y));
  }
};

/* Where a thread's numbers go. Steps are in numbers, and rows count from its first. */
struct Column {
  uint8_t *first;
  int row_step, channel_step;
  int rows; /* that the tensor has */
  int shown_from, shown_rows;
};

struct Writer {
  CifTensor tensor; /* with its numbers on the device */
  Input inputs[CIF_TENSOR_INPUTS];
  uint8_t *output;

  explicit Writer(const CifLaunch *launch) {
    const CifWork &work = launch->works[0];
    tensor = *work.pass->tensor.values;
    tensor.numbers = reinterpret_cast<const int32_t *>(launch->tables + work.table);
    output = work.target.data;
    for (int i = 0; i < CIF_TENSOR_INPUTS; i++) {
      CifTensorInput input = tensor.inputs[i];
      CifLayout layout = work.pass->sources[input.source].layout;
      CifRect picture = work.pass->pictures[input.source];
      inputs[i] = {cif_rows_from(work.sources[input.source], layout, picture.x, picture.y), layout,
                   input.channel};
    }
  }

  dim3 grid(int n_items) const {
    return dim3(cif_divide_up(tensor.width, TILE_SIDE), cif_divide_up(tensor.height, TILE_SIDE),
                n_items);
  }

  /* Those of 8-bit samples fit in shared memory, and are there after the block's next barrier. */
  template <int BYTES> DEVICE const int32_t *numbers() const {
    if constexpr (BYTES == 1) {
      static_assert(THREADS == 256);
      __shared__ int32_t near[3 * THREADS];
      int thread = threadIdx.y * TILE_SIDE + threadIdx.x;
#pragma unroll
      for (int channel = 0; channel < 3; channel++)
        near[channel * THREADS + thread] =
            tensor.numbers[cif_min(channel, tensor.channels - 1) * THREADS + thread];
      return near;
    } else {
      return tensor.numbers;
    }
  }

  /* For a thread's pixels, from (x, y) down. Those outside `shown` get the fill. */
  DEVICE Column column(CifRect shown, int x, int y) const {
    Column column = {output + blockIdx.z * cif_tensor_item_bytes(&tensor) +
                         size_t(cif_tensor_index(&tensor, x, y, 0)) * tensor.number_bytes,
                     cif_tensor_index(&tensor, 0, 1, 0), cif_tensor_index(&tensor, 0, 0, 1),
                     x < tensor.width ? tensor.height - y : 0};
    if (unsigned(x - shown.x) < unsigned(shown.width))
      column.shown_from = shown.y - y, column.shown_rows = shown.height;
    return column;
  }

  template <class Number>
  DEVICE void store_as(const int32_t (&numbers)[ROWS_EACH][3], const Column &column) const {
    Number *first = reinterpret_cast<Number *>(column.first);
#pragma unroll
    for (int channel = 0; channel < 3; channel++, first += column.channel_step) {
      if (channel == 1 && tensor.channels == 1)
        return;
#pragma unroll
      for (int row = 0; row < ROWS_EACH; row++)
        if (row < column.rows)
          first[ptrdiff_t(row) * column.row_step] = Number(numbers[row][channel]);
    }
  }

  template <int BYTES>
  DEVICE void store(const int32_t *table, const int (&samples)[ROWS_EACH][3],
                    const Column &column) const {
    int32_t numbers[ROWS_EACH][3];
#pragma unroll
    for (int row = 0; row < ROWS_EACH; row++) {
      bool is_shown = unsigned(row - column.shown_from) < unsigned(column.shown_rows);
#pragma unroll
      for (int channel = 0; channel < 3; channel++)
        numbers[row][channel] =
            table[((BYTES == 1 ? channel : cif_min(channel, tensor.channels - 1)) << 8 * BYTES) +
                  (is_shown ? samples[row][channel] : tensor.fill[channel])];
    }
    if (tensor.number_bytes == 4)
      store_as<int32_t>(numbers, column);
    else if (tensor.number_bytes == 2)
      store_as<uint16_t>(numbers, column);
    else
      store_as<uint8_t>(numbers, column);
  }
};
