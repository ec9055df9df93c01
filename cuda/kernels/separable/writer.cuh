/* Stores a warp's tiles, one tile down after another. */
#pragma once

#include "cuda/kernels/separable/products.cuh"

template <int BYTES, CifMmaGrouping GROUPING> class Writer {
public:
  using Plain = Finished<BYTES>[TILES<GROUPING>];
  using Sums = AlphaSums[TILES<GROUPING>];

private:
  static constexpr int WORDS = TILES<GROUPING> * BYTES;
  using Row = Words<WORDS>;
  const MmaPass &separable;
  int x;
  int row; /* this thread's first of two, in the order of the walk, from `window_top` */
  uint8_t *to;
  unsigned plain_rows; /* both need no fill while `row` is below this */

  DEVICE int target_row(int half) const {
    int walked = separable.window_top + row + 8 * half;
    return separable.flip_y ? separable.target.rows - 1 - walked : walked;
  }

  DEVICE bool is_wanted(int half) const {
    int walked = separable.window_top + row + 8 * half;
    return x < separable.target.bytes && walked >= separable.first_row &&
           walked < separable.target.rows;
  }

  DEVICE Row *place(int half) const {
    return reinterpret_cast<Row *>(to + half * separable.half_tile_stride);
  }

  /* Inlined, this would keep its masks in registers all through the caller's loop. */
  static __device__ __noinline__ void store_at_edge(const Target &target, Row row, int x, int y) {
    target.store(row, x, y);
  }

  static DEVICE int first_column() {
    return GROUPING == CIF_MMA_PAIR ? lane() % 2 * TILE + lane() / 2 % 2 * 8
                                    : lane() % 4 * 4 * TILES<GROUPING>;
  }

  /* In a pair, neighbouring threads trade one tile's samples for the other's, to store sectors. A
   * second trade undoes the first. */
  static DEVICE Row trade(Row words) {
    if constexpr (GROUPING == CIF_MMA_PAIR) {
      bool odd = lane() % 2;
#pragma unroll
      for (int i = 0; i < BYTES; i++) {
        uint32_t &left = words.at[i], &right = words.at[BYTES + i];
        uint32_t traded = __shfl_xor_sync(~0u, odd ? left : right, 1);
        left = odd ? traded : left;
        right = odd ? right : traded;
      }
    }
    return words;
  }

  /* Before any trade. */
  static DEVICE Row join(const Plain &tiles, int half) {
    Row words;
#pragma unroll
    for (int i = 0; i < WORDS; i++)
      words.at[i] = tiles[i / BYTES].rows[half].at[i % BYTES];
    if constexpr (GROUPING == CIF_MMA_TWINS)
      return {{words.gather(0, 4, 1, 5), words.gather(2, 6, 3, 7)}};
    else
      return words;
  }

  DEVICE Row weigh(const Sums &tiles, int half, Row pixels) const {
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
      auto sum = [&](int channel) {
        return GROUPING == CIF_MMA_TWINS ? tiles[channel % 2].rows[half][2 * i + channel / 2]
                                         : tiles[i].rows[half][channel];
      };
      pixels.at[i] = separable.alpha.weigh(pixels.at[i], {sum(0), sum(1), sum(2), sum(3)});
    }
    return pixels;
  }

  DEVICE void store(Row upper, Row lower) {
    Row halves[] = {trade(upper), trade(lower)};
    if (unsigned(row) < plain_rows) {
      *place(0) = halves[0];
      *place(1) = halves[1];
    } else {
#pragma unroll
      for (int half = 0; half < 2; half++)
        if (is_wanted(half))
          store_at_edge(separable.target, halves[half], x, target_row(half));
    }
    row += TILE;
    to += 2 * separable.half_tile_stride;
  }

public:
  DEVICE Writer(const MmaPass &separable, int first_across, int first_down)
      : separable(separable), x((first_across * TILE + first_column()) * BYTES),
        row(first_down * TILE + lane() / 4 - separable.window_top) {
    const Target &target = separable.target;
    to = target.data + ptrdiff_t(target_row(0)) * target.stride + x;
    plain_rows = target.is_plain(x, target.window.y, sizeof(Row), 1)
                     ? max(separable.window_end - separable.window_top - 8, 0)
                     : 0;
  }

  DEVICE void write(const Plain &tiles) {
    store(join(tiles, 0), join(tiles, 1));
  }

  DEVICE void write(const Plain &tiles, const Sums &sums) {
    store(weigh(sums, 0, join(tiles, 0)), weigh(sums, 1, join(tiles, 1)));
  }

  /* Weighs the plain pixels that the target already has. */
  DEVICE void correct(const Sums &sums) {
    Row plain[2] = {};
#pragma unroll
    for (int half = 0; half < 2; half++)
      if (is_wanted(half))
        plain[half] = *place(half);
    store(weigh(sums, 0, trade(plain[0])), weigh(sums, 1, trade(plain[1])));
  }
};
