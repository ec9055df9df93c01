#include "busy-kernel.h"

static __global__ void busy_kernel(const volatile int *release) {
  constexpr long long MOST_CYCLES = 8'000'000'000;
  for (long long start = clock64(); !*release && clock64() - start < MOST_CYCLES;)
    __nanosleep(10'000);
}

cudaError_t start_busy_kernel(cudaStream_t stream, const volatile int *release) {
  void *arguments[] = {&release};
  return cudaLaunchKernel(reinterpret_cast<void *>(busy_kernel), 1, 1, arguments, 0, stream);
}
