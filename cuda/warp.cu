/* Free rotation. A block copies the source box behind its tile to shared memory, with fill around
 * the picture, so that sampling needs no bounds checks. */
#include "cuda/planes.cuh"

#include <math.h>

namespace {

constexpr int THREADS = 256;

/* Any device gives a block this much shared memory without being asked. */
constexpr int MAX_BOX_BYTES = 48 * 1024;

/* Pixels a side that an interpolation reads, and how many of them lie before the position. */
constexpr __host__ __device__ int taps_of(CifInterpolation interpolation) {
  return 1 << interpolation;
}
constexpr __host__ __device__ int taps_before(int taps) {
  return taps == 4;
}

/* The fewest pixels that make whole words; a thread makes that many in a row. */
constexpr __host__ __device__ int group_pixels(int pixel_bytes) {
  return pixel_bytes == 3 ? 4 : 4 / pixel_bytes;
}

#ifndef WARP_W4
#define WARP_W4 32
#endif
#ifndef WARP_H1
#define WARP_H1 64
#endif
#ifndef WARP_H4
#define WARP_H4 64
#endif
constexpr __host__ __device__ int tile_width(int pixel_bytes) {
  return pixel_bytes == 4 ? WARP_W4 : 64;
}

struct Warp {
  Picture picture;
  Target target;
  Fill beyond; /* the fill as values, like the staged picture */
  CifLayout layout;
  CifWarpAxis x, y; /* from the target's corner */
  int tile_rows;
  int box_chunks, box_rows; /* enough for any tile */
  int pitch;                /* of the box, in bytes */
};

/* Where a tile's taps begin along one axis of the source, in pixels. */
DEVICE int box_start(CifWarpAxis axis, int column, int columns, int row, int rows, int taps) {
  int64_t lowest = cif_warp_column_part(axis, axis.per_column < 0 ? column + columns - 1 : column) +
                   cif_warp_row_part(axis, axis.per_row < 0 ? row + rows - 1 : row);
  return int(lowest >> CIF_POSITION_BITS) - taps_before(taps);
}

template <int BYTES> DEVICE void stage_box(const Warp &warp, uint8_t *box, int left_byte, int top) {
  constexpr int LANES = 8, STEP = THREADS / LANES, LOADS = 3;
  for (int index = threadIdx.x % LANES; index < warp.box_chunks; index += LANES)
    for (int row = threadIdx.x / LANES; row < warp.box_rows; row += LOADS * STEP) {
      int x = left_byte + index * CHUNK_BYTES;
      Chunk chunks[LOADS];
#pragma unroll
      for (int i = 0; i < LOADS; i++)
        if (row + i * STEP < warp.box_rows)
          chunks[i] = warp.picture.load_aligned(x, top + row + i * STEP);
#pragma unroll
      for (int i = 0; i < LOADS; i++)
        if (row + i * STEP < warp.box_rows) {
          warp.picture.negation.decode<BYTES>(chunks[i], warp.picture.coding);
          warp.beyond.outside(chunks[i], x, warp.picture.length(top + row + i * STEP));
          reinterpret_cast<Chunk *>(box + (row + i * STEP) * warp.pitch)[index] = chunks[i];
        }
    }
}

/* sum + a.low x bytes[2 HALF] + a.high x bytes[2 HALF + 1], with signed 16-bit weights in a. */
DEVICE int dot_pair(uint32_t weights, uint32_t bytes, bool high_half, int sum) {
  if (high_half)
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  else
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  return sum;
}

/* Adds TAPS neighbouring 8-bit pixels of the box, weighted, to each channel's sum. */
template <int CHANNELS, int TAPS>
DEVICE void weigh_row(const uint8_t *box, int at, const int (&weights)[TAPS],
                      int (&sums)[CHANNELS]) {
  constexpr int count = (CHANNELS * TAPS + 3) / 4, pairs = CHANNELS * TAPS / 2;
  if constexpr (CHANNELS * TAPS == 2) {
    sums[0] += weights[0] * box[at] + weights[1] * box[at + 1];
    return;
  }
  const uint32_t *aligned =
      reinterpret_cast<const uint32_t *>(box + (CHANNELS == 4 ? at : at & ~3));
  Words<count> row;
#pragma unroll
  for (int i = 0; i < count; i++)
    row.at[i] = CHANNELS == 4 ? aligned[i] : __funnelshift_r(aligned[i], aligned[i + 1], 8 * at);
#pragma unroll
  for (int pair = 0; pair < pairs; pair++) {
    int tap = pair / CHANNELS * 2;
    uint32_t bytes = row.shuffled(pair / 2, [](int byte) {
      int of = cif_min(byte / 2, pairs - 1);
      return (of / CHANNELS * 2 + byte % 2) * CHANNELS + of % CHANNELS;
    });
    sums[pair % CHANNELS] = dot_pair(__byte_perm(weights[tap], weights[tap + 1], 0x5410), bytes,
                                     pair % 2, sums[pair % CHANNELS]);
  }
}

/* A pixel's values, before clamping. value(column, row, channel) reads the taps. */
template <int TAPS, class Value>
DEVICE int interpolate(CifLayout layout, int fraction_x, int fraction_y, Value value) {
  if (TAPS == 1)
    return value(0, 0);
  if (TAPS == 2) {
    CifLinearWeights weights = cif_linear_weights(fraction_x, fraction_y);
    return cif_round_shift(weights.top_left * value(0, 0) + weights.top_right * value(1, 0) +
                               weights.bottom_left * value(0, 1) +
                               weights.bottom_right * value(1, 1),
                           CIF_LINEAR_BITS);
  }
  int bits = cif_cubic_bits(layout);
  CifCubicWeights across = cif_cubic_weights(fraction_x, bits);
  CifCubicWeights down = cif_cubic_weights(fraction_y, bits);
  int64_t sum = 0;
#pragma unroll
  for (int row = 0; row < 4; row++) {
    int64_t row_sum = 0;
#pragma unroll
    for (int column = 0; column < 4; column++)
      row_sum += int64_t(across.at[column]) * value(column, row);
    sum += int64_t(down.at[row]) * cif_filter_between(layout, bits, row_sum);
  }
  return cif_filter_result(layout, bits, sum);
}

/* interpolate() for all channels of an 8-bit pixel, two taps an instruction, without the clamp. */
template <int CHANNELS, int TAPS>
DEVICE void interpolate_bytes(const uint8_t *box, int at, int pitch, int fraction_x, int fraction_y,
                              int (&sums)[CHANNELS]) {
  constexpr int between_shift = 8, bits = TAPS == 2 ? CIF_LINEAR_BITS : 2 * 14 - between_shift;
  for (int &sum : sums)
    sum = 1 << (bits - 1);
  if constexpr (TAPS == 2) {
    CifLinearWeights weights = cif_linear_weights(fraction_x, fraction_y);
    weigh_row(box, at, {weights.top_left, weights.top_right}, sums);
    weigh_row(box + pitch, at, {weights.bottom_left, weights.bottom_right}, sums);
  } else {
    CifCubicWeights across = cif_cubic_weights(fraction_x, 14);
    CifCubicWeights down = cif_cubic_weights(fraction_y, 14);
#pragma unroll
    for (int row = 0; row < 4; row++) {
      int between[CHANNELS];
      for (int &sum : between)
        sum = 1 << (between_shift - 1);
      weigh_row(box + row * pitch, at, across.at, between);
#pragma unroll
      for (int channel = 0; channel < CHANNELS; channel++)
        sums[channel] += down.at[row] * (between[channel] >> between_shift);
    }
  }
  for (int &sum : sums)
    sum >>= bits;
}

/* The pixel whose first tap is at a position within the box. */
template <int BYTES, int CHANNELS, int TAPS>
DEVICE void sample_box(const Warp &warp, const uint8_t *box, int skew, uint32_t x, uint32_t y,
                       int (&values)[CHANNELS]) {
  int at =
      (y >> CIF_POSITION_BITS) * warp.pitch + (x >> CIF_POSITION_BITS) * BYTES * CHANNELS + skew;
  int fraction_x = x % CIF_POSITION_ONE, fraction_y = y % CIF_POSITION_ONE;
  if constexpr (BYTES == 1 && TAPS > 1) {
    interpolate_bytes<CHANNELS, TAPS>(box, at, warp.pitch, fraction_x, fraction_y, values);
  } else {
#pragma unroll
    for (int channel = 0; channel < CHANNELS; channel++)
      values[channel] = interpolate<TAPS>(warp.layout, fraction_x, fraction_y, [&](int i, int j) {
        const uint8_t *sample = box + at + j * warp.pitch + (i * CHANNELS + channel) * BYTES;
        return BYTES == 1 ? *sample : *reinterpret_cast<const uint16_t *>(sample);
      });
  }
}

template <int BYTES, int CHANNELS, int TAPS>
DEVICE void warp_tile(const Warp &warp, uint8_t *box, int block_row) {
  constexpr int PIXEL = BYTES * CHANNELS, GROUP = group_pixels(PIXEL), WIDTH = tile_width(PIXEL);
  /* A warp makes a patch 8 groups wide and 4 rows high, whose taps spread well over the banks. */
  constexpr int PATCHES = WIDTH / GROUP / 8, ROW_STEP = THREADS / 8 / PATCHES;
  const Target &target = warp.target;
  int tile_x = blockIdx.x * WIDTH, tile_y = block_row * warp.tile_rows;
  if (tile_x * PIXEL >= target.bytes)
    return;
  int window_x = target.window.x / PIXEL;
  int left = box_start(warp.x, tile_x - window_x, WIDTH, tile_y, warp.tile_rows, TAPS);
  int top = box_start(warp.y, tile_x - window_x, WIDTH, tile_y, warp.tile_rows, TAPS);
  int skew = (warp.picture.left + left * PIXEL) & (CHUNK_BYTES - 1);
  int left_byte = left * PIXEL - skew;
  int x = tile_x + (threadIdx.x / 32 % PATCHES * 8 + threadIdx.x % 8) * GROUP;
  int y = tile_y + threadIdx.x / 32 / PATCHES * 4 + threadIdx.x % 32 / 8;
  Words<GROUP *PIXEL / 4> words = {};

  await_previous_kernel();
  if (left_byte >= warp.picture.bytes || left_byte + warp.box_chunks * CHUNK_BYTES <= 0 ||
      top >= warp.picture.rows || top + warp.box_rows <= 0) {
    target.fill.outside(words, x * PIXEL, 0);
    for (; y < tile_y + warp.tile_rows; y += ROW_STEP)
      target.store(words, x * PIXEL, y);
    return;
  }
  stage_box<BYTES>(warp, box, left_byte, top);

  /* Positions within the box fit 32 bits, so the parts may wrap around. */
  auto column_part = [&](CifWarpAxis axis, int i, int box_start) {
    return uint32_t(cif_warp_column_part(axis, x + i - window_x)) +
           (TAPS == 1 ? CIF_POSITION_ONE / 2 : 0) -
           (uint32_t(box_start + taps_before(TAPS)) << CIF_POSITION_BITS);
  };
  uint32_t column_x[GROUP], column_y[GROUP];
#pragma unroll
  for (int i = 0; i < GROUP; i++)
    column_x[i] = column_part(warp.x, i, left), column_y[i] = column_part(warp.y, i, top);
  bool is_inside = target.shows(tile_x * PIXEL, tile_y, WIDTH * PIXEL, warp.tile_rows);
  __syncthreads();

  for (; y < tile_y + warp.tile_rows; y += ROW_STEP) {
    uint32_t row_x = cif_warp_row_part(warp.x, y), row_y = cif_warp_row_part(warp.y, y);
    int values[GROUP][CHANNELS];
#pragma unroll
    for (int i = 0; i < GROUP; i++)
      sample_box<BYTES, CHANNELS, TAPS>(warp, box, skew, column_x[i] + row_x, column_y[i] + row_y,
                                        values[i]);
#pragma unroll
    for (int i = 0; i < GROUP * PIXEL / 4; i++) {
      auto value = [&](int k) {
        return values[(4 / BYTES * i + k) / CHANNELS][(4 / BYTES * i + k) % CHANNELS];
      };
      if constexpr (BYTES == 1)
        words.at[i] = saturate_bytes(value(0), value(1), value(2), value(3));
      else
        words.at[i] = warp.picture.coding.encode(value(0) | value(1) << 16);
    }
    if (is_inside)
      target.store_inside(words, x * PIXEL, y);
    else
      target.store(words, x * PIXEL, y);
  }
}

/* CHANNELS is that of the first plane; a plane after a one-channel plane may have two. */
template <int BYTES, int CHANNELS, int TAPS>
__global__
__launch_bounds__(THREADS) void warp_kernel(const __grid_constant__ Planes<Warp> planes) {
  extern __shared__ Chunk box[];
  int block_row = blockIdx.y;
  const Warp &warp = planes.find(block_row);
  if (CHANNELS == 1 && warp.layout.channels == 2)
    warp_tile<BYTES, 2, TAPS>(warp, reinterpret_cast<uint8_t *>(box), block_row);
  else
    warp_tile<BYTES, CHANNELS, TAPS>(warp, reinterpret_cast<uint8_t *>(box), block_row);
}

/* For pixels so far from square that a tile's box would not fit: a thread for each target pixel. */
struct GeneralWarp {
  CifPass pass;
  CifRows source, target;
};

constexpr int GENERAL_SIDE = 16;

template <int TAPS>
__global__ void general_warp_kernel(const __grid_constant__ Planes<GeneralWarp> planes) {
  int block_row = blockIdx.y;
  const GeneralWarp &warp = planes.find(block_row);
  const CifPass &pass = warp.pass;
  CifLayout layout = pass.layout;
  int x = blockIdx.x * GENERAL_SIDE + threadIdx.x, y = block_row * GENERAL_SIDE + threadIdx.y;
  int column = x - pass.window.x, row = y - pass.window.y;
  auto position = [&](CifWarpAxis axis) {
    return cif_warp_column_part(axis, column) + cif_warp_row_part(axis, row) +
           (TAPS == 1 ? CIF_POSITION_ONE / 2 : 0);
  };
  int64_t from_x = position(pass.warp.x), from_y = position(pass.warp.y);
  await_previous_kernel();
  if (x >= pass.target.width || y >= pass.target.height)
    return;
  for (int channel = 0; channel < layout.channels; channel++) {
    auto tap = [&](int i, int j) {
      i += int(from_x >> CIF_POSITION_BITS) - taps_before(TAPS);
      j += int(from_y >> CIF_POSITION_BITS) - taps_before(TAPS);
      if (unsigned(i) >= unsigned(pass.picture.width) ||
          unsigned(j) >= unsigned(pass.picture.height))
        return pass.fill[channel];
      const uint8_t *sample = warp.source.data + (pass.picture.y + j) * warp.source.stride +
                              ((pass.picture.x + i) * layout.channels + channel) * layout.bytes;
      return cif_negate(layout, pass.pivot[channel], cif_sample_load(layout, sample));
    };
    int value = pass.fill[channel];
    if (unsigned(column) < unsigned(pass.window.width) &&
        unsigned(row) < unsigned(pass.window.height))
      value = interpolate<TAPS>(layout, from_x & (CIF_POSITION_ONE - 1),
                                from_y & (CIF_POSITION_ONE - 1), tap);
    cif_sample_store(layout,
                     warp.target.data + y * warp.target.stride +
                         (x * layout.channels + channel) * layout.bytes,
                     value);
  }
}

template <int TAPS> cudaError_t launch_general(const CifLaunch *launch) {
  Planes<GeneralWarp> planes;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++)
    planes.add({*work->pass, work->source, work->target},
               cif_divide_up(work->pass->target.width, GENERAL_SIDE),
               cif_divide_up(work->pass->target.height, GENERAL_SIDE));
  return start(launch, general_warp_kernel<TAPS>, dim3(GENERAL_SIDE, GENERAL_SIDE), planes);
}

