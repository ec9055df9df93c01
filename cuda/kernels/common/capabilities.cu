/* Finds what a device, and the code that the driver chose for it, can do. */
#include "cuda/kernels/common/capabilities.cuh"

const LargeKernel *LargeKernel::latest;

static cudaError_t find_limits(CifGpu *gpu, int device) {
  const struct {
    int *value;
    cudaDeviceAttr attribute;
  } limits[] = {
      {&gpu->multiprocessors, cudaDevAttrMultiProcessorCount},
      {&gpu->shared_bytes_per_block, cudaDevAttrMaxSharedMemoryPerBlockOptin},
      {&gpu->shared_bytes_per_multiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor},
  };
  for (auto &limit : limits)
    if (cudaError_t status = cudaDeviceGetAttribute(limit.value, limit.attribute, device))
      return status;
  return cudaSuccess;
}

static cudaError_t prepare(CifGpu *gpu, const void *kernel) {
  cudaFuncAttributes code;
  if (cudaError_t status = cudaFuncGetAttributes(&code, kernel))
    return status;
  /* What the code was compiled for counts, not the device: the driver may have taken older PTX. */
  gpu->is_hopper = gpu->starts_early = code.ptxVersion >= 90;
  gpu->is_turing = code.ptxVersion < 80;
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              gpu->shared_bytes_per_block - int(code.sharedSizeBytes));
}

cudaError_t cif_kernels_init(CifGpu *gpu, int device) {
  cudaError_t status = find_limits(gpu, device);
  for (const LargeKernel *large = LargeKernel::latest; large && !status; large = large->earlier)
    status = prepare(gpu, large->kernel);
  return status;
}
