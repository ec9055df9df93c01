/* Redacts any number of boxes in place.
 *
 * For a blur, blocks take tasks in order, and each waits for the earlier boxes that overlap its
 * own. Running blocks have taken all of those, so none waits for a block that has yet to start.
 *
 * A fill has one task for each band. They need no order, since all write the same values. */
#include "cuda/kernels/common/launch.cuh"
#include "cuda/kernels/common/tasks.cuh"
#include "cuda/kernels/redact/cells.cuh"

namespace {

/* On a multiprocessor. More that blur would spill registers. */
constexpr int BLURRING_BLOCKS = 3, FILLING_BLOCKS = 4;

/* A box's counter goes up by one for each task that ends, and so far for its last that all together
 * make this. */
constexpr int FINISHED = 1 << 30;

struct Redaction {
  CifBoxList list;
  CifRows rows;
  CifLayout layout;

  DEVICE CifCellSums &sums(int index) const {
    return reinterpret_cast<CifCellSums *>(list.state)[index];
  }
  DEVICE int *counter(int box) const {
    return reinterpret_cast<int *>(&sums(list.n_sums)) + box;
  }
  DEVICE int *tasks_taken() const {
    return counter(list.n_boxes);
  }
  DEVICE CifBoxEdges edges(int box) const {
    ushort4 edges = __ldg(reinterpret_cast<const ushort4 *>(list.edges) + box);
    return {edges.x, edges.y, edges.z, edges.w};
  }
};

__global__ void clear_kernel(const __grid_constant__ Planes<Redaction> planes) {
  const CifBoxList &list = planes.at[blockIdx.y].list;
  size_t chunk = size_t(blockIdx.x) * THREADS + threadIdx.x;
  await_previous_kernel();
  if (chunk < cif_box_state_bytes(&list) / CHUNK_BYTES)
    reinterpret_cast<Chunk *>(list.state)[chunk] = {};
}

/* A search in which each thread tries one place. */
DEVICE int box_of(const CifBoxList &list, int task) {
  int spacing = 1, box = 0;
  while (spacing * THREADS < list.n_boxes)
    spacing *= THREADS;
  for (; spacing > 0; spacing /= THREADS) {
    int tried = box + threadIdx.x * spacing;
    bool is_reached = tried < list.n_boxes && list.tasks[tried].first_task <= task;
    box += (__syncthreads_count(is_reached) - 1) * spacing;
  }
  return box;
}

/* After this, the block sees what was written by the boxes that it has waited for. */
DEVICE void await_earlier_boxes(const Redaction &redaction, int box, CifBoxEdges own) {
  bool has_waited = false;
#pragma unroll 2
  for (int earlier = threadIdx.x; earlier < box; earlier += THREADS) {
    CifBoxEdges other = redaction.edges(earlier);
    if (other.left < own.right && own.left < other.right && other.top < own.bottom &&
        own.top < other.bottom) {
      await_count(redaction.counter(earlier), FINISHED);
      has_waited = true;
    }
  }
  if (has_waited)
    see_what_was_written();
  __syncthreads();
}

DEVICE void await_shrinking(const Redaction &redaction, int box, int n_bands) {
  if (threadIdx.x == 0) {
    await_count(redaction.counter(box), n_bands);
    see_what_was_written();
  }
  __syncthreads();
}

DEVICE void end_task(const Redaction &redaction, int box, int index, int count) {
  __syncthreads();
  if (threadIdx.x == 0)
    add_when_written(redaction.counter(box), index == count - 1 ? FINISHED - index : 1);
}

template <int BYTES> DEVICE void run_task(const Redaction &redaction, int task) {
  __shared__ int cells[CIF_MAX_CHANNELS * CHANNEL_CELLS];
  int box = box_of(redaction.list, task);
  CifBoxTasks tasks = redaction.list.tasks[box];
  CifBoxEdges edges = redaction.edges(box);
  int index = task - tasks.first_task;
  bool is_whole = tasks.n_bands == 1, shrinks = index < tasks.n_bands;
  Band<BYTES> band(redaction.layout, redaction.list.weights, redaction.rows, edges,
                   (shrinks ? index : index - tasks.n_bands) * tasks.band_rows, tasks.band_rows);
  unsigned long long *sums = redaction.sums(tasks.sums).at;
  auto set_cell = [&](int cell, int64_t sum) {
    cells[cell] = cif_separable_result(redaction.layout, tasks.shrink.down.bits, sum);
  };

  /* The wait for other boxes empties the L1 cache, and boxes that overlap make long chains. */
  __shared__ StepRoom rooms[2];
  StepWeights shrinking = band.fetch(tasks.shrink, rooms[0]),
              enlarging = band.fetch(tasks.enlarge, rooms[1]);
  if (shrinks) {
    await_earlier_boxes(redaction, box, edges);
    band.shrink(shrinking, [&](int cell, int64_t sum) {
      if (is_whole)
        set_cell(cell, sum);
      else if (sum != 0)
        atomicAdd(sums + cell, sum);
    });
  } else {
    await_shrinking(redaction, box, tasks.n_bands);
    if (threadIdx.x < redaction.layout.channels * CHANNEL_CELLS)
      set_cell(threadIdx.x, __ldcg(sums + threadIdx.x));
  }
  if (is_whole || !shrinks) {
    __syncthreads();
    band.enlarge(enlarging, cells);
  }
  end_task(redaction, box, index, cif_box_task_count(tasks.n_bands));
}

template <int BYTES>
__global__ __launch_bounds__(THREADS, BLURRING_BLOCKS) void redact_kernel(
    const __grid_constant__ Planes<Redaction> planes) {
  const Redaction &redaction = planes.at[blockIdx.y];
  await_previous_kernel();
#pragma unroll 1
  for (int task; (task = take_task(redaction.tasks_taken())) < redaction.list.n_tasks;)
    run_task<BYTES>(redaction, task);
}

struct Filling {
  CifBoxList list;
  CifRows rows;
  CifLayout layout;
  int fill[CIF_MAX_CHANNELS];
};

/* A warp takes a row at a time. */
DEVICE void fill_band(const Filling &filling, CifBoxEdges box, int top, int bottom) {
  constexpr int LANES = 32;
  CifLayout layout = filling.layout;
  int samples = (box.right - box.left) * layout.channels;
  for (int y = top + threadIdx.x / LANES; y < bottom; y += THREADS / LANES) {
    uint8_t *row = filling.rows.data + y * filling.rows.stride + box.left * cif_pixel_bytes(layout);
    for (int sample = threadIdx.x % LANES; sample < samples; sample += LANES)
      cif_sample_store(layout, row + sample * layout.bytes, filling.fill[sample % layout.channels]);
  }
}

__global__
__launch_bounds__(THREADS) void fill_kernel(const __grid_constant__ Planes<Filling> planes) {
  const Filling &filling = planes.at[blockIdx.y];
  await_previous_kernel();
  for (int task = blockIdx.x; task < filling.list.n_tasks; task += gridDim.x) {
    int box = box_of(filling.list, task);
    CifBoxTasks tasks = filling.list.tasks[box];
    CifBoxEdges edges = filling.list.edges[box];
    int top = edges.top + (task - tasks.first_task) * tasks.band_rows;
    fill_band(filling, edges, top, cif_min(top + tasks.band_rows, edges.bottom));
  }
}

cudaError_t launch_fill(const CifLaunch *launch, int most_blocks) {
  Planes<Filling> planes;
  for (int i = 0; i < launch->n_works; i++) {
    const CifWork &work = launch->works[i];
    const int *fill = work.pass->fill;
    Filling filling = {launch->boxes[i],
                       work.target,
                       work.pass->target.layout,
                       {fill[0], fill[1], fill[2], fill[3]}};
    if (filling.list.n_boxes > 0)
      planes.add(filling, cif_min(filling.list.n_tasks, most_blocks), 1);
  }
  return planes.count == 0 ? cudaSuccess : start(launch, fill_kernel, THREADS, planes);
}

} // namespace

cudaError_t cif_launch_redact(const CifLaunch *launch) {
  bool fills = launch->works[0].pass->n_targets == 1; /* no cells */
  int most_blocks =
      launch->gpu->multiprocessors * (fills ? FILLING_BLOCKS : BLURRING_BLOCKS) / launch->n_works;
  if (fills)
    return launch_fill(launch, most_blocks);
  Planes<Redaction> clearing, planes;
  for (int i = 0; i < launch->n_works; i++) {
    const CifWork &work = launch->works[i];
    Redaction redaction = {launch->boxes[i], work.target, work.pass->target.layout};
    if (redaction.list.n_boxes == 0)
      continue;
    int chunks = int(cif_box_state_bytes(&redaction.list) / CHUNK_BYTES);
    clearing.add(redaction, cif_divide_up(chunks, THREADS), 1);
    planes.add(redaction, cif_min(redaction.list.n_tasks, most_blocks), 1);
  }
  if (planes.count == 0)
    return cudaSuccess;
  cudaError_t status = start(launch, clear_kernel, THREADS, clearing);
  return status
             ? status
             : start(launch, planes.at[0].layout.bytes == 1 ? redact_kernel<1> : redact_kernel<2>,
                     THREADS, planes);
}
