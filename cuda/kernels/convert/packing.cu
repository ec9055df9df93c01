/* Packed 4:2:2 to and from a luma plane and a two-channel chroma plane. */
#include "cuda/kernels/common/launch.cuh"
#include "cuda/kernels/common/words.cuh"

namespace {

constexpr int BLOCK_WIDTH = 32, BLOCK_HEIGHT = 8;

struct Packing {
  CifRows packed, luma, chroma;
  int width, rows; /* of luma */
  bool luma_first, packs;
};

/* A thread takes a chunk of packed pixels. Those are streamed, to leave the cache to the planes. */
__global__ void packing_kernel(const __grid_constant__ Packing packing) {
  int x = (blockIdx.x * BLOCK_WIDTH + threadIdx.x) * CHUNK_BYTES / 2;
  int y = blockIdx.y * BLOCK_HEIGHT + threadIdx.y;
  await_previous_kernel();
  if (x >= packing.width || y >= packing.rows)
    return;
  auto half = [=](CifRows plane) {
    return reinterpret_cast<Words<2> *>(plane.data + y * plane.stride + x);
  };
  auto *packed = reinterpret_cast<uint4 *>(packing.packed.data + y * packing.packed.stride + 2 * x);
  Words<2> *even = half(packing.luma_first ? packing.luma : packing.chroma);
  Words<2> *odd = half(packing.luma_first ? packing.chroma : packing.luma);
  if (!packing.packs) {
    uint4 words = __ldcs(packed);
    Chunk chunk = {{words.x, words.y, words.z, words.w}};
    *even = {{chunk.gather(0, 2, 4, 6), chunk.gather(8, 10, 12, 14)}};
    *odd = {{chunk.gather(1, 3, 5, 7), chunk.gather(9, 11, 13, 15)}};
    return;
  }
  Words<2> evens = *even, odds = *odd;
  Chunk halves = {{evens.at[0], evens.at[1], odds.at[0], odds.at[1]}}, chunk;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    chunk.at[i] = halves.shuffled(i, [](int byte) { return byte % 2 * 8 + byte / 2; });
    if (x + 2 * i + 1 == packing.width)
      chunk.at[i] = __byte_perm(chunk.at[i], 0, packing.luma_first ? 0x3010 : 0x1210);
  }
  __stcs(packed, make_uint4(chunk.at[0], chunk.at[1], chunk.at[2], chunk.at[3]));
}

} // namespace

cudaError_t cif_launch_packing(const CifLaunch *launch) {
  const CifWork &work = launch->works[0];
  bool packs = work.pass->kind == CIF_PASS_PACK;
  CifSurface luma = packs ? work.pass->source : work.pass->target;
  Packing packing = {packs ? work.target : work.source,
                     packs ? work.source : work.target,
                     work.chroma,
                     luma.width,
                     luma.height,
                     work.pass->packing.luma_channel == 0,
                     packs};
  dim3 grid(cif_divide_up(2 * luma.width, BLOCK_WIDTH * CHUNK_BYTES),
            cif_divide_up(luma.height, BLOCK_HEIGHT));
  return start(launch->gpu, launch->stream, packing_kernel, grid, dim3(BLOCK_WIDTH, BLOCK_HEIGHT),
               packing);
}
