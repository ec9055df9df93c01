/* From the sheets of components to those of results: resampling, light and the matrix. */
#pragma once

#include "cuda/kernels/convert/bytes.cuh"
#include "cuda/kernels/convert/resample.cuh"

static DEVICE void pass_through_light(const CifLightSteps &steps, Group<2> (&values)[3]) {
  auto apply = [&](LightKind kind) {
    CifLightSteps known = steps_of(kind, steps);
#pragma unroll
    for (int i = 0; i < GROUP<2>; i++) {
      int rgb[] = {values[0][i], values[1][i], values[2][i]};
      cif_light_pass(&shared_at<CifLight>(0), &known, rgb);
#pragma unroll
      for (int row = 0; row < 3; row++)
        values[row][i] = rgb[row];
    }
  };
  /* With no branch between them, the loads of a group's values overlap. */
  switch (kind_of(steps)) {
  case LIGHT_GAMMA:
    return apply(LIGHT_GAMMA);
  case LIGHT_SDR:
    return apply(LIGHT_SDR);
  case LIGHT_PQ:
    return apply(LIGHT_PQ);
  default:
    return apply(LIGHT_HLG);
  }
}

/* WEIGHED has a bit for each input that the row may weigh. */
template <int BYTES, int WEIGHED>
DEVICE void put_result(const Mix &mix, int row, Place place, const Group<BYTES> (&values)[3]) {
  auto result = [&](int i) {
    return cif_matrix_row(&mix.matrix, row, values[0][i], WEIGHED & 2 ? values[1][i] : 0,
                          WEIGHED & 4 ? values[2][i] : 0);
  };
  chunk_at(mix.results[row], place) = saturated<BYTES, GROUP<BYTES>>(result);
}

/* Calls visit(place) for this thread's share of the groups. */
template <class Visit> DEVICE void for_places(const Mix &mix, Visit visit) {
  int thread = int(threadIdx.x) - mix.first_thread;
  if (unsigned(thread) >= unsigned(mix.threads))
    return;
  Place place = {thread & ((1 << mix.group_bits) - 1), thread >> mix.group_bits};
#pragma unroll 1
  for (; place.row < mix.rows; place.row += mix.threads >> mix.group_bits)
    visit(place);
}

static DEVICE void mix_bytes(const Mix &mix) {
  for_places(mix, [&](Place place) {
    Chunk inputs[3];
#pragma unroll
    for (int i = 0; i < 3; i++)
      inputs[i] = chunk_at({mix.inputs[i], (i == 0 ? mix.first : mix.rest).pitch}, place);
#pragma unroll
    for (int row = 0; row < 3; row++) {
      if (row > 0 && row >= mix.n_results)
        return;
      chunk_at(mix.results[row], place) = chunk_of([&](int word) {
        return matrix_bytes(mix.matrix, row,
                            {inputs[0].at[word], inputs[1].at[word], inputs[2].at[word]});
      });
    }
  });
}

/* N is 1 or 3; an input that the mix lacks has no weight. `light` may be null. */
template <int BYTES, int N> DEVICE void mix_rows(const Mix &mix, const CifLightSteps *light) {
  for_places(mix, [&](Place place) {
    Group<BYTES> values[3];
    if constexpr (N == 3)
      sample<BYTES, 2>(mix.rest, mix.inputs + 1, place, values + 1);
    if (N == 1 || mix.n_inputs != 2)
      sample<BYTES, 1>(mix.first, mix.inputs, place, values);
    else
      memset(values[0], 0, sizeof values[0]);
    if constexpr (BYTES == 2)
      if (light)
        pass_through_light(*light, values);
    if (N == 3 && mix.is_from_yuv) {
      put_result<BYTES, 0b101>(mix, 0, place, values);
      put_result<BYTES, 0b111>(mix, 1, place, values);
      put_result<BYTES, 0b011>(mix, 2, place, values);
      return;
    }
#pragma unroll
    for (int row = 0; row < N; row++)
      if (row == 0 || row < mix.n_results)
        put_result<BYTES, (1 << N) - 1>(mix, row, place, values);
  });
}

/* Only the first two mixes can have several inputs or results. */
template <int BYTES, bool HAS_LIGHT> DEVICE void mix_all(const Conversion &conversion) {
  /* One copy of the code for light, which is as large as the instruction cache. */
#pragma unroll 1
  for (int i = 0; HAS_LIGHT && i < conversion.n_mixes; i++) {
    const Mix &mix = conversion.mixes[i];
    bool is_lit = i < conversion.n_lit_mixes;
    if (is_lit || mix.n_inputs > 1)
      mix_rows<BYTES, 3>(mix, is_lit ? &conversion.light_steps : nullptr);
    else
      mix_rows<BYTES, 1>(mix, nullptr);
  }
  if (HAS_LIGHT)
    return;
  for_slots(conversion.n_mixes, [&](auto slot) {
    const Mix &mix = conversion.mixes[slot];
    if (BYTES == 1 && slot == 0 && mix.takes_bytes)
      mix_bytes(mix);
    else if (slot < 2 && mix.n_inputs > 1)
      mix_rows<BYTES, 3>(mix, nullptr);
    else
      mix_rows<BYTES, 1>(mix, nullptr);
  });
}
