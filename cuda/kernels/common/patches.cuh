/* Copies patches of a picture to shared memory in the background. From sm_90 on, the tensor memory
 * accelerator does it for one instruction. That also keeps the copy out of the L1 cache's queue, in
 * which any later load, even a hit, would wait for it. */
#pragma once

#include "cuda/kernels/common/planes.cuh"

#include <cuda_pipeline.h>

/* On sm_120 the cluster form calls into the driver; toolkits that know that GPU have the other. */
#if CUDART_VERSION >= 12080
#define PATCH_SPACE "shared::cta"
#else
#define PATCH_SPACE "shared::cluster"
#endif

/* The accelerator's patches have at most 256 rows of 256 elements. */
constexpr int PATCH_ELEMENT_BYTES = 8, MAX_PATCH_ROWS = 256;
static_assert(CIF_MAX_PATCH_PITCH == 256 * PATCH_ELEMENT_BYTES);

struct PatchSource {
  CUtensorMap map;
  int pitch, rows; /* of a patch; the pitch is whole chunks */

  cudaError_t describe(const CifGpu *gpu, const Picture &picture, int patch_pitch, int patch_rows) {
    pitch = patch_pitch, rows = patch_rows;
    if (!gpu->is_hopper)
      return cudaSuccess;
    cuuint64_t size[] = {
        cuuint64_t(cif_divide_up(picture.left + picture.bytes, PATCH_ELEMENT_BYTES)),
        cuuint64_t(picture.rows)};
    cuuint64_t stride = picture.stride;
    cuuint32_t patch[] = {cuuint32_t(pitch / PATCH_ELEMENT_BYTES), cuuint32_t(rows)},
               spacing[] = {1, 1};
    CUresult status = gpu->encode_map(
        &map, CU_TENSOR_MAP_DATA_TYPE_UINT64, 2, const_cast<uint8_t *>(picture.top), size, &stride,
        patch, spacing, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    forbid_fetching_beyond((size[1] - 1) * stride + size[0] * PATCH_ELEMENT_BYTES);
    return cudaError_t(status);
  }

  /* Bit 85 lets Blackwell touch the first 128 KiB from a map's address. Drivers set it for smaller
   * pictures too if their rows are padded, and the GPU then faults now and then. Clearing it is the
   * remedy in NVIDIA's notes for driver 595.71.05; Hopper ignores the bit. */
  void forbid_fetching_beyond(cuuint64_t picture_bytes) {
    if (picture_bytes < 128 << 10)
      map.opaque[85 / 64] &= ~(cuuint64_t(1) << 85 % 64);
  }

  /* Calls visit(chunk, x, y) for this thread's share of a patch, with the picture's byte and row.
   */
  template <class Visit>
  DEVICE void for_chunks(uint8_t *patch, int left_byte, int top, Visit visit) const {
    constexpr int LANES = 4;
#pragma unroll 1
    for (int row = threadIdx.x / LANES; row < rows; row += blockDim.x / LANES)
#pragma unroll 1
      for (int x = threadIdx.x % LANES * CHUNK_BYTES; x < pitch; x += LANES * CHUNK_BYTES)
        visit(*reinterpret_cast<Chunk *>(patch + row * pitch + x), left_byte + x, top + row);
  }
};

#if __CUDA_ARCH__ >= 800
constexpr bool COPIES_IN_BACKGROUND = true;
#else
constexpr bool COPIES_IN_BACKGROUND = false;
#endif

/* Without the accelerator, this many threads share a row. */
constexpr int ROW_LANES = 8;

/* A thread's next few chunks of a row that has `bytes` from the first on. */
class RowBatch {
  static constexpr int COUNT = 4, SPACING = ROW_LANES * CHUNK_BYTES;
  uint4 chunks[COUNT];

  template <class Visit> static DEVICE void for_chunks(int bytes, Visit visit) {
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      if (i * SPACING < bytes)
        visit(i, i * SPACING);
  }

public:
  static constexpr int BYTES = COUNT * SPACING;

  DEVICE void load(const uint8_t *from, int bytes) {
    for_chunks(bytes, [&](int i, int x) {
      chunks[i] = __ldcg(reinterpret_cast<const uint4 *>(from + x));
    });
  }

  DEVICE void store(uint8_t *to, int bytes) const {
    for_chunks(bytes, [&](int i, int x) { *reinterpret_cast<uint4 *>(to + x) = chunks[i]; });
  }

