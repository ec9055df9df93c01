/* Light's tables in shared memory. */
#pragma once

#include "core/math/light.h"
#include "cuda/kernels/convert/values.cuh"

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

/* Starts copying them. All of the block calls it. */
static DEVICE void fetch_tables(Chunk *to, const CifLight *light, int bytes) {
#pragma unroll 1
  for (int i = threadIdx.x; i < bytes / CHUNK_BYTES; i += blockDim.x)
    __pipeline_memcpy_async(to + i, reinterpret_cast<const Chunk *>(light) + i, CHUNK_BYTES);
}

/* For a kernel that has nothing else in shared memory. */
template <LightKind KIND> DEVICE const CifLight *await_tables(const CifLight *light) {
  __shared__ Chunk tables[table_bytes(KIND) / CHUNK_BYTES];
  fetch_tables(tables, light, sizeof tables);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  return reinterpret_cast<const CifLight *>(tables);
}
