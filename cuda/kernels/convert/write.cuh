/* From sheets to a target's rows: one writer for each kind of storage. A thread keeps to one
 * column, and a warp stores whole sectors. */
#pragma once

#include "cuda/kernels/convert/tile.cuh"

/* A row of a tile. */
struct Row {
  int index, y;
  bool is_plain; /* the tile needs no fill */
};

/* N values of a channel, from `x` on in each row of a tile whose own edge is `left`. */
template <int BYTES, int N> class Column {
  const Channel &channel;
  int start, x;

public:
  DEVICE Column(const Channel &channel, int left, int x)
      : channel(channel), start(channel.sheet.offset + (channel.sheet.pitch ? BYTES * x : 0)),
        x(left + x) {}

  DEVICE Words<N * BYTES / 4> values(Row row) const {
    auto words = shared_at<Words<N * BYTES / 4>>(start + row.index * channel.sheet.pitch);
    if (row.is_plain)
      return words;
    CifRect window = channel.window;
    int length = unsigned(row.y - window.y) < unsigned(window.height) ? window.width : 0;
#pragma unroll
    for (int i = 0; i < N * BYTES / 4; i++) {
      uint32_t kept = bytes_within(BYTES * (x - window.x) + 4 * i, BYTES * length);
      words.at[i] = (words.at[i] & kept) | (channel.fill & ~kept);
    }
    return words;
  }
};

constexpr __host__ __device__ int log2_of(int power) {
  return power > 1 ? 1 + log2_of(power / 2) : 0;
}

/* A thread's place among those that share a row. Each makes PIXELS, which fill CHUNKS. */
template <int BYTES, int PIXELS, int CHUNKS = 1> struct Lane {
  static constexpr int PIXEL_BITS = log2_of(PIXELS);
  const Output &output;
  int2 tile;
  int bits, index;

  DEVICE Lane(const Output &output, int2 tile)
      : output(output), tile(tile), bits(output.tile_width_bits - PIXEL_BITS),
        index(threadIdx.x & ((1 << bits) - 1)) {}

  template <int PER_PIXEL = 1> DEVICE Column<BYTES, PIXELS * PER_PIXEL> column(int channel) const {
    return {output.channels[channel], tile.x * output.tile_width * PER_PIXEL,
            index * PIXELS * PER_PIXEL};
  }

  DEVICE int byte() const {
    return ((tile.x << bits) + index) * CHUNKS * CHUNK_BYTES;
  }

  /* Calls write(row, to) for this thread's share of the rows, which are rounded up to a multiple.
   */
  template <class Write> DEVICE void for_rows(int multiple, Write write) const {
    int top = tile.y * output.tile_height, step = blockDim.x >> bits, row = threadIdx.x >> bits;
    int end = min(output.tile_height, (output.rows - top + multiple - 1) & -multiple);
    uint8_t *to = output.data + ptrdiff_t(top + row) * output.stride + byte();
    with_constant(contains(output.plain_tiles, tile), [&](auto is_plain) {
#pragma unroll 1
      for (; row < end; row += step, to += step * ptrdiff_t(output.stride))
        write(Row{row, top + row, is_plain}, reinterpret_cast<Chunk *>(to));
    });
  }

  /* Stores the chunk that make(row) gives. */
  template <class Make> DEVICE void store_rows(Make make) const {
    if (byte() < output.row_bytes)
      for_rows(1, [&](Row row, Chunk *to) { *to = make(row); });
  }
};

/* The 8-bit samples of values x and x + 1 of two channels, taking turns. */
template <int BYTES, int N> DEVICE uint32_t zip(const Words<N> &a, const Words<N> &b, int x) {
  int first = (x + 1) * BYTES - 1, word = first / 4;
  return __byte_perm(a.at[word], b.at[word], 0x4040 + first % 4 * 0x1111 + BYTES * 0x1100);
}