  static DEVICE void copy(uint8_t *to, const uint8_t *from, int bytes) {
    if constexpr (COPIES_IN_BACKGROUND) {
      for_chunks(bytes,
                 [=](int, int x) { __pipeline_memcpy_async(to + x, from + x, CHUNK_BYTES); });
    } else {
      RowBatch batch;
      batch.load(from, bytes);
      batch.store(to, bytes);
    }
  }
};

static DEVICE void copy_row(uint8_t *to, const uint8_t *from, int bytes) {
  int done = 0;
#pragma unroll 1
  do
    RowBatch::copy(to + done, from + done, bytes - done);
  while ((done += RowBatch::BYTES) < bytes);
}

/* A few patches in shared memory, which a block fills and uses in turn. All its threads make the
 * same calls. What a patch holds beyond the picture is unspecified. */
class Patches {
  const PatchSource &source;
  const Picture &picture;
  uint8_t *shared;
  int n_slots, first_barrier;

  DEVICE uint32_t barrier(int slot) const {
    return uint32_t(__cvta_generic_to_shared(shared)) + 8 * (first_barrier + slot);
  }

public:
  /* `shared` is aligned to CIF_PATCH_HEADER_BYTES, and so are the sizes of the patches if there are
   * several. The header's barriers before `first_barrier` have served others. */
  DEVICE Patches(const PatchSource &source, const Picture &picture, uint8_t *shared, int n_slots,
                 int first_barrier = 0)
      : source(source), picture(picture), shared(shared), n_slots(n_slots),
        first_barrier(first_barrier) {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x == 0) {
      asm volatile("prefetch.tensormap [%0];" ::"l"(&source.map));
      for (int slot = 0; slot < n_slots; slot++)
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier(slot)));
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();
#endif
  }

  DEVICE uint8_t *at(int slot) const {
    return shared + CIF_PATCH_HEADER_BYTES + slot * source.rows * source.pitch;
  }

  /* Starts filling a slot from an aligned byte of the picture, or takes the turn without doing so.
   */
  DEVICE void start(int slot, int left_byte, int top, bool is_wanted = true) const {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x != 0 || !is_wanted)
      return;
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier(slot)),
                 "r"(source.rows * source.pitch)
                 : "memory");
    asm volatile("cp.async.bulk.tensor.2d." PATCH_SPACE ".global.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%2, %3}], [%4];" ::"r"(uint32_t(__cvta_generic_to_shared(at(slot)))),
                 "l"(&source.map), "r"((picture.left + left_byte) / PATCH_ELEMENT_BYTES), "r"(top),
                 "r"(barrier(slot))
                 : "memory");
#else
    int x = max(-left_byte & -CHUNK_BYTES, 0) + threadIdx.x % ROW_LANES * CHUNK_BYTES;
    int bytes = min(source.pitch, picture.bytes - left_byte) - x;
    int end = is_wanted ? min(source.rows, picture.rows - top) : 0;
#pragma unroll 1
    for (int row = max(-top, 0) + threadIdx.x / ROW_LANES; row < end; row += blockDim.x / ROW_LANES)
      copy_row(at(slot) + row * source.pitch + x,
               reinterpret_cast<const uint8_t *>(picture.chunk_at(left_byte + x, top + row)),
               bytes);
    __pipeline_commit();
#endif
  }

  /* Follows changes that the threads have made to a patch, if its slot is to be filled again. */
  static DEVICE void share_changes() {
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
    __syncthreads();
  }

  /* Has the accelerator fetch a patch to the L2 cache. Unlike start(), this is safe before
   * await_previous_kernel(). */
  DEVICE void foresee(int left_byte, int top) const {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x == blockDim.x - 1)
      asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {%1, %2}];" ::"l"(&source.map),
                   "r"((picture.left + left_byte) / PATCH_ELEMENT_BYTES), "r"(top));
#endif
  }

  /* Waits for the oldest of the patches started; `round` counts the slot's earlier ones. */
  DEVICE void await(int slot, int round) const {
#if __CUDA_ARCH__ >= 900
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; "
                 "@!done bra again; }" ::"r"(barrier(slot)),
                 "r"(round & 1)
                 : "memory");
#else
    __pipeline_wait_prior(n_slots - 1);
    __syncthreads();
#endif
  }
};
