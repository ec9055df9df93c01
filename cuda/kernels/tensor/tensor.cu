/* Makes a tensor of a picture, or of each of a frame's boxes. */
#include "core/math/item.h"
#include "cuda/kernels/convert/bytes.cuh"
#include "cuda/kernels/tensor/writer.cuh"

namespace {

struct Picture {
  Writer writer;
  CifRect shown;
};

/* Keeps the compiler from putting off the work of finding an address. */
DEVICE void settle(const uint8_t *&address) {
  asm volatile("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
}

/* It is so short that it pays to find its inputs' addresses while the kernel before it still runs.
 */
template <int BYTES>
__global__ void __launch_bounds__(THREADS) tensor_kernel(const __grid_constant__ Picture picture) {
  const Writer &writer = picture.writer;
  CifRect shown = picture.shown;
  int x = blockIdx.x * TILE_SIDE + threadIdx.x,
      y = blockIdx.y * TILE_SIDE + threadIdx.y * ROWS_EACH;
  const int32_t *numbers = writer.numbers<BYTES>();
  const uint8_t *places[ROWS_EACH][CIF_TENSOR_INPUTS];
#pragma unroll
  for (int row = 0; row < ROWS_EACH; row++)
#pragma unroll
    for (int i = 0; i < CIF_TENSOR_INPUTS; i++) {
      places[row][i] =
          writer.inputs[i].sample_at<BYTES>(cif_clamp(x - shown.x, 0, shown.width - 1),
                                            cif_clamp(y + row - shown.y, 0, shown.height - 1));
      settle(places[row][i]);
    }
  __syncthreads();
  await_previous_kernel();
  int samples[ROWS_EACH][3] = {};
  if (y + ROWS_EACH > shown.y && y < shown.y + shown.height) {
#pragma unroll
    for (int row = 0; row < ROWS_EACH; row++) {
      int values[CIF_TENSOR_INPUTS];
#pragma unroll
      for (int i = 0; i < CIF_TENSOR_INPUTS; i++)
        values[i] = writer.inputs[i].value<BYTES>(places[row][i]);
#pragma unroll
      for (int channel = 0; channel < 3; channel++)
        samples[row][channel] = cif_tensor_sample(&writer.tensor.matrix, 8 * BYTES, channel,
                                                  values[0], values[1], values[2]);
    }
  }
  writer.store<BYTES>(numbers, samples, shown, x, y);
}

struct Items {
  Writer writer;
  const CifItem *at;
  const int32_t *shape;
};

/* The taps of a tile's columns and rows, so many of each at a time. */
constexpr int HELD_TAPS = 32;
enum Axis { ACROSS, DOWN };

struct alignas(16) HeldTaps {
  int first[2][TILE_SIDE];
  int at[2][HELD_TAPS][TILE_SIDE];
};

/* The first warp walks the columns' taps, and the second the rows'. */
struct Walker {
  const CifItemAxis &axis;
  const int32_t *shape;
  CifTapWalk walk = {};

  /* Threads outside the view repeat its edge, and their results go unused. */
  DEVICE void start(HeldTaps &held, CifRect shown) {
    if (threadIdx.y > DOWN)
      return;
    int entry =
        threadIdx.y == ACROSS
            ? cif_clamp(blockIdx.x * TILE_SIDE + threadIdx.x - shown.x, 0, shown.width - 1)
            : cif_clamp(blockIdx.y * TILE_SIDE + threadIdx.x - shown.y, 0, shown.height - 1);
    walk = cif_walk_start(&axis, shape, entry);
    held.first[threadIdx.y][threadIdx.x] = walk.first;
    hold(held, 0);
  }

  DEVICE void hold(HeldTaps &held, int from) {
    if (from == 0)
      walk.next = walk.running = walk.given = 0;
#pragma unroll 2
    for (int k = 0, count = cif_min(HELD_TAPS, axis.count - from); k < count; k++)
      held.at[threadIdx.y][k][threadIdx.x] = cif_walk_next(&walk, &axis, shape);
  }

  /* For the whole block. `from` is 0, or where the last call for that axis ended. */
  DEVICE void replace(HeldTaps &held, Axis which, int from) {
    __syncthreads();
    if (threadIdx.y == which)
      hold(held, from);
    __syncthreads();
  }
};

/* Adds one tap across, of the pixels in column x and each of a thread's source rows. */
template <int BYTES, bool IS_PACKED>
DEVICE void add_tap(const Writer &writer, int tap, int x, int k, const int (&y)[ROWS_EACH],
                    int (&sums)[ROWS_EACH][3]) {
  CifRows pixels = writer.inputs[0].rows;
#pragma unroll
  for (int row = 0; row < ROWS_EACH; row++) {
    if constexpr (IS_PACKED) {
      uint32_t pixel = (reinterpret_cast<const uint32_t *>(pixels.data +
                                                           ptrdiff_t(y[row]) * int(pixels.stride)) +
                        x)[k];
#pragma unroll
      for (int i = 0; i < 3; i++)
        sums[row][i] = add_byte(sums[row][i], pixel, i, tap);
    } else {
#pragma unroll
      for (int i = 0; i < 3; i++)
        sums[row][i] +=
            tap * (writer.inputs[i].value<BYTES>(x + k, y[row]) >> (CIF_VALUE_BITS - 8 * BYTES));
    }
  }
}

DEVICE void set_all(int (&sums)[ROWS_EACH][3], int value) {
#pragma unroll
  for (int i = 0; i < ROWS_EACH * 3; i++)
    sums[i / 3][i % 3] = value;
}

/* Boxes are seldom shrunk by much, so each pixel does its own sums across. The roundings are those
 * of cif_separable_between() and cif_separable_result(), whose sums fit an int with such taps.
 * Unless N_ACROSS is 0, it is the count across, and all taps are held. */
template <int BYTES, bool IS_PACKED, int N_ACROSS>
DEVICE void sum_taps(const Writer &writer, Walker &walker, HeldTaps &held, int n_across, int n_down,
                     int (&samples)[ROWS_EACH][3]) {
  const CifLayout layout = {1, BYTES, 8 * BYTES};
  int across_shift = CIF_NARROW_TAP_BITS - cif_between_bits(layout),
      down_shift = CIF_NARROW_TAP_BITS + cif_between_bits(layout);
  int x = held.first[ACROSS][threadIdx.x], own = threadIdx.y * ROWS_EACH;
  set_all(samples, 1 << (down_shift - 1));
#pragma unroll 1
  for (int down = 0; down < n_down; down++) {
    if (N_ACROSS == 0 && down > 0 && down % HELD_TAPS == 0)
      walker.replace(held, DOWN, down);
    int y[ROWS_EACH], sums[ROWS_EACH][3];
    set_all(sums, 1 << (across_shift - 1));
#pragma unroll
    for (int row = 0; row < ROWS_EACH; row++)
      y[row] = held.first[DOWN][own + row] + down;
#pragma unroll
    for (int k = 0; k < N_ACROSS; k++)
      add_tap<BYTES, IS_PACKED>(writer, held.at[ACROSS][k][threadIdx.x], x, k, y, sums);
    for (int from = 0; N_ACROSS == 0 && from < n_across; from += HELD_TAPS) {
      if (n_across > HELD_TAPS)
        walker.replace(held, ACROSS, from);
#pragma unroll 2
      for (int k = 0; k < cif_min(HELD_TAPS, n_across - from); k++)
        add_tap<BYTES, IS_PACKED>(writer, held.at[ACROSS][k][threadIdx.x], x + from, k, y, sums);
    }
#pragma unroll
    for (int i = 0; i < ROWS_EACH * 3; i++)
      samples[i / 3][i % 3] += held.at[DOWN][unsigned(down) % HELD_TAPS][own + i / 3] *
                               (sums[i / 3][i % 3] >> across_shift);
  }
#pragma unroll
  for (int i = 0; i < ROWS_EACH * 3; i++)
    samples[i / 3][i % 3] =
        cif_clamp(samples[i / 3][i % 3] >> down_shift, 0, cif_sample_max(layout));
}

template <int BYTES, bool IS_PACKED>
DEVICE void filter_tile(const Items &items, const CifItem &item, int (&samples)[ROWS_EACH][3]) {
  __shared__ HeldTaps held;
  int n_across = item.x.count, n_down = item.y.count;
  Walker walker = {threadIdx.y == ACROSS ? item.x : item.y, items.shape};
  walker.start(held, item.shown);
  __syncthreads();
  await_previous_kernel();
  int known = IS_PACKED && n_down <= HELD_TAPS ? n_across : 0;
  if (known == 2)
    sum_taps<BYTES, IS_PACKED, 2>(items.writer, walker, held, n_across, n_down, samples);
  else if (known == 3)
    sum_taps<BYTES, IS_PACKED, 3>(items.writer, walker, held, n_across, n_down, samples);
  else if (known == 4)
    sum_taps<BYTES, IS_PACKED, 4>(items.writer, walker, held, n_across, n_down, samples);
  else
    sum_taps<BYTES, IS_PACKED, 0>(items.writer, walker, held, n_across, n_down, samples);
}

/* Input i of an items pass is channel i of the tensor. If they are packed, it is byte i too. */
template <int BYTES, bool IS_PACKED>
__global__ void __launch_bounds__(THREADS, IS_PACKED ? 4 : 2)
    items_kernel(const __grid_constant__ Items items) {
  const CifItem &item = items.at[blockIdx.z];
  CifRect shown = item.shown;
  int left = blockIdx.x * TILE_SIDE, top = blockIdx.y * TILE_SIDE, samples[ROWS_EACH][3] = {};
  const int32_t *numbers = items.writer.numbers<BYTES>();
  if (left < shown.x + shown.width && left + TILE_SIDE > shown.x && top < shown.y + shown.height &&
      top + TILE_SIDE > shown.y) {
    filter_tile<BYTES, IS_PACKED>(items, item, samples);
  } else {
    __syncthreads();
    await_previous_kernel();
  }
  items.writer.store<BYTES>(numbers, samples, shown, left + threadIdx.x,
                            top + threadIdx.y * ROWS_EACH);
}

} // namespace

cudaError_t cif_launch_tensor(const CifLaunch *launch) {
  Picture picture = {Writer(launch), launch->works->pass->tensor.shown};
  return start(launch->gpu, launch->stream,
               picture.writer.tensor.depth == 8 ? tensor_kernel<1> : tensor_kernel<2>,
               picture.writer.grid(1), dim3(TILE_SIDE, WARPS), picture);
}

cudaError_t cif_launch_items(const CifLaunch *launch) {
  Writer writer(launch);
  Items items = {writer, launch->items,
                 writer.tensor.numbers + cif_tensor_table_length(&writer.tensor)};
  CifLayout layout = writer.inputs[0].layout;
  auto kernel = layout.channels == 4 ? items_kernel<1, true>
                : layout.bytes == 1  ? items_kernel<1, false>
                                     : items_kernel<2, false>;
  return start(launch->gpu, launch->stream, kernel, writer.grid(launch->n_items),
               dim3(TILE_SIDE, WARPS), items);
}
