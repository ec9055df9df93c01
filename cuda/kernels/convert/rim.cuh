/* A filter that halves drops its taps beyond the picture, and so needs a division there. Those
 * samples all lie on the rim of their window. The block makes them again, one to a thread. */
#pragma once

#include "cuda/kernels/convert/tile.cuh"

/* `first` is the tile's first sample, and `offset` that of the word with its first tap. */
template <int BYTES>
DEVICE int resample_one(const Sampling &sampling, int offset, int2 first, int2 at) {
  CifTriangle across = cif_triangle(sampling.x, at.x), down = cif_triangle(sampling.y, at.y);
  offset += (sampling.across == ACROSS_DOUBLES ? 0 : sampling.skew_bits / 8) +
            (across.first - cif_triangle(sampling.x, first.x).first) * BYTES +
            (down.first - cif_triangle(sampling.y, first.y).first) * sampling.pitch;
  unsigned sum = 0, weights = 0;
#pragma unroll
  for (int i = 0; i < 16; i++) {
    int weight = cif_triangle_weight(across, i % 4, sampling.width) *
                 cif_triangle_weight(down, i / 4, sampling.height);
    int tap = offset + i / 4 * sampling.pitch + i % 4 * BYTES;
    if (weight)
      sum += weight * (BYTES == 1 ? shared_at<uint8_t>(tap) << 8 : shared_at<uint16_t>(tap));
    weights += weight;
  }
  return cif_resampled(sum, weights) >> sampling.makes_halves;
}

/* `light` may be null. */
template <int BYTES>
DEVICE void mix_one(const Mix &mix, const CifLightSteps *light, int2 first, int2 at) {
  int a = 0, b = 0, c = 0;
#pragma unroll 1
  for (int i = mix.n_inputs == 2; i < (mix.n_inputs == 1 && !light ? 1 : 3); i++) {
    int value = resample_one<BYTES>(i == 0 ? mix.first : mix.rest, mix.inputs[i], first, at);
    a = i == 0 ? value : a, b = i == 1 ? value : b, c = value;
  }
  int values[] = {a, b, c};
  if (light)
    cif_light_pass(&shared_at<CifLight>(0), light, values);
#pragma unroll 1
  for (int row = 0; row < mix.n_results; row++) {
    int result = cif_clamp(cif_matrix_row(&mix.matrix, row, values[0], values[1], values[2]), 0,
                           (1 << 8 * BYTES) - 1);
    Sheet sheet = mix.results[row];
    int to = sheet.offset + (at.y - first.y) * sheet.pitch + (at.x - first.x) * BYTES;
    if (BYTES == 1)
      shared_at<uint8_t>(to) = result;
    else
      shared_at<uint16_t>(to) = result;
  }
}

/* The rim's top and bottom within the tile come first, then its sides without their ends. */
template <int BYTES> DEVICE void mix_rim(const Mix &mix, const CifLightSteps *light, int2 tile) {
  int2 first = {tile.x * mix.tile_width, tile.y * mix.rows};
  CifRect rim = mix.rim, in_tile = {first.x, first.y, mix.tile_width, mix.rows};
  int last_x = rim.x + rim.width - 1, last_y = rim.y + rim.height - 1, across = 2 * mix.tile_width;
#pragma unroll 1
  for (int i = threadIdx.x; i < across + 2 * mix.rows; i += blockDim.x) {
    bool is_side = i >= across, is_far = is_side ? i % 2 : i >= mix.tile_width;
    int2 at = is_side ? int2{is_far ? last_x : rim.x, first.y + (i - across) / 2}
                      : int2{first.x + i - is_far * mix.tile_width, is_far ? last_y : rim.y};
    bool is_repeat = is_side ? at.y == rim.y || at.y == last_y || (is_far && rim.width == 1)
                             : is_far && rim.height == 1;
    if (!is_repeat && contains(rim, at) && contains(in_tile, at))
      mix_one<BYTES>(mix, light, first, at);
  }
}

/* All of the block calls it, with the results complete. */
template <int BYTES, bool HAS_LIGHT> DEVICE void mix_rims(const Conversion &conversion, int2 tile) {
  if (contains(conversion.inner_tiles, tile))
    return;
#pragma unroll 1
  for (int i = 0; i < conversion.n_mixes; i++)
    if (conversion.mixes[i].rim.width > 0)
      mix_rim<BYTES>(conversion.mixes[i],
                     HAS_LIGHT && i < conversion.n_lit_mixes ? &conversion.light_steps : nullptr,
                     tile);
  __syncthreads();
}
