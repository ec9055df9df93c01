/* For kernels whose threads walk down a few pairs of a mosaic's pixels, with six of its rows in
 * their registers. Tiles would demosaic many rows twice, and hold all three colours in shared
 * memory. */
#pragma once

#include "cuda/kernels/convert/demosaic.cuh"
#include "cuda/kernels/convert/walk.cuh"

constexpr int LEAST_MOSAIC_SIDE = 16;

/* Levels cost nothing here. Samples are negated before the demosaic, whose clamp also cuts them to
 * a sensor's range, and matrices take over the rest: a colour c has the value `unit` c + `lift`. */
struct MosaicRows {
  Rows rows;         /* the whole plane */
  int2 size, corner; /* of the plane, and of the flipped picture in that */
  int down;          /* from one of the picture's rows to the next */
  bool is_bytes;
  uint32_t order, mask, invert; /* from what is loaded to a word of two samples */
  int own_start, sum_start, top;
  uint32_t unit, lift;
  bool starts_green, starts_blue; /* a step's first row */

  /* The matrix for colours times `factor`, with that of a step's first row first. */
  CifMatrix matrix_for(CifMatrix matrix, uint32_t factor) const {
    for (int row = 0; row < 3; row++) {
      int32_t *weights = matrix.weights[row];
      std::swap(weights[0], weights[starts_blue ? 2 : 0]);
      matrix.offsets[row] += lift * (weights[0] + weights[1] + weights[2]);
      for (int i = 0; i < 3; i++)
        weights[i] *= factor;
    }
    return matrix;
  }
};

static bool find_mosaic(const CifWork &work, MosaicRows &mosaic) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  CifLayout layout = pass.source.layout;
  CifRect picture = pass.picture;
  if (!plan.is_mosaic || plan.light || pass.orientation.flip_x || picture.x % 2 != 0 ||
      cif_min(pass.source.width, pass.source.height) < LEAST_MOSAIC_SIDE ||
      picture.width != plan.mixes[0].width || picture.height != pass.target.height)
    return false;
  mosaic.rows = work.source;
  mosaic.size = {pass.source.width, pass.source.height};
  mosaic.down = pass.orientation.flip_y ? -1 : 1;
  mosaic.corner = {picture.x, picture.y + (pass.orientation.flip_y ? picture.height - 1 : 0)};
  mosaic.starts_blue = ((mosaic.corner.y + 1) ^ plan.red_y) & 1;
  mosaic.starts_green = mosaic.starts_blue != bool(plan.red_x & 1);

  int max = cif_sample_max(layout), spare_bits = CIF_VALUE_BITS - layout.depth;
  CifLevels levels = plan.components[0].levels;
  if (!levels.apply)
    levels = {false, 0, 0, CIF_VALUE_MAX, 1, 0};
  int cut = levels.cut >> spare_bits;
  mosaic.is_bytes = layout.bytes == 1;
  mosaic.order = mosaic.is_bytes ? 0x4140 : layout.big_endian ? 0x2301 : 0x3210;
  mosaic.mask = max * 0x10001u;
  mosaic.invert = levels.invert ? ~0u : 0;
  mosaic.own_start = -cut;
  /* Halves of negated samples round down. */
  mosaic.sum_start = (levels.invert ? 7 : 8) - 16 * cut;
  mosaic.top = cif_min(levels.top >> spare_bits, max - cut);
  mosaic.unit = levels.scale << spare_bits;
  mosaic.lift = levels.lift;
  return true;
}

