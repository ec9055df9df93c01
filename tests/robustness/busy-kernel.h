#pragma once

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts a kernel that runs until *release, in pinned memory, is set, or for some seconds. */
cudaError_t start_busy_kernel(cudaStream_t stream, const volatile int *release);

#ifdef __cplusplus
}
#endif
