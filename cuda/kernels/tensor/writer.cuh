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

  /* A thread's pixels, from (x, y) down. Those outside `shown` get the fill. */
  template <int BYTES>
  DEVICE void store(const int32_t *table, const int (&samples)[ROWS_EACH][3], CifRect shown, int x,
                    int y) const {
    int shown_from = 0, shown_rows = 0;
    if (unsigned(x - shown.x) < unsigned(shown.width))
      shown_from = shown.y - y, shown_rows = shown.height;
    int32_t numbers[ROWS_EACH][3];
#pragma unroll
    for (int row = 0; row < ROWS_EACH; row++) {
      bool is_shown = unsigned(row - shown_from) < unsigned(shown_rows);
#pragma unroll
      for (int channel = 0; channel < 3; channel++)
        numbers[row][channel] =
            table[((BYTES == 1 ? channel : cif_min(channel, tensor.channels - 1)) << 8 * BYTES) +
                  (is_shown ? samples[row][channel] : tensor.fill[channel])];
    }
    uint8_t *corner = output + blockIdx.z * cif_tensor_item_bytes(&tensor) +
                      size_t(cif_tensor_index(&tensor, x, y, 0)) * tensor.number_bytes;
    int row_step = cif_tensor_index(&tensor, 0, 1, 0),
        channel_step = cif_tensor_index(&tensor, 0, 0, 1);
    int rows = x < tensor.width ? tensor.height - y : 0;
    auto store_from = [&](auto *first) {
#pragma unroll
      for (int channel = 0; channel < 3; channel++, first += channel_step) {
        if (channel == 1 && tensor.channels == 1)
          return;
#pragma unroll
        for (int row = 0; row < ROWS_EACH; row++)
          if (row < rows)
            first[ptrdiff_t(row) * row_step] = numbers[row][channel];
      }
    };
    if (tensor.number_bytes == 4)
      store_from(reinterpret_cast<int32_t *>(corner));
    else if (tensor.number_bytes == 2)
      store_from(reinterpret_cast<uint16_t *>(corner));
    else
      store_from(corner);
  }
};
