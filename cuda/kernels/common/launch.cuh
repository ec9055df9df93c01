/* One launch for all of a frame's planes: their rows of blocks are stacked in the grid's y. */
#pragma once

#include "cuda/kernels/kernels.h"

template <class Plane> struct Planes {
  Plane at[CIF_MAX_PLANES];
  int end[CIF_MAX_PLANES] = {};    /* one past each plane's last row of blocks */
  int origin[CIF_MAX_PLANES] = {}; /* where its row 0 is, or would be */
  int count = 0;
  dim3 grid = {0, 0, 1};

  void add(const Plane &plane, int blocks_across, int blocks_down, int first_down = 0) {
    origin[count] = int(grid.y) - first_down;
    grid.x = cif_max(grid.x, blocks_across);
    grid.y += blocks_down;
    at[count] = plane;
    for (int i = count++; i < CIF_MAX_PLANES; i++)
      end[i] = grid.y;
  }

  /* Adds the blocks, each `block_rows` high, that cover the rows from `top` up to `bottom`. */
  void cover(const Plane &plane, int blocks_across, int top, int bottom, int block_rows) {
    int first = top / block_rows;
    add(plane, blocks_across, cif_divide_up(bottom, block_rows) - first, first);
  }

  /* The plane that a row of blocks belongs to; `block_row` becomes the row within it. */
  __device__ const Plane &find(int &block_row) const {
    int index = (block_row >= end[0]) + (block_row >= end[1]) + (block_row >= end[2]);
    block_row -= origin[index];
    return at[index];
  }
};

/* It may start once all of this kernel's blocks have said so or ended. */
static __device__ __forceinline__ void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* The next kernel cannot start meanwhile, unless it has been let. */
static __device__ __forceinline__ void await_previous_kernel_only() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Every kernel calls this before it touches a frame. Until then it may overlap the previous one,
 * which hides about a microsecond of each launch. */
static __device__ __forceinline__ void await_previous_kernel() {
  let_next_kernel_start();
  await_previous_kernel_only();
}

static __device__ __forceinline__ void await_previous_kernel_before_next() {
  await_previous_kernel_only();
  let_next_kernel_start();
}

static __device__ __forceinline__ void set_mark(CifMark mark) {
  *mark.word = mark.value;
}

/* Whether an earlier kernel has set it. */
static __device__ __forceinline__ bool await_mark(CifMark mark) {
  await_previous_kernel();
  return *mark.word == mark.value;
}

/* Fewer rows of blocks, for a kernel that loops over them and mostly has nothing to do. */
static inline dim3 idle_grid(const CifGpu *gpu, dim3 grid) {
  constexpr int BLOCKS_EACH = 6;
  return {grid.x, unsigned(cif_clamp(BLOCKS_EACH * gpu->multiprocessors / grid.x, 1, grid.y))};
}

/* Unlike a load, this is safe before await_previous_kernel(). */
static __device__ __forceinline__ void prefetch_to_l2(const void *address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <class Parameters>
cudaError_t start(const CifGpu *gpu, cudaStream_t stream, void (*kernel)(Parameters), dim3 grid,
                  dim3 block, const Parameters &parameters, size_t shared_bytes = 0) {
  cudaLaunchAttribute early = {};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, &early, gpu->starts_early};
  void *arguments[] = {const_cast<Parameters *>(&parameters)};
  return cudaLaunchKernelExC(&config, reinterpret_cast<const void *>(kernel), arguments);
}

template <class Plane>
cudaError_t start(const CifLaunch *launch, void (*kernel)(Planes<Plane>), dim3 block,
                  const Planes<Plane> &planes, size_t shared_bytes = 0) {
  return start(launch->gpu, launch->stream, kernel, planes.grid, block, planes, shared_bytes);
}