template <int PAIRS, bool STARTS_GREEN> class MosaicColumn {
  using Row = Words<PAIRS + 2>;
  const MosaicRows &mosaic;
  int left; /* the column of the plane at which a row starts */
  bool is_inner;

  /* cif_mirrored() once is enough for a plane of LEAST_MOSAIC_SIDE. */
  DEVICE const uint8_t *source_row(int y) const {
    y = mosaic.corner.y + mosaic.down * y;
    return &at_byte<uint8_t>(mosaic.rows, 0, min(abs(y), 2 * (mosaic.size.y - 1) - y));
  }

  /* Two rows from y on, as far as they lie within the plane. */
  DEVICE void load(int y, Row *rows) const {
    with_constant(mosaic.is_bytes, [&](auto is_bytes) {
      using Pair = std::conditional_t<is_bytes, uint16_t, uint32_t>;
#pragma unroll
      for (int row = 0; row < 2; row++) {
        const Pair *from = reinterpret_cast<const Pair *>(source_row(y + row)) + (left >> 1);
#pragma unroll
        for (int i = 0; i < PAIRS + 2; i++)
          if (unsigned(left + 2 * i) < unsigned(mosaic.size.x))
            rows[row].at[i] = from[i];
      }
    });
  }

  /* Makes them into samples, and mirrors the two just beyond each side. */
  DEVICE void decode(Row *rows) const {
#pragma unroll
    for (int row = 0; row < 2; row++)
      for (uint32_t &word : rows[row].at)
        word = (select_bytes(word, 0, mosaic.order) ^ mosaic.invert) & mosaic.mask;
    if (is_inner)
      return;
#pragma unroll
    for (int row = 0; row < 2; row++) {
      uint32_t *words = rows[row].at;
      if (left < 0)
        words[0] = __byte_perm(words[2], words[1], 0x7610);
#pragma unroll
      for (int i = 1; i < PAIRS + 2; i++) {
        int beyond = left + 2 * i - mosaic.size.x;
        if (beyond == -1)
          words[i] = __byte_perm(words[i], words[i - 1], 0x7610);
        else if (i > 1 && beyond == 0)
          words[i] = __byte_perm(words[i - 1], words[i - 2], 0x7610);
        else if (i > 1 && beyond == 1)
          words[i] = words[i - 2];
      }
    }
  }

  /* `rows` have a step's first or second row in their middle. */
  DEVICE void demosaic(const Row *rows, int row, int (&colours)[2 * PAIRS][3]) const {
#pragma unroll
    for (int i = 0; i < 2 * PAIRS; i++) {
      int x = i + CIF_DEMOSAIC_REACH;
      bool is_green = (i ^ row ^ STARTS_GREEN) & 1;
      int2 sums = demosaic_sums(rows, x, is_green, mosaic.sum_start);
      int given = __dp2a_lo(rows[2].at[x / 2], 1u << x % 2 * 8, uint32_t(mosaic.own_start));
      colours[i][2 * row] = is_green ? sums.x >> 4 : given;
      colours[i][1] = is_green ? given : sums.x >> 4;
      colours[i][2 - 2 * row] = sums.y >> 4;
      for (int &colour : colours[i])
        colour = __vimin_s32_relu(colour, mosaic.top);
    }
  }

public:
  DEVICE MosaicColumn(const MosaicRows &mosaic, int x)
      : mosaic(mosaic), left(mosaic.corner.x + x - CIF_DEMOSAIC_REACH),
        is_inner(left >= 0 && left + 2 * (PAIRS + 2) <= mosaic.size.x) {}

  /* Calls take(colours, step, row) for both rows of each step. Rows are loaded a step before they
   * are needed. */
  template <class Take> DEVICE void walk(int first, int end, Take take) const {
    Row rows[8] = {};
    if (unsigned(left + 2) < unsigned(mosaic.size.x))
#pragma unroll 1
      for (int y = 2 * first - 3; y < 2 * first + 3; y++)
        prefetch_to_l2(source_row(y) + (left + 2) * (2 - mosaic.is_bytes));
    await_previous_kernel();
#pragma unroll
    for (int i = 2; i < 8; i += 2)
      load(2 * first - 5 + i, rows + i);
    decode(rows + 2);
    decode(rows + 4);
#pragma unroll 1
    for (int step = first; step < end; step++) {
#pragma unroll
      for (int i = 0; i < 6; i++)
        rows[i] = rows[i + 2];
      decode(rows + 4);
      if (step + 1 < end)
        load(2 * step + 3, rows + 6);
#pragma unroll
      for (int row = 0; row < 2; row++) {
        int colours[2 * PAIRS][3];
        demosaic(rows + row, row, colours);
        take(colours, step, row);
      }
    }
  }
};
