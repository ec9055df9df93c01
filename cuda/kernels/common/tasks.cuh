/* Blocks of one launch that take tasks in turn and wait for each other's, through counters in
 * device memory. */
#pragma once

#include "cuda/kernels/common/words.cuh"

/* For the whole block, which must meet at a barrier before it takes another. */
static DEVICE int take_task(int *taken) {
  __shared__ int task;
  if (threadIdx.x == 0)
    task = atomicAdd(taken, 1);
  __syncthreads();
  return task;
}

/* After a barrier, this covers what the whole block has written. */
static DEVICE void add_when_written(int *counter, int amount) {
  asm volatile("red.release.gpu.global.add.s32 [%0], %1;" ::"l"(counter), "r"(amount) : "memory");
}

static DEVICE void await_count(const volatile int *counter, int count) {
  enum { PAUSE_NANOSECONDS = 20 };
  while (*counter < count)
    __nanosleep(PAUSE_NANOSECONDS);
}

/* What came before the counts that this thread has awaited. A barrier extends that to the block. */
static DEVICE void see_what_was_written() {
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
}
