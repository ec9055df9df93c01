/* Copies rows across the bus. A copy engine would first finish whatever other streams have queued.
 */
#include "cuda/kernels/common/launch.cuh"

namespace {

constexpr int THREADS = 256, UNITS_EACH = 4;

struct Copy {
  CifRows to, from;
  int row_bytes;
};

/* Each thread has all of its loads in flight at once. */
template <class Unit> __global__ void copy_kernel(const __grid_constant__ Copy copy) {
  const uint8_t *from = copy.from.data + blockIdx.y * copy.from.stride;
  uint8_t *to = copy.to.data + blockIdx.y * copy.to.stride;
  int first = blockIdx.x * THREADS * UNITS_EACH + threadIdx.x,
      whole = copy.row_bytes / sizeof(Unit);
  int last_bytes = whole * sizeof(Unit) + first;
  await_previous_kernel();
  Unit units[UNITS_EACH];
  for (int i = 0; i < UNITS_EACH; i++)
    if (first + i * THREADS < whole)
      units[i] = reinterpret_cast<const Unit *>(from)[first + i * THREADS];
  if (last_bytes < copy.row_bytes)
    to[last_bytes] = from[last_bytes];
  for (int i = 0; i < UNITS_EACH; i++)
    if (first + i * THREADS < whole)
      reinterpret_cast<Unit *>(to)[first + i * THREADS] = units[i];
}

template <class Unit>
cudaError_t launch(const CifGpu *gpu, cudaStream_t stream, Copy copy, int rows) {
  dim3 grid(cif_divide_up(copy.row_bytes, THREADS * UNITS_EACH * sizeof(Unit)), rows);
  return start(gpu, stream, copy_kernel<Unit>, grid, THREADS, copy);
}

} // namespace

cudaError_t cif_launch_copy(const CifGpu *gpu, cudaStream_t stream, CifRows to, CifRows from,
                            int row_bytes, int rows) {
  uintptr_t bits =
      uintptr_t(to.data) | uintptr_t(from.data) | (rows > 1 ? to.stride | from.stride : 0);
  auto aligned = bits % 16 == 0 ? launch<uint4> : launch<uint32_t>;
  return aligned(gpu, stream, {to, from, row_bytes}, rows);
}
