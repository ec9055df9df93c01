/* A tile's products on the tensor cores, rounded as in sample.h; see tiles.h. The product across
 * leaves its results in just the threads that the product down wants them from. */
#pragma once

#include "cuda/kernels/common/alpha.cuh"
#include "cuda/kernels/common/planes.cuh"

#include <type_traits>

/* What both tensor-core filters know of a pass. */
struct MmaPass {
  Picture picture;
  Target target;
  CifMmaTiling tiling;
  const uint8_t *tables, *fragments;
  int across_shift, down_shift; /* bits that each product's rounding drops */
  bool flip_y;
  Alpha alpha;

  /* In the order of the walk. Rows before the first may be on their way to the host. */
  int first_row, window_top, window_end;
  ptrdiff_t half_tile_stride; /* of the target, in the order of the walk */

  MmaPass() = default;
  MmaPass(const CifWork &work, const CifLaunch &launch)
      : picture(work), target(work), tiling(work.tiling), tables(launch.tables),
        fragments(launch.fragments),
        across_shift(cif_mma_tap_bits(tiling.variant.digits, work.pass->separable.across) -
                     cif_between_bits(work.pass->target.layout)),
        down_shift(cif_mma_tap_bits(tiling.variant.digits, work.pass->separable.down) +
                   cif_between_bits(work.pass->target.layout)),
        flip_y(work.pass->orientation.flip_y), alpha(*work.pass),
        first_row(cif_mma_rows_before(work.pass, work.top, work.bottom - work.top)),
        half_tile_stride(work.target.stride * (flip_y ? -8 : 8)) {
    int top = cif_mma_rows_before(work.pass, work.pass->window.y, work.pass->window.height);
    window_top = cif_max(top, first_row);
    window_end = top + work.pass->window.height;
  }

  DEVICE CifMmaTile tile(size_t tiles, int index) const {
    int4 words = __ldg(reinterpret_cast<const int4 *>(tables + tiles) + index);
    return {words.x, {words.y}, words.z, words.w};
  }
};

/* A pass that weighs by alpha goes over its samples, and surveys them; then, unless they are
 * opaque, over the samples times alpha. */
enum class Round { PLAIN, SURVEY, TIMES_ALPHA };

template <CifMmaGrouping GROUPING> constexpr int TILES = CIF_MMA_WARP_TILES(GROUPING);
template <CifMmaGrouping GROUPING> constexpr int SHARERS = CIF_MMA_SHARERS(GROUPING);

constexpr int TILE = CIF_MMA_TILE, STEP = CIF_MMA_STEP;

/* A thread reads from this many rows of a slice, 8 rows apart. */
constexpr int PARTS = CIF_MMA_SLICE / 8;

static DEVICE int lane() {
  return threadIdx.x % 32;
}

/* A thread's share of one step of a tile's taps. */
template <int DIGITS> struct Taps {
  Chunk digits[DIGITS];

  DEVICE void load(const MmaPass &separable, int fragments, int step) {
    auto *from = reinterpret_cast<const uint4 *>(separable.fragments +
                                                 unsigned(fragments + lane() * CHUNK_BYTES));
#pragma unroll
    for (int digit = 0; digit < DIGITS; digit++) {
      uint4 words = __ldg(from + 32 * (step * DIGITS + digit));
      digits[digit] = {{words.x, words.y, words.z, words.w}};
    }
  }
};

/* Calls use(load(step)) from `step` up to `end`, two at a time so that their loads overlap. The
 * compiler does not unroll loops of unknown length around tensor instructions. */
template <class Load, class Use> DEVICE void for_steps(int step, int end, Load load, Use use) {
#pragma unroll 1
  for (; step + 1 < end; step += 2) {
    auto first = load(step), second = load(step + 1);
    use(first);
    use(second);
  }
  if (step < end) {
    auto last = load(step);
    use(last);
  }
}

/* A thread's share of a step of a tile that has been filtered across. Word 2c + s of a digit has
 * four rows of slice s in the thread's column c. A value takes one byte more than a sample. */
template <int BYTES> struct Between { Chunk digits[BYTES + 1]; };

/* Adds taps (16 x 32) x values (32 x 8). Turing takes a quarter of that at a time. */
static DEVICE void multiply(int *to, const uint32_t *by, const uint32_t *values, bool is_signed) {
#if __CUDA_ARCH__ >= 800
#define MULTIPLY(type)                                                                             \
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8." type ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "       \
      "{%8,%9}, {%0,%1,%2,%3};"                                                                    \
      : "+r"(to[0]), "+r"(to[1]), "+r"(to[2]), "+r"(to[3])                                         \
      : "r"(by[0]), "r"(by[1]), "r"(by[2]), "r"(by[3]), "r"(values[0]), "r"(values[1]))
#else
#define MULTIPLY(type)                                                                             \
  for (int i = 0; i < 4; i++)                                                                      \
  asm("mma.sync.aligned.m8n8k16.row.col.s32.s8." type ".s32 {%0,%1}, {%2}, {%3}, {%0,%1};"         \
      : "+r"(to[i % 2 * 2]), "+r"(to[i % 2 * 2 + 1])                                               \
      : "r"(by[i]), "r"(values[i / 2]))
