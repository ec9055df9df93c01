/* A strip's source rows on their way through shared memory, a stage at a time. All of a block's
 * threads make the same calls. What a stage holds beyond the rows' needed bytes is unspecified. */
#pragma once

#include "cuda/kernels/common/patches.cuh"

/* The bytes and rows of the picture that a block needs; `left` is aligned in memory. */
struct Strip {
  int left, bytes, top, end;
};

/* A block's barrier, which can also find whether any thread objects to going on. */
template <bool ASKS> DEVICE bool meet(bool objects) {
  if (!ASKS)
    __syncthreads();
  /* The second vote only tells the compiler that a warp stays together. */
  return !ASKS || !__any_sync(~0u, __syncthreads_or(objects));
}

#if __CUDA_ARCH__ >= 900
constexpr int STAGE_ROWS = CIF_MMA_STEP, STAGED_ROWS = CIF_MMA_STAGED_ROWS(false);

/* They take the first ROOM rows of shared memory. `earlier` counts the block's earlier Stages. */
template <int ROOM> class Stages {
  static constexpr int SLOTS = ROOM / STAGE_ROWS;
  Patches patches;
  Strip strip; /* from the current stage on */
  unsigned turn = 0;

public:
  DEVICE Stages(const PatchSource &source, const Picture &picture, uint8_t *shared, int earlier)
      : patches(source, picture, shared, SLOTS, earlier * STAGED_ROWS / STAGE_ROWS) {}

  DEVICE void open(Strip wanted) {
    strip = wanted;
    for (int top = strip.top; top < min(strip.end, strip.top + STAGED_ROWS); top += STAGE_ROWS)
      patches.foresee(strip.left, top);
    await_previous_kernel();
#pragma unroll 1
    for (int slot = 0, top = strip.top; slot < SLOTS; slot++, top += STAGE_ROWS)
      patches.start(slot, strip.left, top, top < strip.end);
  }

  DEVICE uint8_t *await() const {
    patches.await(turn % SLOTS, turn / SLOTS);
    return patches.at(turn % SLOTS);
  }

  /* Moves on to the next stage, unless meet() fails: then no more rows arrive. Unless `must_meet`,
   * the threads meet only if they have to. */
  template <bool ASKS> DEVICE bool release(bool objects, bool must_meet) {
    int slot = turn++ % SLOTS, next_top = strip.top + ROOM;
    strip.top += STAGE_ROWS;
    if ((ASKS || must_meet || next_top < strip.end) && !meet<ASKS>(objects)) {
      static_assert(SLOTS <= 2);
      if (SLOTS == 2 && strip.top < strip.end)
        await();
      return false;
    }
    patches.start(slot, strip.left, next_top, next_top < strip.end);
    if (SLOTS == 1 && next_top + STAGE_ROWS < strip.end)
      patches.foresee(strip.left, next_top + STAGE_ROWS);
    return true;
  }
};
#else
constexpr int STAGE_ROWS = CIF_MMA_SLICE, STAGED_ROWS = CIF_MMA_STAGED_ROWS(!COPIES_IN_BACKGROUND);

/* The same without the accelerator. A thread keeps to one row of each stage. Turing has the start
 * of its next in registers. */
template <int ROOM> class Stages {
  static constexpr int SLOTS = ROOM / STAGE_ROWS;
  const Picture &picture;
  uint8_t *slots;
  int pitch;
  unsigned turn = 0;

  const uint8_t *from; /* this thread's first chunk in row y, the next that it will fetch */
  int y, end, bytes, offset;
  RowBatch held;

  DEVICE uint8_t *at(unsigned stage) const {
    return slots + stage % SLOTS * STAGE_ROWS * pitch;
  }

  /* Has the L2 cache fetch a later stage, a line for each thread. */
  DEVICE void foresee(int later) const {
    int x = threadIdx.x % ROW_LANES * (ROW_LANES - 1) * CHUNK_BYTES;
    if (y + later * STAGE_ROWS < end && x < bytes)
      prefetch_to_l2(from + ptrdiff_t(later * STAGE_ROWS) * picture.stride + x);
  }

  DEVICE void fetch(unsigned stage) {
    int wanted = unsigned(y) < unsigned(end) ? bytes : 0;
    if constexpr (COPIES_IN_BACKGROUND) {
      copy_row(at(stage) + offset, from, wanted);
      __pipeline_commit();
    } else {
      held.load(from, wanted);
      foresee(2);
    }
    from += ptrdiff_t(STAGE_ROWS) * picture.stride;
    y += STAGE_ROWS;
  }

  /* Completes this thread's share of the oldest stage that it has fetched. */
  template <int LATER> DEVICE void land(unsigned stage) const {
    if constexpr (COPIES_IN_BACKGROUND) {
      __pipeline_wait_prior(LATER);
    } else {
      held.store(at(stage) + offset, bytes);
      if (bytes > held.BYTES && unsigned(y - STAGE_ROWS) < unsigned(end))
        copy_row(at(stage) + offset + held.BYTES,
                 from - ptrdiff_t(STAGE_ROWS) * picture.stride + held.BYTES, bytes - held.BYTES);
    }
  }

public:
  DEVICE Stages(const PatchSource &source, const Picture &picture, uint8_t *shared, int)
      : picture(picture), slots(shared + CIF_PATCH_HEADER_BYTES), pitch(source.pitch) {}

  DEVICE void open(Strip strip) {
    int row = threadIdx.x / ROW_LANES, x = threadIdx.x % ROW_LANES * CHUNK_BYTES;
    y = strip.top + row, end = min(strip.end, picture.rows);
    bytes = row < STAGE_ROWS ? strip.bytes - x : 0, offset = row * pitch + x;
    from = reinterpret_cast<const uint8_t *>(picture.chunk_at(strip.left + x, y));
    await_previous_kernel();
#pragma unroll
    for (int stage = 0; stage < SLOTS - 1; stage++)
      fetch(stage);
    if (!COPIES_IN_BACKGROUND) {
      foresee(0);
      land<0>(0);
    }
    fetch(SLOTS - 1);
    if (COPIES_IN_BACKGROUND)
      land<SLOTS - 1>(0);
    __syncthreads();
  }

  DEVICE uint8_t *await() const {
    return at(turn);
  }

  template <bool ASKS> DEVICE bool release(bool objects, bool) {
    land<SLOTS - 2>(turn + 1);
    bool goes_on = meet<ASKS>(objects);
    fetch(turn++);
    if (!goes_on) {
      __pipeline_wait_prior(0);
      __syncthreads();
    }
    return goes_on;
  }
};
#endif
