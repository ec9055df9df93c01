/* From the sheet of a mosaic to those of red, green and blue. The mosaic's has a group more on each
 * side, and two rows more above and below. A thread makes a group in each of two rows. */
#pragma once

#include "core/math/demosaic.h"
#include "cuda/kernels/convert/tile.cuh"

/* A group's one-byte samples in its even and in its odd columns, with a word more at each end. A
 * word has two, in its halves: their sums have room there. */
struct Columns {
  uint32_t at[2][6];

  Columns() = default;

  DEVICE Columns(const Words<6> &row) {
#pragma unroll
    for (int i = 0; i < 6; i++) {
      at[0][i] = row.at[i] & 0x00ff00ff;
      at[1][i] = __byte_perm(row.at[i], 0, 0x4341);
    }
  }

  DEVICE Columns operator+(const Columns &other) const {
    Columns sum;
#pragma unroll
    for (int i = 0; i < 12; i++)
      sum.at[i / 6][i % 6] = at[i / 6][i % 6] + other.at[i / 6][i % 6];
    return sum;
  }

  /* The samples that are `columns` from those of word i with this parity. */
  DEVICE uint32_t beside(int parity, int i, int columns) const {
    const uint32_t *words = at[(parity + columns) & 1] + i;
    int step = (parity + columns) >> 1;
    if (step == 0)
      return words[0];
    return step < 0 ? straddle(words[-1], words[0]) : straddle(words[0], words[1]);
  }

  DEVICE int around(int parity, int i, int columns) const {
    return int(beside(parity, i, -columns) + beside(parity, i, columns));
  }
};

/* cif_demosaic_result() of bytes, as the top of each half. */
static DEVICE uint32_t demosaiced(int sum) {
  constexpr uint32_t BIAS = 4096; /* keeps a negative lower half from borrowing from the upper */
  return __viaddmin_s16x2_relu(sum + (BIAS + 8) * 0x10001, (0x10000 - BIAS) * 0x10001,
                               0xfff * 0x10001)
         << 4;
}

/* Five rows have the one to make in their middle, whose samples of its own colour, red or blue, are
 * in columns of `parity`. */
static DEVICE void demosaic_bytes(const Words<6> *words, int parity, Chunk &own_colour,
                                  Chunk &greens, Chunk &opposite) {
  Columns middle = words[2], near = Columns(words[1]) + words[3],
          far = Columns(words[0]) + words[4];
#pragma unroll
  for (int i = 1; i <= 4; i++) {
    auto neighbours = [&](int parity) {
      return CifNeighbours{int(middle.at[parity][i]),   middle.around(parity, i, 1),
                           int(near.at[parity][i]),     near.around(parity, i, 1),
                           middle.around(parity, i, 2), int(far.at[parity][i])};
    };
    CifNeighbours own = neighbours(parity), green = neighbours(1 - parity);
    auto join = [&](uint32_t at_own, uint32_t at_green) {
      return __byte_perm(parity ? at_green : at_own, parity ? at_own : at_green, 0x7351);
    };
    own_colour.at[i - 1] = join(own.centre << 8, demosaiced(cif_demosaic_beside(green)));
    greens.at[i - 1] = join(demosaiced(cif_demosaic_green(own)), green.centre << 8);
    opposite.at[i - 1] =
        join(demosaiced(cif_demosaic_opposite(own)), demosaiced(cif_demosaic_above(green)));
  }
}

/* Adds a filter's sum for the two-byte sample in column x, as dot products of words: the middle
 * row's, and others made of a sample above and the one as far below. Its weights are what it makes
 * of single samples, which the compiler works out. */
