/* How a kernel asks for more than the 48 KiB of shared memory that any block may have. */
#pragma once

#include "cuda/kernels/kernels.h"

/* Define one at namespace scope. cif_kernels_init() then lets the kernel's blocks have up to
 * CifGpu's shared_bytes_per_block, its own __shared__ variables included. */
class LargeKernel {
  static const LargeKernel *latest;
  const void *kernel;
  const LargeKernel *earlier;

  friend cudaError_t cif_kernels_init(CifGpu *gpu, int device);

public:
  template <class Parameters>
  LargeKernel(void (*kernel)(Parameters))
      : kernel(reinterpret_cast<const void *>(kernel)), earlier(latest) {
    latest = this;
  }
  LargeKernel(const LargeKernel &) = delete;
};
