/* Linked around the CUDA runtime, this makes a GPU report an older one's shared memory. The kernels
 * may then have no more than that, so the driver refuses any launch that the older GPU would. */
#include <cuda_runtime_api.h>
#include <stdlib.h>

extern "C" __typeof__(cudaDeviceGetAttribute) __real_cudaDeviceGetAttribute;

extern "C" cudaError_t __wrap_cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute,
                                                     int device) {
  const char *kib = attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin ? getenv("BLOCK_KIB")
                    : attribute == cudaDevAttrMaxSharedMemoryPerMultiprocessor
                        ? getenv("MULTIPROCESSOR_KIB")
                        : nullptr;
  if (!kib)
    return __real_cudaDeviceGetAttribute(value, attribute, device);
  *value = atoi(kib) << 10;
  return cudaSuccess;
}