#endif
  if (is_signed) {
    MULTIPLY("s8");
  } else {
    MULTIPLY("u8");
  }
#undef MULTIPLY
}

/* A 16 x 8 piece of a product of numbers in base 256: a thread's four sums for each place value. */
template <int PLACES, int DROPPED> class Piece {
  int sums[PLACES][4] = {};

public:
  template <class Visit> DEVICE void for_sums(Visit visit) {
#pragma unroll
    for (int i = 0; i < 4 * PLACES; i++)
      visit(sums[i / 4][i % 4]);
  }

  /* Starts from the half that makes dropping `shift` bits round. A plain product and one times
   * alpha can share that constant, if the one that drops 8 bits more has it a place HIGHER. */
  template <bool HIGHER> DEVICE void round(int shift) {
    constexpr int PLACE = DROPPED ? DROPPED - 1 : HIGHER;
    for (int &sum : sums[PLACE])
      sum = (1 << (shift - 8 * PLACE)) >> 1;
  }

  /* Adds taps (16 x 32) x one digit of the values (32 x 8). */
  template <int DIGITS>
  DEVICE void add(const Taps<DIGITS> &taps, int place, const uint32_t *values, bool is_signed) {
#pragma unroll
    for (int digit = 0; digit < DIGITS; digit++)
      multiply(sums[place + digit], taps.digits[digit].at, values, is_signed);
  }

  /* A sum without its lowest `shift` bits. Dropping whole places first keeps it within 32. */
  DEVICE int total(int i, int shift) const {
    int carry = 0;
    uint32_t kept = 0;
#pragma unroll
    for (int place = 0; place < DROPPED; place++)
      carry = (carry + sums[place][i]) >> 8;
#pragma unroll
    for (int place = PLACES - 1; place >= DROPPED; place--)
      kept = kept * 256 + sums[place][i];
    return int(kept + carry) >> (shift - 8 * DROPPED);
  }
};

/* With narrow taps on bytes, sums fit 32 bits whole and the shifts are constants. */
template <int BYTES, int DIGITS, bool TIMES_ALPHA> struct Precision {
  static constexpr bool is_narrow = BYTES == 1 && DIGITS <= 2;
  /* The largest sums, less two places, are a 16-bit sample's: the taps' one times a gain below 2.
   */
  static_assert(CIF_MAX_TAP_BITS <= 30);
  static constexpr int dropped = is_narrow ? 0 : DIGITS - 1;

  static DEVICE int across_shift(const MmaPass &separable) {
    return (is_narrow ? 8 * (DIGITS - 1) : separable.across_shift) + 8 * TIMES_ALPHA;
  }
  static DEVICE int down_shift(const MmaPass &separable) {
    return (is_narrow ? 12 + 8 * (DIGITS - 1) : separable.down_shift) - 8 * TIMES_ALPHA;
  }
};

