/* From a source's rows to the sheets of its components: one reader for each kind of storage. */
#pragma once

#include "cuda/kernels/common/launch.cuh"
#include "cuda/kernels/convert/tile.cuh"

#include <cuda_pipeline.h>

/* The first byte that a tile fetches from each row. */
static DEVICE int first_byte(const Source &source, int2 tile) {
  return ((source.chunk + tile.x * source.chunk_step) >> CHUNK_FRACTION_BITS) * CHUNK_BYTES;
}

/* Starts copying whole chunks as they are. Rows beyond the picture repeat its edge, or mirror a
 * mosaic's. */
static DEVICE void fetch(const Source &source, bool is_mosaic, int2 tile) {
  constexpr int LANES = 8, STEP = LANES * CHUNK_BYTES, AT_ONCE = 4;
  int left = first_byte(source, tile), begin = max(-left, 0) + threadIdx.x % LANES * CHUNK_BYTES;
  int length = min(source.bytes.pitch, source.row_bytes - left) - begin;
#pragma unroll 1
  for (int row = threadIdx.x / LANES; row < source.region.rows; row += blockDim.x / LANES) {
    int y = source.region.corner(tile).y + row;
    y = is_mosaic ? cif_mirrored(y, source.height) : cif_clamp(y, 0, source.height - 1);
    const uint8_t *from = source.data + ptrdiff_t(y) * source.stride + (left + begin);
    uint8_t *to = &shared_at<uint8_t>(source.bytes.offset + row * source.bytes.pitch + begin);
#pragma unroll 1
    for (int rest = length; rest > 0;
         rest -= AT_ONCE * STEP, from += AT_ONCE * STEP, to += AT_ONCE * STEP)
#pragma unroll
      for (int x = 0; x < AT_ONCE * STEP; x += STEP)
        if (x < rest)
          __pipeline_memcpy_async(to + x, from + x, CHUNK_BYTES);
  }
}

/* Has the L2 cache fetch a tile's rows. */
static DEVICE void prefetch(const Source &source, int2 tile) {
  constexpr int LANES = 8, STEP = 64;
  int left = first_byte(source, tile), end = min(left + source.bytes.pitch, source.row_bytes);
  int top = source.region.corner(tile).y;
  int bottom = min(top + source.region.tile_height, source.height);
#pragma unroll 1
  for (int y = max(top, 0) + threadIdx.x / LANES; y < bottom; y += blockDim.x / LANES)
#pragma unroll 1
    for (int x = max(left, 0) + threadIdx.x % LANES * STEP; x < end; x += LANES * STEP)
      prefetch_to_l2(source.data + ptrdiff_t(y) * source.stride + x);
}

/* N words from `skew` bytes past an aligned offset. */
template <int N> DEVICE Words<N> load_skewed(int offset, int skew) {
  constexpr int UNIT = alignof(Words<N>) / 4;
  offset += skew & -4 * UNIT;
  Words<N> words = shared_at<Words<N>>(offset);
  if (skew % (4 * UNIT))
    words = realigned(words, shared_at<Words<UNIT>>(offset + 4 * N), skew);
  return words;
}

