/* Light's tables in shared memory. */
#pragma once

#include "core/math/light.h"
#include "cuda/kernels/convert/values.cuh"
#include "cuda/kernels/kernels.h"

#include <cuda_pipeline.h>

/* Which of its steps a light takes, for code without branches between a thread's values. */
enum LightKind { LIGHT_GAMMA, LIGHT_SDR, LIGHT_PQ, LIGHT_HLG };

static __host__ __device__ LightKind kind_of(const CifLightSteps &steps) {
  return steps.is_gamma           ? LIGHT_GAMMA
         : steps.has_display_gain ? LIGHT_HLG
         : steps.has_tone_gain    ? LIGHT_PQ
                                  : LIGHT_SDR;
}

/* The steps, with what their kind implies as constants. */
static DEVICE CifLightSteps steps_of(LightKind kind, CifLightSteps steps) {
  steps.is_gamma = kind == LIGHT_GAMMA;
  steps.has_tone_gain = kind >= LIGHT_PQ;
  steps.has_display_gain = kind == LIGHT_HLG;
  return steps;
}

/* The start of a CifLight that holds all the tables for a kind. */
constexpr __host__ __device__ int table_bytes(LightKind kind) {
  return kind == LIGHT_GAMMA ? offsetof(CifLight, encode)
         : kind == LIGHT_SDR ? offsetof(CifLight, tone_gain)
         : kind == LIGHT_PQ  ? offsetof(CifLight, display_gain)
                             : offsetof(CifLight, steps);
}

/* Whether so many blocks fit a multiprocessor's shared memory at once. */
static bool blocks_fit(const CifGpu *gpu, int blocks, int shared_bytes) {
  constexpr int RESERVED_BYTES = 1024;
  return blocks * (shared_bytes + RESERVED_BYTES) <= gpu->shared_bytes_per_multiprocessor;
}

/* On the device, if the launch's conversion has one. */
static const CifLight *light_of(const CifLaunch *launch) {
  return reinterpret_cast<const CifLight *>(launch->tables + launch->works[0].table);
}

/* Starts copying them. All of the block calls it. */
static DEVICE void fetch_tables(Chunk *to, const void *from, int bytes) {
#pragma unroll 1
  for (int i = threadIdx.x; i < bytes / CHUNK_BYTES; i += blockDim.x)
    __pipeline_memcpy_async(to + i, static_cast<const Chunk *>(from) + i, CHUNK_BYTES);
}

static DEVICE void await_tables() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

/* For a kernel that has nothing else in shared memory. */
static DEVICE const CifLight *await_gamma(const CifLight *light) {
  __shared__ Chunk table[table_bytes(LIGHT_GAMMA) / CHUNK_BYTES];
  fetch_tables(table, light, sizeof table);
  await_tables();
  return reinterpret_cast<const CifLight *>(table);
}

/* HDR's tables, with `copies` of each entry for light: 4 to 32, a power of two. The lanes of a warp
 * then meet in the banks less, or never. */
struct SpreadTables {
  int32_t decode[sizeof(CifLight::decode) / 4], tone_gain[sizeof(CifLight::tone_gain) / 4];

  static int bytes(LightKind kind, int copies) {
    return sizeof(SpreadTables) + (kind == LIGHT_HLG ? 2 : 1) * copies * sizeof(CifLight::encode);
  }

  /* All of the block calls it. */
  template <LightKind KIND> DEVICE CifLightTables fill(const CifLight *light, unsigned copies) {
    int32_t *encode = reinterpret_cast<int32_t *>(this + 1),
            *gain = encode + CIF_LIGHT_CELLS * copies;
    fetch_tables(reinterpret_cast<Chunk *>(decode), light->decode, sizeof decode);
    fetch_tables(reinterpret_cast<Chunk *>(tone_gain), light->tone_gain, sizeof tone_gain);
    auto spread = [&](int32_t *to, const int32_t *from) {
#pragma unroll 4
      for (unsigned i = 4 * threadIdx.x; i < CIF_LIGHT_CELLS * copies; i += 4 * blockDim.x) {
        uint32_t entry = __ldg(from + (i >> (__ffs(copies) - 1)));
        *reinterpret_cast<Chunk *>(to + i) = {{entry, entry, entry, entry}};
      }
    };
    spread(encode, light->encode);
    if (KIND == LIGHT_HLG)
      spread(gain, light->display_gain);
    await_tables();
    return {decode, encode, tone_gain, gain, copies, threadIdx.x & (copies - 1)};
  }
};