/* COUNT tiles across that share a matrix, of one slice of source rows. */
template <int BYTES, int DIGITS, int COUNT, bool TIMES_ALPHA> class Across {
  using Bits = Precision<BYTES, DIGITS, TIMES_ALPHA>;
  Piece<BYTES + TIMES_ALPHA + DIGITS - 1, Bits::dropped> tiles[COUNT][PARTS];
  const Alpha &alpha;
  int shift;

public:
  /* The bytes behind one column of the matrix, and a thread's 8 columns of a row. */
  static constexpr int COLUMN_BYTES = BYTES * COUNT;
  using Samples = Words<2 * COLUMN_BYTES>;

  /* Those times alpha: for each tile, the lower bytes of its 8 columns, then the upper. */
  using Weighted = Words<4 * COUNT>;

  static DEVICE Weighted times_alpha(const Alpha &alpha, const Samples &pixels) {
    uint2 each[2 * COUNT];
#pragma unroll
    for (int i = 0; i < 2 * COUNT; i++)
      each[i] = alpha.products(pixels.at[i]);
    Weighted weighted;
#pragma unroll
    for (int i = 0; i < 4 * COUNT; i++) {
      int tile = i / 4, place = i / 2 % 2, half = i % 2;
      uint2 first = each[half * COUNT], last = each[half * COUNT + COUNT - 1];
      weighted.at[i] = COUNT == 1  ? __byte_perm(first.x, first.y, 0x6240 + 0x1111 * place)
                       : tile == 0 ? __byte_perm(first.x, last.x, 0x6420 + 0x1111 * place)
                                   : __byte_perm(first.y, last.y, 0x6420 + 0x1111 * place);
    }
    return weighted;
  }

  /* Of products that are to be added up, only one rounds. */
  DEVICE explicit Across(const MmaPass &separable, bool rounds = true)
      : alpha(separable.alpha), shift(Bits::across_shift(separable)) {
    if (rounds)
      for (auto &parts : tiles)
        for (auto &part : parts)
          part.template round<TIMES_ALPHA && DIGITS == 2>(shift);
  }

  template <class Visit> DEVICE void for_sums(Visit visit) {
#pragma unroll
    for (int i = 0; i < COUNT * PARTS; i++)
      tiles[i / PARTS][i % PARTS].for_sums(visit);
  }

  DEVICE void add(const Taps<DIGITS> &taps, int part, const Weighted &weighted) {
#pragma unroll
    for (int i = 0; i < 2 * COUNT; i++)
      tiles[i / 2][part].add(taps, i % 2, weighted.at + 2 * i, false);
  }

  /* The same, with each tile's apart. */
  DEVICE void add(const Taps<DIGITS> &taps, const Chunk (&weighted)[COUNT][PARTS]) {
#pragma unroll
    for (int i = 0; i < 2 * COUNT * PARTS; i++) {
      int tile = i / (2 * PARTS), part = i / 2 % PARTS, place = i % 2;
      tiles[tile][part].add(taps, place, weighted[tile][part].at + 2 * place, false);
    }
  }

  /* The samples are decoded and negated. */
  DEVICE void add(const Taps<DIGITS> &taps, const Samples (&rows)[PARTS]) {
#pragma unroll
    for (int part = 0; part < PARTS; part++)
      if constexpr (TIMES_ALPHA) {
        add(taps, part, times_alpha(alpha, rows[part]));
      } else {
#pragma unroll
        for (int byte = 0; byte < COLUMN_BYTES; byte++) {
          auto from = [=](int column) { return column * COLUMN_BYTES + byte; };
          uint32_t values[] = {rows[part].shuffled(0, from), rows[part].shuffled(1, from)};
          tiles[byte / BYTES][part].add(taps, byte % BYTES, values, false);
        }
      }
  }

  DEVICE void finish(int tile, Between<BYTES> &between, int slice) const {
    /* Narrow sums are shifted by picking their bytes. */
    constexpr int FIRST_BYTE = Bits::is_narrow ? DIGITS - 1 + TIMES_ALPHA : 0;
#pragma unroll
    for (int column = 0; column < 2; column++) {
      Words<4> rows;
#pragma unroll
      for (int i = 0; i < 4; i++)
        rows.at[i] = tiles[tile][i / 2].total(column * 2 + i % 2, shift - 8 * FIRST_BYTE);
      auto pairs = [&](int byte) { return rows.gather(byte, byte + 4, byte + 1, byte + 5); };
#pragma unroll
      for (int digit = 0; digit <= BYTES; digit++) {
        int byte = digit / 2 * 2 + FIRST_BYTE;
        between.digits[digit].at[2 * column + slice] =
            __byte_perm(pairs(byte), pairs(byte + 8), digit % 2 ? 0x7632 : 0x5410);
      }
    }
  }
};

/* A thread's finished samples of a tile: 4 in each of two rows, 8 rows apart. */
template <int BYTES> struct Finished { Words<BYTES> rows[2]; };

/* The same of the samples times alpha. */
struct AlphaSums {
  int rows[2][4];
};

template <int BYTES, bool TIMES_ALPHA>
using Result = std::conditional_t<TIMES_ALPHA, AlphaSums, Finished<BYTES>>;

/* A tile down, of one tile across. */
template <int BYTES, int DIGITS, bool TIMES_ALPHA> class Down {
  using Bits = Precision<BYTES, DIGITS, TIMES_ALPHA>;
  Piece<BYTES + DIGITS, Bits::dropped> halves[2];
  int shift;

public:
  DEVICE explicit Down(const MmaPass &separable, bool rounds = true)
      : shift(Bits::down_shift(separable)) {
    if (rounds)
      for (auto &half : halves)
        half.template round<!TIMES_ALPHA>(shift);
  }

  template <class Visit> DEVICE void for_sums(Visit visit) {
    halves[0].for_sums(visit);
    halves[1].for_sums(visit);
  }

  DEVICE void add(const Taps<DIGITS> &taps, const Between<BYTES> &between) {
#pragma unroll
    for (int digit = 0; digit <= BYTES; digit++)
#pragma unroll
      for (int half = 0; half < 2; half++)
        halves[half].add(taps, digit, between.digits[digit].at + 2 * half, digit == BYTES);
  }

  DEVICE Result<BYTES, TIMES_ALPHA> result(const Coding &coding) const {
    Result<BYTES, TIMES_ALPHA> finished;
#pragma unroll
    for (int row = 0; row < 2; row++) {
      auto value = [&](int x) { return halves[x / 2].total(row * 2 + x % 2, shift); };
      if constexpr (TIMES_ALPHA)
#pragma unroll
        for (int x = 0; x < 4; x++)
          finished.rows[row][x] = value(x);
      else if constexpr (BYTES == 1)
        finished.rows[row] = {{saturate_bytes(value(0), value(1), value(2), value(3))}};
      else
        finished.rows[row] = {
            {coding.saturate(value(0), value(1)), coding.saturate(value(2), value(3))}};
    }
    return finished;
  }
};