template <int BYTES> struct Reader {
  const Source &source;
  bool flip_x;
  int2 tile;

  DEVICE int first_pixel() const {
    return source.pixel + tile.x * source.pixel_step;
  }

  DEVICE void put(int channel, int index, Chunk values, bool is_plain) const {
    if (!is_plain && flip_x)
      values = chunk_of(
          [&](int i) { return __byte_perm(values.at[3 - i], 0, BYTES == 1 ? 0x0123 : 0x1032); });
    if (!is_plain)
      source.levels[channel].apply<BYTES>(values);
    shared_at<Chunk>(source.sheets[channel] + index * CHUNK_BYTES) = values;
  }

  /* word(pixels, channel, x) gives the word of values from pixel x on. */
  template <int PIXEL, int CHANNELS, class Word> DEVICE void pixels(Word word) const {
    constexpr int N = GROUP<BYTES> * PIXEL / 4;
    with_constant(source.is_plain, [&](auto is_plain) {
      int skew = is_plain ? 0 : first_pixel() * PIXEL & (CHUNK_BYTES - 1);
      int start = source.bytes.offset, step = 4 * N;
      if (!is_plain && flip_x)
        start += (source.region.groups - 1) * step, step = -step;
      if (is_plain && N % 4 != 0)
        start += first_pixel() * PIXEL & 8;
      source.region.for_groups(source.region.rows, [&](int index, int group, int row) {
        Words<N> words = load_skewed<N>(start + row * source.bytes.pitch + group * step, skew);
#pragma unroll
        for (int channel = 0; channel < CHANNELS; channel++)
          if (CHANNELS == 1 || source.sheets[channel] != NO_SHEET)
            put(channel, index,
                chunk_of([&](int i) { return word(words, channel, 4 / BYTES * i); }), is_plain);
      });
    });
  }

  template <int PIXEL> DEVICE void bytes() const {
    pixels<PIXEL, PIXEL>([](auto &words, int channel, int x) {
      int first = x * PIXEL + channel, second = first + PIXEL;
      if constexpr (BYTES == 1)
        return words.gather(first, second, second + PIXEL, second + 2 * PIXEL);
      if (first / 4 == second / 4)
        return __byte_perm(words.at[first / 4], 0, 0x0404 | first % 4 << 4 | second % 4 << 12);
      return words.gather(first, first, second, second) & 0xff00ff00;
    });
  }

  template <int CHANNELS> DEVICE void halves() const {
    Wording wording = source.wording;
    uint32_t swap = wording.big_endian ? 0x1111 : 0;
    pixels<2 * CHANNELS, CHANNELS>([=](auto &words, int channel, int x) {
      int first = x * CHANNELS + channel, second = first + CHANNELS;
      uint32_t order = 0x5410 + first % 2 * 0x22 + second % 2 * 0x2200;
      return wording.values_of(
          __byte_perm(words.at[first / 2], words.at[second / 2], order ^ swap));
    });
  }

  DEVICE void tens_and_two() const {
    pixels<4, 4>([](auto &words, int channel, int x) {
      int up = channel == 3 ? 0 : 22 - 10 * channel;
      return __byte_perm(words.at[x] << up, words.at[x + 1] << up, 0x7632) &
             (channel == 3 ? 0xc000c000 : 0xffc0ffc0);
    });
  }

  /* A group starts anywhere in a word, so its words are first shifted to start with it. */
  template <int CHANNELS> DEVICE void threes() const {
    constexpr int SAMPLES = GROUP<BYTES> * CHANNELS, N = (SAMPLES + 2) / 3;
    int skipped = first_pixel() * CHANNELS - first_byte(source, tile) / 4 * 3;
    source.region.for_groups(source.region.rows, [&](int index, int group, int row) {
      uint32_t first = skipped + (flip_x ? source.region.groups - 1 - group : group) * SAMPLES;
      const uint32_t *from =
          &shared_at<uint32_t>(source.bytes.offset + row * source.bytes.pitch) + first / 3;
      uint32_t words[N];
#pragma unroll
      for (int i = 0; i < N; i++)
        words[i] = __funnelshift_r(from[i] << 2, from[i + 1], 2 + first % 3 * 10);
#pragma unroll
      for (int channel = 0; channel < CHANNELS; channel++) {
        auto at_top = [&](int x) {
          int sample = x * CHANNELS + channel;
          return words[sample / 3] << (22 - sample % 3 * 10);
        };
        if (source.sheets[channel] != NO_SHEET)
          put(channel, index, chunk_of([&](int i) {
                return __byte_perm(at_top(2 * i), at_top(2 * i + 1), 0x7632) & 0xffc0ffc0;
              }),
              false);
      }
    });
  }

  /* A frame's later planes have fewer kinds of storage. The second may be a view of the first. */
  template <int SLOT> DEVICE void read() const {
    Storage storage = source.storage;
    if (BYTES == 1 && source.is_direct)
      return;
    if (storage == BYTES_1_1 || (BYTES == 1 && SLOT > 1))
      bytes<1>();
    else if (SLOT <= 1 && storage == BYTES_2_1)
      bytes<2>();
    else if (SLOT == 0 && storage == BYTES_3_1)
      bytes<3>();
    else if (SLOT <= 1 && (storage == BYTES_4_1 || BYTES == 1))
      bytes<4>();
    else if constexpr (BYTES == 2)
      read_deep<SLOT>(storage);
  }

  template <int SLOT> DEVICE void read_deep(Storage storage) const {
    if (storage == BYTES_2_2 || SLOT > 1)
      halves<1>();
    else if (SLOT == 1 && storage == BYTES_4_2)
      halves<2>();
    else if (storage == THREES || SLOT == 1)
      threes<SLOT == 0 ? 2 : 4>();
    else if (storage == BYTES_8_2)
      halves<4>();
    else
      tens_and_two();
  }
};

/* Sets the two values beyond each side of a picture, if the sheets reach that far. All of the block
 * calls it, with the sheets complete. */
template <int BYTES> DEVICE void set_margins(const Source &source, int2 tile) {
  struct alignas(BYTES) Value {
    uint8_t bytes[BYTES];
  };
  const Region &region = source.region;
  Margin margin = source.margin;
  int width = source.width, left = region.corner(tile).x, length = region.groups * GROUP<BYTES>;
  if (margin == MARGIN_UNUSED || (left >= 0 && left + length <= width))
    return;
  int x = threadIdx.x % 4 - 2;
  x += x < 0 ? 0 : width;
  int from =
      (margin == MARGIN_MIRRORS ? cif_mirrored(x, width) : cif_clamp(x, 0, width - 1)) - left;
  bool is_within = unsigned(x - left) < unsigned(length) && unsigned(from) < unsigned(length);
#pragma unroll 1
  for (int row = threadIdx.x / 4; is_within && row < region.rows; row += blockDim.x / 4)
#pragma unroll
    for (int sheet : source.sheets)
      if (sheet != NO_SHEET) {
        Value *values = &shared_at<Value>(sheet) + row * length;
        values[x - left] = values[from];
      }
  __syncthreads();
}