/* The most source pixels that a tile's taps cover along one axis. */
int box_span(CifWarpAxis axis, int columns, int rows, int taps) {
  int64_t reach = llabs(axis.per_column) * (columns - 1) + llabs(axis.per_row) * (rows - 1);
  int rounding = 1 << 18; /* of the two parts of a position */
  return int((reach + rounding) >> 32) + 1 + cif_max(taps, 2);
}

Warp describe(const CifWork &work, int taps) {
  const CifPass &pass = *work.pass;
  int pixel_bytes = cif_pixel_bytes(pass.layout), width = tile_width(pixel_bytes);
  CifLayout as_values = {pass.layout.channels, pass.layout.bytes, pass.layout.depth, 0, false};
  Warp warp = {Picture(work), Target(work), Fill(as_values, pass.fill),
               pass.layout,   pass.warp.x,  pass.warp.y};
  warp.x.origin -= pass.window.y * warp.x.per_row;
  warp.y.origin -= pass.window.y * warp.y.per_row;
  warp.tile_rows = pixel_bytes == 4 ? WARP_H4 : WARP_H1;
  int span = box_span(warp.x, width, warp.tile_rows, taps) * pixel_bytes;
  warp.box_chunks = cif_divide_up(span + CHUNK_BYTES - 1, CHUNK_BYTES);
  warp.box_rows = box_span(warp.y, width, warp.tile_rows, taps);
  warp.pitch = (warp.box_chunks | 1) * CHUNK_BYTES; /* odd, so that columns spread over the banks */
  return warp;
}

