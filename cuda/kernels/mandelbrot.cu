#include "cuda/kernels/common/launch.cuh"

namespace {

/* A warp covers 8 x 4 pixels: the more compact, the more alike its iteration counts. */
constexpr int BLOCK_WIDTH = 8, BLOCK_HEIGHT = 16;

struct Drawing {
  CifMandelbrotView view;
  const uint32_t *palette;
  CifRows target;
  int width, height, pixel_bytes;
};

__global__ void mandelbrot_kernel(const __grid_constant__ Planes<Drawing> planes) {
  int block_row = blockIdx.y;
  const Drawing &drawing = planes.find(block_row);
  int x = blockIdx.x * BLOCK_WIDTH + threadIdx.x, y = block_row * BLOCK_HEIGHT + threadIdx.y;
  await_previous_kernel();
  if (x >= drawing.width || y >= drawing.height)
    return;
  uint32_t colour = drawing.palette[cif_mandelbrot_entry(drawing.view, x, y)];
  uint8_t *row = drawing.target.data + y * drawing.target.stride;
  if (drawing.pixel_bytes == 4)
    reinterpret_cast<uint32_t *>(row)[x] = colour;
  else if (drawing.pixel_bytes == 2)
    reinterpret_cast<uint16_t *>(row)[x] = uint16_t(colour);
  else
    row[x] = uint8_t(colour);
}

} // namespace

cudaError_t cif_launch_mandelbrot(const CifLaunch *launch) {
  Planes<Drawing> planes;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
    const CifPass &pass = *work->pass;
    planes.add({pass.mandelbrot.view,
                reinterpret_cast<const uint32_t *>(launch->tables + work->table), work->target,
                pass.target.width, pass.target.height, cif_pixel_bytes(pass.target.layout)},
               cif_divide_up(pass.target.width, BLOCK_WIDTH),
               cif_divide_up(pass.target.height, BLOCK_HEIGHT));
  }
  return start(launch, mandelbrot_kernel, dim3(BLOCK_WIDTH, BLOCK_HEIGHT), planes);
}
