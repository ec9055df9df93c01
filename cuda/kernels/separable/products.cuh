/* A tile's products on the tensor cores, rounded as in sample.h; see tiles.h. The product across
 * leaves its results in just the threads that the product down wants them from. */
#pragma once

#include "cuda/kernels/common/planes.cuh"

/* What both tensor-core filters know of a pass. */
struct MmaPass {
  Picture picture;
  Target target;
  CifMmaTiling tiling;
  const uint8_t *tables;
  int across_shift, down_shift; /* bits that each product's rounding drops */
  bool flip_y;
  int window_top;
  ptrdiff_t half_tile_stride; /* of the target, in the order of the walk */

  MmaPass() = default;
  MmaPass(const CifWork &work, const uint8_t *tables)
      : picture(work), target(work), tiling(work.tiling), tables(tables),
        across_shift(cif_mma_tap_bits(tiling.variant.digits, work.pass->separable.across) -
                     cif_between_bits(work.pass->target.layout)),
        down_shift(cif_mma_tap_bits(tiling.variant.digits, work.pass->separable.down) +
                   cif_between_bits(work.pass->target.layout)),
        flip_y(work.pass->orientation.flip_y),
        window_top(cif_mma_rows_before(work.pass, work.pass->window.y, work.pass->window.height)),
        half_tile_stride(work.target.stride * (flip_y ? -8 : 8)) {}

  DEVICE CifMmaTile tile(size_t tiles, int index) const {
    int4 words = __ldg(reinterpret_cast<const int4 *>(tables + tiles) + index);
    return {words.x, {words.y}, words.z, words.w};
  }
};

template <CifMmaGrouping GROUPING> constexpr int TILES = CIF_MMA_WARP_TILES(GROUPING);
template <CifMmaGrouping GROUPING> constexpr int SHARERS = CIF_MMA_SHARERS(GROUPING);