template <int TAPS> cudaError_t launch_warp(const CifLaunch *launch) {
  Planes<Warp> planes;
  size_t box_bytes = 0;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
    Warp warp = describe(*work, TAPS);
    size_t bytes = size_t(warp.pitch) * warp.box_rows + 2 * 4; /* weigh_row() reads whole words */
    box_bytes = bytes > box_bytes ? bytes : box_bytes;
    planes.add(warp,
               cif_divide_up(work->pass->target.width, tile_width(cif_pixel_bytes(warp.layout))),
               cif_divide_up(warp.target.rows, warp.tile_rows));
  }
  if (box_bytes > MAX_BOX_BYTES || launch->gpu->general_only)
    return launch_general<TAPS>(launch);
  CifLayout layout = planes.at[0].layout;
  auto kernel = layout.bytes == 2      ? warp_kernel<2, 1, TAPS>
                : layout.channels == 4 ? warp_kernel<1, 4, TAPS>
                : layout.channels == 3 ? warp_kernel<1, 3, TAPS>
                                       : warp_kernel<1, 1, TAPS>;
  return start(launch, kernel, THREADS, planes, box_bytes);
}

} // namespace

cudaError_t cif_launch_warp(const CifLaunch *launch) {
  int taps = taps_of(launch->works[0].pass->warp.interpolation);
  return taps == 1   ? launch_warp<1>(launch)
         : taps == 2 ? launch_warp<2>(launch)
                     : launch_warp<4>(launch);
}
