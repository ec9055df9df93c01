/* From the sheet of a mosaic to those of red, green and blue. The mosaic's has a group more on each
 * side, and two rows more above and below. A thread makes a group in each of two rows. */
#pragma once

#include "core/math/demosaic.h"
#include "cuda/kernels/convert/tile.cuh"

/* A group's samples in its even and in its odd columns, with a word more at each end. A word has
 * one, or two bytes in its halves: their sums have room there. */
template <int BYTES> struct Columns {
  uint32_t at[2][6];

  Columns() = default;

  DEVICE Columns(int offset, int spare_bits) {
    Chunk chunk = shared_at<Chunk>(offset);
#pragma unroll
    for (int i = 0; i < 6; i++) {
      uint32_t word = i > 0 && i < 5 ? chunk.at[i - 1] : shared_at<uint32_t>(offset + 4 * i - 4);
      at[0][i] = BYTES == 1 ? word & 0x00ff00ff : (word & 0xffff) >> spare_bits;
      at[1][i] = BYTES == 1 ? __byte_perm(word, 0, 0x4341) : word >> (16 + spare_bits);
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
    if (BYTES == 2 || step == 0)
      return words[step];
    return step < 0 ? straddle(words[-1], words[0]) : straddle(words[0], words[1]);
  }

  DEVICE int around(int parity, int i, int columns) const {
    return int(beside(parity, i, -columns) + beside(parity, i, columns));
  }
};

/* cif_demosaic_result(), as the top of each half. */
template <int BYTES> DEVICE uint32_t demosaiced(int sum, int depth) {
  constexpr uint32_t BIAS = 4096; /* keeps a negative lower half from borrowing from the upper */
  if (BYTES == 1)
    return __viaddmin_s16x2_relu(sum + (BIAS + 8) * 0x10001, (0x10000 - BIAS) * 0x10001,
                                 0xfff * 0x10001)
           << 4;
  return cif_demosaic_result(sum, (1 << depth) - 1) << (CIF_VALUE_BITS - depth);
}

/* `rows` has the row in its middle, whose red or blue samples are in columns of `parity`. */
template <int BYTES>
DEVICE void demosaic_row(const Mosaic &mosaic, const Columns<BYTES> *rows, int parity,
                         Chunk (&colours)[3]) {
  Columns<BYTES> near = rows[1] + rows[3], far = rows[0] + rows[4];
#pragma unroll
  for (int i = 1; i <= 4; i++) {
    auto neighbours = [&](int parity) {
      return CifNeighbours{int(rows[2].at[parity][i]),   rows[2].around(parity, i, 1),
                           int(near.at[parity][i]),      near.around(parity, i, 1),
                           rows[2].around(parity, i, 2), int(far.at[parity][i])};
    };
    CifNeighbours own = neighbours(parity), green = neighbours(1 - parity);
    auto made = [&](int sum) { return demosaiced<BYTES>(sum, mosaic.depth); };
    auto given = [&](int samples) {
      return samples << (CIF_VALUE_BITS - (BYTES == 1 ? 8 : mosaic.depth));
    };
    auto join = [&](uint32_t at_own, uint32_t at_green) {
      return __byte_perm(parity ? at_green : at_own, parity ? at_own : at_green,
                         BYTES == 1 ? 0x7351 : 0x5410);
    };
    colours[0].at[i - 1] = join(given(own.centre), made(cif_demosaic_beside(green)));
    colours[1].at[i - 1] = join(made(cif_demosaic_green(own)), given(green.centre));
    colours[2].at[i - 1] = join(made(cif_demosaic_opposite(own)), made(cif_demosaic_above(green)));
  }
  if (mosaic.levels.scale)
#pragma unroll
    for (Chunk &colour : colours)
      mosaic.levels.apply<BYTES>(colour);
}

template <int BYTES> DEVICE void demosaic(const Mosaic &mosaic, const Source &source) {
  int pitch = source.region.groups * CHUNK_BYTES, groups = mosaic.region.groups;
  with_constant(mosaic.starts_green, [&](auto starts_green) {
    mosaic.region.for_groups(mosaic.region.rows / 2, [&](int index, int group, int pair) {
      Columns<BYTES> rows[6];
#pragma unroll
      for (int i = 0; i < 6; i++)
        rows[i] = {source.sheets[0] + (2 * pair + i) * pitch + (group + 1) * CHUNK_BYTES,
                   CIF_VALUE_BITS - mosaic.depth};
#pragma unroll
      for (int row = 0; row < 2; row++) {
        Chunk colours[3];
        demosaic_row(mosaic, rows + row, row ^ starts_green, colours);
#pragma unroll
        for (int i = 0; i < 3; i++)
          shared_at<Chunk>(mosaic.sheets[row ? 2 - i : i] +
                           (index + (pair + row) * groups) * CHUNK_BYTES) = colours[i];
      }
    });
  });
}
