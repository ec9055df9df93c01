#include "cuda/kernels/kernels.h"

cudaError_t cif_launch_convert(const CifLaunch *launch) {
  return cudaErrorNotSupported;
}