template <int BYTES> struct Writer {
  const Output &output;
  int2 tile;

  /* word(channels, i) makes word i of a chunk of pixels from each channel's values. */
  template <int PIXEL, int CHANNELS, class Word> DEVICE void pixels(Word word) const {
    constexpr int N = CHUNK_BYTES / PIXEL;
    Lane<BYTES, N> lane(output, tile);
    auto column = [&](int channel) { return lane.column(cif_min(channel, CHANNELS - 1)); };
    Column<BYTES, N> columns[] = {column(0), column(1), column(2), column(3)};
    lane.store_rows([&](Row row) {
      Words<N * BYTES / 4> channels[CHANNELS];
#pragma unroll
      for (int i = 0; i < CHANNELS; i++)
        channels[i] = columns[i].values(row);
      return chunk_of([&](int i) { return word(channels, i); });
    });
  }

  template <int CHANNELS> DEVICE void bytes() const {
    pixels<CHANNELS, CHANNELS>([](auto &from, int i) {
      if constexpr (CHANNELS == 1)
        return from[0].shuffled(i, [](int x) { return (x + 1) * BYTES - 1; });
      else if constexpr (CHANNELS == 2)
        return zip<BYTES>(from[0], from[1], 2 * i);
      else
        return __byte_perm(zip<BYTES>(from[0], from[1], i & 2), zip<BYTES>(from[2], from[3], i & 2),
                           i % 2 ? 0x7632 : 0x5410);
    });
  }

  template <int CHANNELS> DEVICE void halves() const {
    Wording wording = output.wording;
    uint32_t swap = wording.big_endian ? 0x1111 : 0;
    pixels<2 * CHANNELS, CHANNELS>([=](auto &from, int i) {
      auto word = [&](int sample) { return from[sample % CHANNELS].at[sample / CHANNELS / 2]; };
      int first = 2 * i, second = first + 1;
      uint32_t order = 0x5410 + first / CHANNELS % 2 * 0x22 + second / CHANNELS % 2 * 0x2200;
      /* Only samples that fill their bytes are big-endian. */
      return wording.samples_of(__byte_perm(word(first), word(second), order ^ swap));
    });
  }

  DEVICE void tens_and_two() const {
    pixels<4, 4>([](auto &from, int i) {
      auto at_top = [&](int channel) { return from[channel].at[i / 2] << (i % 2 ? 0 : 16); };
      return at_top(0) >> 22 | (at_top(1) >> 12 & 0xffc00) | (at_top(2) >> 2 & 0x3ff00000) |
             (at_top(3) & 0xc0000000);
    });
  }

  /* A thread makes three chunks. Neighbours trade their middle ones, so that each store of the two
   * is a sector. */
  DEVICE void three_bytes() const {
    Lane<BYTES, 16, 3> lane(output, tile);
    Column<BYTES, 16> columns[] = {lane.column(0), lane.column(1), lane.column(2)};
    bool is_odd = lane.index % 2;
    int room = (output.row_bytes - lane.byte() + CHUNK_BYTES - 1) >> 4;
    /* A warp has two rows, and must stay whole. */
    lane.for_rows(2, [&](Row row, Chunk *to) {
      auto r = columns[0].values(row), g = columns[1].values(row), b = columns[2].values(row);
      uint32_t words[12];
#pragma unroll
      for (int i = 0; i < 4; i++) {
        uint32_t first = zip<BYTES>(r, g, 4 * i), second = zip<BYTES>(r, g, 4 * i + 2);
        auto with_blue = [&](uint32_t zipped, int x, uint32_t order, uint32_t even, uint32_t odd) {
          int byte = (x + 1) * BYTES - 1;
          return __byte_perm(zipped, b.at[byte / 4],
                             order + even * (4 + byte % 4) + odd * (4 + byte % 4 + BYTES));
        };
        words[3 * i] = with_blue(first, 4 * i, 0x2010, 0x100, 0);
        words[3 * i + 1] = __byte_perm(with_blue(first, 4 * i, 3, 0, 0x10), second, 0x5410);
        words[3 * i + 2] = with_blue(second, 4 * i + 2, 0x0320, 1, 0x1000);
      }
      Chunk chunks[3];
#pragma unroll
      for (int i = 0; i < 4; i++) {
        uint32_t traded = __shfl_xor_sync(~0u, words[4 + i], 1);
        chunks[0].at[i] = is_odd ? traded : words[i];
        chunks[1].at[i] = is_odd ? words[i] : words[8 + i];
        chunks[2].at[i] = is_odd ? words[8 + i] : traded;
      }
#pragma unroll
      for (int i = 0; i < 3; i++)
        if (int at = 2 * i - 2 * is_odd; at < room && row.y < output.rows)
          to[at] = chunks[i];
    });
  }

  /* The channels are described as if the paired ones came first. */
  DEVICE void pairs() const {
    Lane<BYTES, 4> lane(output, tile);
    Column<BYTES, 8> twins = lane.template column<2>(0);
    Column<BYTES, 4> first = lane.column(1), second = lane.column(3);
    int spare = output.paired_width - lane.byte() / 2;
    uint32_t swap = output.pairs_first ? 0x3210 : 0x2301;
    lane.store_rows([&](Row row) {
      auto both = twins.values(row);
      auto a = first.values(row), b = second.values(row);
      return chunk_of([&](int i) {
        int byte = (2 * i + 1) * BYTES - 1, next = 2 * i + 1 == spare ? 0 : BYTES;
        uint32_t order = 0x5040 + i % 2 * 0x2020 + byte % 4 * 0x101 + next * 0x100;
        return __byte_perm(__byte_perm(both.at[byte / 4], zip<BYTES>(a, b, i & 2), order), 0, swap);
      });
    });
  }

  /* A chunk has three pixels of four channels, the odd ones paired. */
  DEVICE void threes() const {
    constexpr int CHUNKS = THREES_TILE_WIDTH / 6;
    with_constant(contains(output.plain_tiles, tile), [&](auto is_plain) {
#pragma unroll 1
      for (int index = threadIdx.x; index < CHUNKS * output.tile_height; index += blockDim.x) {
        int row = index / CHUNKS, chunk = index % CHUNKS, y = tile.y * output.tile_height + row;
        int byte = (tile.x * CHUNKS + chunk) * CHUNK_BYTES;
        auto sample = [&](int i) {
          return three_sample(i % 4, chunk * 3 + i / 4, Row{row, y, is_plain});
        };
        if (y < output.rows && byte < output.row_bytes)
          *reinterpret_cast<Chunk *>(output.data + ptrdiff_t(y) * output.stride + byte) =
              chunk_of([&](int i) {
                return sample(3 * i) + (sample(3 * i + 1) << 10) + (sample(3 * i + 2) << 20);
              });
      }
    });
  }

  DEVICE uint32_t three_sample(int index, int x, Row row) const {
    const Channel &channel = output.channels[index % 2 ? 1 : index];
    int left = tile.x * output.tile_width;
    if (!row.is_plain && left + x >= output.width)
      return 0;
    if (index % 2)
      left *= 2, x = 2 * x + index / 2;
    if (index % 2 && !row.is_plain)
      x = min(x, output.paired_width - 1 - left);
    if (!row.is_plain && !contains(channel.window, {left + x, row.y}))
      return channel.fill >> 22;
    /* Only chroma is ever constant. */
    int column = index % 2 || channel.sheet.pitch ? 2 * x : 0;
    return shared_at<uint16_t>(channel.sheet.offset + row.index * channel.sheet.pitch + column) >>
           6;
  }

  /* A frame's later planes have fewer kinds of storage. */
  template <int SLOT> DEVICE void write() const {
    Storage storage = output.storage;
    if (storage == BYTES_1_1 || (BYTES == 1 && SLOT > 1))
      bytes<1>();
    else if (SLOT == 1 && (storage == BYTES_2_1 || BYTES == 1))
      bytes<2>();
    else if (SLOT == 0 && storage == BYTES_4_1)
      bytes<4>();
    else if (SLOT == 0 && storage == BYTES_3_1)
      three_bytes();
    else if (SLOT == 0 && (storage == PAIRS || BYTES == 1))
      pairs();
    else if constexpr (BYTES == 2)
      write_deep<SLOT>(storage);
  }

  template <int SLOT> DEVICE void write_deep(Storage storage) const {
    if (storage == BYTES_2_2 || SLOT > 1)
      halves<1>();
    else if (SLOT == 1)
      halves<2>();
    else if (storage == BYTES_8_2)
      halves<4>();
    else if (storage == TENS_AND_TWO)
      tens_and_two();
    else
      threes();
  }
};
