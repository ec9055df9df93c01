/* Sharpens after a filter that does not do so itself. */
#include "cuda/kernels/separable/sharpen.cuh"

namespace {

constexpr int THREADS = 128, ROW_CHUNKS = 32, BLOCK_ROWS = 16;

struct Plane {
  Picture picture;
  Target target;
  Sharpening sharpening;
};

template <int BYTES> __global__ void sharpen_kernel(const __grid_constant__ Planes<Plane> planes) {
  int block_row = blockIdx.y;
  const Plane &plane = planes.find(block_row);
  int top = block_row * BLOCK_ROWS;
  await_previous_kernel();
  plane.sharpening.run<BYTES, THREADS, ROW_CHUNKS>(plane.picture, plane.target,
                                                   blockIdx.x * ROW_CHUNKS * CHUNK_BYTES, top,
                                                   min(top + BLOCK_ROWS, plane.target.rows));
}

} // namespace

cudaError_t cif_launch_sharpening(const CifLaunch *launch) {
  Planes<Plane> planes;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
    Plane plane = {Picture(*work), Target(*work), Sharpening(*work->pass)};
    planes.add(plane, cif_divide_up(plane.target.bytes, ROW_CHUNKS * CHUNK_BYTES),
               cif_divide_up(plane.target.rows, BLOCK_ROWS));
  }
  return start(
      launch, launch->works->pass->target.layout.bytes == 1 ? sharpen_kernel<1> : sharpen_kernel<2>,
      THREADS, planes);
}
