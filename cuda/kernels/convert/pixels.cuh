/* Stores for kernels whose threads each make four pixels of three or four bytes. */
#pragma once

#include "cuda/kernels/convert/direct.cuh"

struct PixelRows {
  static constexpr int WIDTH = 4;
  Rows rows;
  int row_bytes; /* that may be written */
  int pixel_bytes;
  uint32_t
      order; /* makes a pixel from a word of the three colours and 255, and the source's pixel */

  PixelRows() = default;

  /* colour(channel) says which of the three a channel takes from its mix. */
  template <class Colour>
  PixelRows(const CifWork &work, Colour colour)
      : rows(work.target), row_bytes(writable_bytes(work.pass->target, work.target)),
        pixel_bytes(work.pass->target.layout.channels), order(0) {
    const CifConversion &plan = *work.pass->conversion;
    for (int i = 0; i < pixel_bytes; i++) {
      CifChannelSource channel = plan.channels[0][i];
      const CifMix &mix = plan.mixes[channel.mix];
      bool is_full = mix.n_inputs == 0 && cif_matrix_row(&mix.matrix, 0, 0, 0, 0) >> 8 >= 255;
      bool is_alpha = mix.inputs[0].component == CIF_MAX_COMPONENTS - 1;
      int byte = is_full ? 3 : is_alpha ? 4 + plan.components[3].channel : colour(channel);
      order |= byte << 4 * i;
    }
  }

  /* The colours are the results of one mix. */
  explicit PixelRows(const CifWork &work)
      : PixelRows(work, [](CifChannelSource channel) { return channel.result; }) {}

  /* Whether the target has such pixels. */
  static bool suit(CifLayout layout) {
    return layout.channels >= 3 && layout.depth == 8 && !layout.paired;
  }

  /* The shared memory that a block's stores take. */
  static constexpr int staged_bytes(int threads) {
    return threads * sizeof(Words<3>);
  }

  DEVICE uint32_t pixel(int3 colours, uint32_t source = 0) const {
    return select_bytes(saturate_bytes(colours.x, colours.y, colours.z, 255), source, order);
  }

  /* All of a warp calls these, in a block of up to WARPS. `left` is its first pixel. Threes of
   * words first become chunks, so that stores are whole sectors. */
  template <int WARPS> DEVICE void store_threes(Words<3> words, int left, int y) const {
    __shared__ Chunk staged[WARPS][24];
    int lane = threadIdx.x % 32, byte = 3 * left + lane * CHUNK_BYTES;
    Chunk *own = staged[threadIdx.x / 32];
    reinterpret_cast<Words<3> *>(own)[lane] = words;
    __syncwarp();
    if (lane < 24 && byte < row_bytes)
      at_byte<Chunk>(rows, byte, y) = own[lane];
    __syncwarp();
  }

  DEVICE void store_fours(Chunk pixels, int left, int y) const {
    if (int byte = 4 * left + threadIdx.x % 32 * CHUNK_BYTES; byte < row_bytes)
      at_byte<Chunk>(rows, byte, y) = pixels;
  }

  template <int WARPS> DEVICE void store(Chunk pixels, int left, int y) const {
    auto word = [&](int i) { return pixels.shuffled(i, [](int byte) { return byte + byte / 3; }); };
    if (pixel_bytes == 3)
      store_threes<WARPS>({{word(0), word(1), word(2)}}, left, y);
    else
      store_fours(pixels, left, y);
  }
};
