/* A group of a mix from the sheets of its components. One instruction weighs a word of values. */
#pragma once

#include "cuda/kernels/convert/tile.cuh"

template <int BYTES> using Group = int[GROUP<BYTES>];

/* Value i's sum, with a word that holds its taps. Neighbours take turns with the weights. */
template <int BYTES> DEVICE int weigh(uint32_t taps, const uint32_t *weights, int i, int sum) {
  if (BYTES == 1)
    return __dp4a(taps, weights[i % 4], uint32_t(sum));
  return i % 2 ? __dp2a_hi(taps, *weights, uint32_t(sum))
               : __dp2a_lo(taps, *weights, uint32_t(sum));
}

/* Adds one row's weighted taps to a group's sums. `at` is the word with the group's first. */
template <int BYTES, Across ACROSS>
DEVICE void add_row(int at, const uint32_t *weights, int skew_bits, Group<BYTES> &sums) {
  constexpr int PER_WORD = 4 / BYTES;
  auto add = [&](auto taps) {
#pragma unroll
    for (int i = 0; i < GROUP<BYTES>; i++)
      sums[i] = weigh<BYTES>(taps(i), weights, i, sums[i]);
  };
  if constexpr (ACROSS == ACROSS_COPIES) {
    Chunk words = shared_at<Chunk>(at);
    add([&](int i) { return words.at[i / PER_WORD]; });
  } else if constexpr (ACROSS == ACROSS_DOUBLES) {
    Words<2> first = shared_at<Words<2>>(at);
    uint32_t words[] = {first.at[0], first.at[1], shared_at<uint32_t>(at + 8)};
    add([&](int i) {
      int half = i / PER_WORD, skew = BYTES == 2 && i % 2 ? skew_bits : 0;
      return __funnelshift_rc(words[half / 2], words[half / 2 + 1], half % 2 * 16 + skew);
    });
  } else if constexpr (ACROSS == ACROSS_SHIFTS) {
    const uint32_t *from = &shared_at<uint32_t>(at);
    auto word = [&](int i) { return __funnelshift_r(from[i], from[i + 1], skew_bits); };
    add([&](int i) {
      int half = i * BYTES / 2;
      return half % 2 ? straddle(word(half / 2), word(half / 2 + 1)) : word(half / 2);
    });
  } else {
    /* The first tap is the last value before two whole chunks. */
    Words<8> whole = shared_at<Words<8>>(at + 4);
    auto word = [&](int i) {
      return i > 0 && i < 9 ? whole.at[i - 1] : shared_at<uint32_t>(at + 4 * i);
    };
    auto from_value = [&](int value) {
      int byte = 4 + (value - 1) * BYTES;
      return __funnelshift_r(word(byte / 4), word(byte / 4 + 1), byte % 4 * 8);
    };
#pragma unroll
    for (int i = 0; i < GROUP<BYTES>; i++) {
      sums[i] = weigh<BYTES>(from_value(2 * i), weights, 0, sums[i]);
      if (BYTES == 2)
        sums[i] = weigh<BYTES>(from_value(2 * i + 2), weights, 1, sums[i]);
    }
  }
}

/* A group in its tile. */
struct Place {
  int group, row;
};

static DEVICE Chunk &chunk_at(Sheet sheet, Place place) {
  return shared_at<Chunk>(sheet.offset + place.row * sheet.pitch + place.group * CHUNK_BYTES);
}

template <int BYTES, int N, Across ACROSS>
DEVICE void add_rows(const Sampling &sampling, const int *inputs, Place place, Group<BYTES> *sums) {
  constexpr int STEP = ACROSS == ACROSS_DOUBLES ? 8 : ACROSS == ACROSS_HALVES ? 32 : CHUNK_BYTES;
  int position = sampling.rows.start + place.row * sampling.rows.step;
  int at = (position >> CIF_SITE_BITS) * sampling.pitch + place.group * STEP;
  auto add = [&](int row, int weight) {
    uint32_t weights[4];
#pragma unroll
    for (int k = 0; k < 4; k++)
      weights[k] = sampling.weights[k] * weight;
#pragma unroll
    for (int i = 0; i < N; i++)
      add_row<BYTES, ACROSS>(inputs[i] + at + row * sampling.pitch, weights, sampling.skew_bits,
                             sums[i]);
  };
#pragma unroll
  for (int i = 0; i < N * GROUP<BYTES>; i++)
    sums[i / GROUP<BYTES>][i % GROUP<BYTES>] = BYTES == 1 ? 0 : 1 << (sampling.shift - 1);
  if (sampling.down != DOWN_HALVES) {
    int lower = position % unsigned(CIF_SITE_ONE);
    add(0, CIF_SITE_ONE - lower);
    if (lower)
      add(1, lower);
    return;
  }
  /* Groups that are two chunks apart would meet in the banks, unless they take other rows. */
  int swaps = ACROSS == ACROSS_HALVES && place.group & 4;
  auto add_tap = [&](int k) { add(k ^ swaps, sampling.halving >> 8 * (k ^ swaps) & 255); };
  add_tap(0);
#pragma unroll 1
  for (int k = 1; k < 4; k++)
    add_tap(k);
}

/* N components that are sampled alike. */
template <int BYTES, int N>
DEVICE void resample(const Sampling &sampling, const int *inputs, Place place,
                     Group<BYTES> *values) {
  if (sampling.across == ACROSS_DOUBLES)
    add_rows<BYTES, N, ACROSS_DOUBLES>(sampling, inputs, place, values);
  else if (sampling.across == ACROSS_HALVES)
    add_rows<BYTES, N, ACROSS_HALVES>(sampling, inputs, place, values);
  else if (sampling.across == ACROSS_COPIES)
    add_rows<BYTES, N, ACROSS_COPIES>(sampling, inputs, place, values);
  else
    add_rows<BYTES, N, ACROSS_SHIFTS>(sampling, inputs, place, values);
#pragma unroll
  for (int i = 0; BYTES == 2 && i < N * GROUP<BYTES>; i++)
    values[i / GROUP<BYTES>][i % GROUP<BYTES>] >>= sampling.shift;
}

template <int BYTES, int N>
DEVICE void sample(const Sampling &sampling, const int *inputs, Place place, Group<BYTES> *values) {
  if (!sampling.copies())
    return resample<BYTES, N>(sampling, inputs, place, values);
#pragma unroll
  for (int input = 0; input < N; input++) {
    Chunk words = chunk_at({inputs[input], sampling.pitch}, place);
#pragma unroll
    for (int i = 0; i < GROUP<BYTES>; i++)
      values[input][i] = __byte_perm(words.at[i * BYTES / 4], 0,
                                     BYTES == 1 ? 0x4404 | i % 4 << 4
                                     : i % 2    ? 0x4432
                                                : 0x4410);
  }
}