template <int N, class Filter>
DEVICE int filtered(const Words<N> *rows, int x, int sum, Filter filter) {
  auto weight = [&](int column, int down) {
    auto is = [&](int a, int d) { return int(abs(column - x) == a && down == d); };
    return filter({is(0, 0), is(1, 0), is(0, 1), is(1, 1), is(2, 0), is(0, 2)}) & 255;
  };
  auto add = [&](uint32_t word, int weights) {
    if (weights)
      asm("dp2a.lo.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(weights));
  };
#pragma unroll
  for (int i = -1; i <= 1; i++) {
    int word = x / 2 + i, column = x + i;
    add(rows[2].at[word], weight(2 * word, 0) | weight(2 * word + 1, 0) << 8);
#pragma unroll
    for (int down = 1; down <= 2; down++)
      add(__byte_perm(rows[2 - down].at[column / 2], rows[2 + down].at[column / 2],
                      column % 2 ? 0x7632 : 0x5410),
          weight(column, down) * 0x101);
  }
  return sum;
}

/* The sums for the two colours that a sample lacks: the other one of its row, and the third. */
template <int N> DEVICE int2 demosaic_sums(const Words<N> *rows, int x, bool is_green, int start) {
  if (is_green)
    return {filtered(rows, x, start, [](CifNeighbours n) { return cif_demosaic_beside(n); }),
            filtered(rows, x, start, [](CifNeighbours n) { return cif_demosaic_above(n); })};
  return {filtered(rows, x, start, [](CifNeighbours n) { return cif_demosaic_green(n); }),
          filtered(rows, x, start, [](CifNeighbours n) { return cif_demosaic_opposite(n); })};
}

/* The same as demosaic_bytes() for two-byte values, which have the bits of `mask`. */
template <int N>
DEVICE void demosaic_values(const Words<N + 2> *rows, int parity, uint32_t mask,
                            Words<N> &own_colour, Words<N> &greens, Words<N> &opposite) {
  int half = 8 * (mask & -mask);
#pragma unroll
  for (int i = 0; i < N; i++) {
    int2 own = demosaic_sums(rows, 2 * i + 2 + parity, false, half);
    int2 green = demosaic_sums(rows, 2 * i + 3 - parity, true, half);
    auto join = [&](int at_own, int at_green) {
      return saturate_halves((parity ? at_green : at_own) >> 4, (parity ? at_own : at_green) >> 4) &
             mask;
    };
    uint32_t given = rows[2].at[i + 1], traded = join(own.x, green.x);
    own_colour.at[i] = __byte_perm(given, traded, parity ? 0x3254 : 0x7610);
    greens.at[i] = __byte_perm(given, traded, parity ? 0x7610 : 0x3254);
    opposite.at[i] = join(own.y, green.y);
  }
}

template <int BYTES, int N> DEVICE void apply_to_all(const Levels &levels, Words<N> (&colours)[3]) {
  if (levels.scale)
#pragma unroll
    for (Words<N> &colour : colours)
      levels.apply<BYTES>(colour);
}

template <int BYTES> DEVICE void demosaic(const Mosaic &mosaic, const Source &source) {
  int pitch = source.region.groups * CHUNK_BYTES, groups = mosaic.region.groups;
  with_constant(mosaic.starts_green, [&](auto starts_green) {
    mosaic.region.for_groups(mosaic.region.rows / 2, [&](int index, int group, int pair) {
      Words<6> rows[6];
#pragma unroll
      for (int i = 0; i < 6; i++) {
        int at = source.sheets[0] + (2 * pair + i) * pitch + (group + 1) * CHUNK_BYTES;
        Chunk own = shared_at<Chunk>(at);
        rows[i] = {{shared_at<uint32_t>(at - 4), own.at[0], own.at[1], own.at[2], own.at[3],
                    shared_at<uint32_t>(at + CHUNK_BYTES)}};
      }
#pragma unroll
      for (int row = 0; row < 2; row++) {
        Chunk colours[3];
        Chunk &own = colours[2 * row], &opposite = colours[2 - 2 * row];
        if (BYTES == 1)
          demosaic_bytes(rows + row, row ^ starts_green, own, colours[1], opposite);
        else
          demosaic_values(rows + row, row ^ starts_green, mosaic.mask, own, colours[1], opposite);
        apply_to_all<BYTES>(mosaic.levels, colours);
#pragma unroll
        for (int i = 0; i < 3; i++)
          shared_at<Chunk>(mosaic.sheets[i] + (index + (pair + row) * groups) * CHUNK_BYTES) =
              colours[i];
      }
    });
  });
}