#if __CUDA_ARCH__ >= 800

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
    auto *from = reinterpret_cast<const uint4 *>(separable.tables +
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

/* A 16 x 8 piece of a product of numbers in base 256: a thread's four sums for each place value. */
template <int PLACES, int DROPPED> class Piece {
  int sums[PLACES][4] = {};

public:
  template <class Visit> DEVICE void for_sums(Visit visit) {
#pragma unroll
    for (int i = 0; i < 4 * PLACES; i++)
      visit(sums[i / 4][i % 4]);
  }

  /* Starts from the half that makes dropping `shift` bits round. */
  DEVICE void round(int shift) {
    constexpr int PLACE = DROPPED ? DROPPED - 1 : 0;
    for (int &sum : sums[PLACE])
      sum = (1 << (shift - 8 * PLACE)) >> 1;
  }

  /* Adds taps (16 x 32) x one digit of the values (32 x 8). */
  template <int DIGITS>
  DEVICE void add(const Taps<DIGITS> &taps, int place, const uint32_t *values, bool is_signed) {
#define MULTIPLY(type)                                                                             \
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8." type ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "       \
      "{%8,%9}, {%0,%1,%2,%3};"                                                                    \
      : "+r"(to[0]), "+r"(to[1]), "+r"(to[2]), "+r"(to[3])                                         \
      : "r"(by[0]), "r"(by[1]), "r"(by[2]), "r"(by[3]), "r"(values[0]), "r"(values[1]))
#pragma unroll
    for (int digit = 0; digit < DIGITS; digit++) {
      int *to = sums[place + digit];
      const uint32_t *by = taps.digits[digit].at;
      if (is_signed)
        MULTIPLY("s8");
      else
        MULTIPLY("u8");
    }
#undef MULTIPLY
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
template <int BYTES, int DIGITS> struct Precision {
  static constexpr bool is_narrow = BYTES == 1 && DIGITS <= 2;
  /* The largest sums, less two places, are a 16-bit sample's: the taps' one times a gain below 2.
   */
  static_assert(CIF_MAX_TAP_BITS <= 30);
  static constexpr int dropped = is_narrow ? 0 : DIGITS - 1;

  static DEVICE int across_shift(const MmaPass &separable) {
    return is_narrow ? 8 * (DIGITS - 1) : separable.across_shift;
  }
  static DEVICE int down_shift(const MmaPass &separable) {
    return is_narrow ? 12 + 8 * (DIGITS - 1) : separable.down_shift;
  }
};

/* COUNT tiles across that share a matrix, of one slice of source rows. */
template <int BYTES, int DIGITS, int COUNT> class Across {
  using Bits = Precision<BYTES, DIGITS>;
  Piece<BYTES + DIGITS - 1, Bits::dropped> tiles[COUNT][PARTS];
  int shift;

public:
  /* The bytes behind one column of the matrix, and a thread's 8 columns of a row. */
  static constexpr int COLUMN_BYTES = BYTES * COUNT;
  using Samples = Words<2 * COLUMN_BYTES>;

  /* Of products that are to be added up, only one rounds. */
  DEVICE explicit Across(const MmaPass &separable, bool rounds = true)
      : shift(Bits::across_shift(separable)) {
    if (rounds)
      for (auto &parts : tiles)
        for (auto &part : parts)
          part.round(shift);
  }

  template <class Visit> DEVICE void for_sums(Visit visit) {
#pragma unroll
    for (int i = 0; i < COUNT * PARTS; i++)
      tiles[i / PARTS][i % PARTS].for_sums(visit);
  }

  /* The samples are decoded and negated. */
  DEVICE void add(const Taps<DIGITS> &taps, const Samples (&rows)[PARTS]) {
#pragma unroll
    for (int part = 0; part < PARTS; part++)
#pragma unroll
      for (int byte = 0; byte < COLUMN_BYTES; byte++) {
        auto from = [=](int column) { return column * COLUMN_BYTES + byte; };
        uint32_t values[] = {rows[part].shuffled(0, from), rows[part].shuffled(1, from)};
        tiles[byte / BYTES][part].add(taps, byte % BYTES, values, false);
      }
  }

  DEVICE void finish(int tile, Between<BYTES> &between, int slice) const {
    /* Narrow sums are shifted by picking their bytes. */
    constexpr int FIRST_BYTE = Bits::is_narrow ? DIGITS - 1 : 0;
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

/* A tile down, of one tile across. */
template <int BYTES, int DIGITS> class Down {
  using Bits = Precision<BYTES, DIGITS>;
  Piece<BYTES + DIGITS, Bits::dropped> halves[2];
  int shift;

public:
  DEVICE explicit Down(const MmaPass &separable, bool rounds = true)
      : shift(Bits::down_shift(separable)) {
    if (rounds)
      for (auto &half : halves)
        half.round(shift);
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

  DEVICE Finished<BYTES> result(const Coding &coding) const {
    Finished<BYTES> finished;
#pragma unroll
    for (int row = 0; row < 2; row++) {
      auto value = [&](int x) { return halves[x / 2].total(row * 2 + x % 2, shift); };
      if constexpr (BYTES == 1)
        finished.rows[row] = {{saturate_bytes(value(0), value(1), value(2), value(3))}};
      else
        finished.rows[row] = {
            {coding.saturate(value(0), value(1)), coding.saturate(value(2), value(3))}};
    }
    return finished;
  }
};

/* Stores a warp's tiles, one tile down after another. */
template <int BYTES, CifMmaGrouping GROUPING> class Writer {
  static constexpr int WORDS = TILES<GROUPING> * BYTES;
  using Row = Words<WORDS>;
  const MmaPass &separable;
  int x;
  int row; /* this thread's first of two, counted from the window's first in the order of the walk
            */
  uint8_t *to;
  unsigned plain_rows; /* both need no fill while `row` is below this */

  DEVICE int target_row() const {
    int walked = separable.window_top + row;
    return separable.flip_y ? separable.target.rows - 1 - walked : walked;
  }

  /* Inlined, this would keep its masks in registers all through the caller's loop. */
  static __device__ __noinline__ void store_at_edge(const Target &target, Row row, int x, int y) {
    target.store(row, x, y);
  }

  /* In a pair, neighbouring threads trade one tile's samples for the other's, to store sectors. */
  static DEVICE int first_column() {
    return GROUPING == CIF_MMA_PAIR ? lane() % 2 * TILE + lane() / 2 % 2 * 8
                                    : lane() % 4 * 4 * TILES<GROUPING>;
  }

  static DEVICE Row join(const Finished<BYTES> (&tiles)[TILES<GROUPING>], int row) {
    Row words;
#pragma unroll
    for (int i = 0; i < WORDS; i++)
      words.at[i] = tiles[i / BYTES].rows[row].at[i % BYTES];
    if constexpr (GROUPING == CIF_MMA_TWINS)
      return {{words.gather(0, 4, 1, 5), words.gather(2, 6, 3, 7)}};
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

public:
  DEVICE Writer(const MmaPass &separable, int first_across, int first_down)
      : separable(separable), x((first_across * TILE + first_column()) * BYTES),
        row(first_down * TILE + lane() / 4 - separable.window_top) {
    const Target &target = separable.target;
    to = target.data + ptrdiff_t(target_row()) * target.stride + x;
    plain_rows =
        target.is_plain(x, target.window.y, sizeof(Row), 1) ? max(target.window.height - 8, 0) : 0;
  }

  DEVICE void write(const Finished<BYTES> (&tiles)[TILES<GROUPING>]) {
    Row rows[] = {join(tiles, 0), join(tiles, 1)};
    if (unsigned(row) < plain_rows) {
      *reinterpret_cast<Row *>(to) = rows[0];
      *reinterpret_cast<Row *>(to + separable.half_tile_stride) = rows[1];
    } else if (x < separable.target.bytes) {
      store_at_edge(separable.target, rows[0], x, target_row());
      store_at_edge(separable.target, rows[1], x, target_row() + (separable.flip_y ? -8 : 8));
    }
    row += TILE;
    to += 2 * separable.half_tile_stride;
  }
};

#endif
