/* The separable filter for any number of taps: one kernel across, into 32-bit rows,
 * and one down. */
#include "cuda/kernels/separable/taps.cuh"

namespace {

constexpr int BLOCK_WIDTH = 64, BLOCK_HEIGHT = 4;

/* Fewer threads than this leave a large device idle. */
constexpr int64_t ENOUGH_THREADS = 1 << 18;

struct Separable {
  CifPass pass;
  CifRows source, target;
  CifTaps across, down; /* with pointers into the tables */
  int32_t *between;
  int first_row, rows;       /* of the picture that the taps reach */
  int first_column, columns; /* of the strip, in samples from the target's edge */
  int lane_bits;             /* 2^lane_bits neighbouring threads share a long sum */

  __device__ int column() const {
    return (blockIdx.x * BLOCK_WIDTH + threadIdx.x) >> lane_bits;
  }

  /* The tap entry of a target coordinate, or -1 outside the window. */
  static __device__ int entry(int position, int start, int length, bool flipped) {
    position -= start;
    return unsigned(position) >= unsigned(length) ? -1 : flipped ? length - 1 - position : position;
  }

  /* The whole warp must call this; a thread with no entry adds nothing. */
  template <class Value>
  __device__ int64_t weigh(const CifTaps &taps, int entry, Value value) const {
    int64_t sum = 0;
    int lanes = 1 << lane_bits;
    if (entry >= 0) {
      const int32_t *weights = taps.weights + size_t(taps.row[entry]) * taps.count;
      int first = taps.first[entry];
#pragma unroll 4
      for (int k = threadIdx.x & (lanes - 1); k < taps.count; k += lanes)
        sum += int64_t(weights[k]) * value(first + k);
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2)
      sum += __shfl_xor_sync(~0u, sum, distance);
    return sum;
  }

  __device__ bool leads() const {
    return (threadIdx.x & ((1 << lane_bits) - 1)) == 0 && column() < columns;
  }

  __device__ int across_entry() const {
    return column() < columns ? entry((first_column + column()) / pass.target.layout.channels,
                                      pass.window.x, pass.window.width, pass.orientation.flip_x)
                              : -1;
  }
};

__global__ void across_kernel(const __grid_constant__ Planes<Separable> planes) {
  int block_row = blockIdx.y;
  const Separable &separable = planes.find(block_row);
  const CifPass &pass = separable.pass;
  CifLayout layout = pass.target.layout;
  int row = block_row * BLOCK_HEIGHT + threadIdx.y, entry = separable.across_entry();
  int channel = (separable.first_column + separable.column()) % layout.channels;
  int pivot = pass.pivot[channel], pixel_bytes = cif_pixel_bytes(layout);
  await_previous_kernel();
  if (row >= separable.rows)
    return;
  const uint8_t *samples = separable.source.data +
                           (pass.picture.y + separable.first_row + row) * separable.source.stride +
                           pass.picture.x * pixel_bytes + channel * layout.bytes;
  auto plain_byte = [&](int x) { return samples[x * pixel_bytes]; };
  auto any_sample = [&](int x) {
    return cif_negate(layout, pivot, cif_sample_load(layout, samples + x * pixel_bytes));
  };
  int64_t sum = layout.bytes == 1 && !pass.negates
                    ? separable.weigh(separable.across, entry, plain_byte)
                    : separable.weigh(separable.across, entry, any_sample);
  if (separable.leads())
    separable.between[row * separable.columns + separable.column()] =
        cif_separable_between(layout, separable.across.bits, sum);
}

__global__ void down_kernel(const __grid_constant__ Planes<Separable> planes) {
  int block_row = blockIdx.y;
  const Separable &separable = planes.find(block_row);
  const CifPass &pass = separable.pass;
  int y = block_row * BLOCK_HEIGHT + threadIdx.y;
  int x = separable.first_column + separable.column();
  int entry = separable.across_entry() < 0
                  ? -1
                  : Separable::entry(y, pass.window.y, pass.window.height, pass.orientation.flip_y);
  await_previous_kernel();
  if (y >= pass.target.height)
    return;
  const int32_t *between = separable.between + separable.column();
  int64_t sum = separable.weigh(separable.down, entry, [&](int row) {
    return between[(row - separable.first_row) * separable.columns];
  });
  if (separable.leads())
    cif_sample_store(
        pass.target.layout,
        separable.target.data + y * separable.target.stride + x * pass.target.layout.bytes,
        entry < 0 ? pass.fill[x % pass.target.layout.channels]
                  : cif_separable_result(pass.target.layout, separable.down.bits, sum));
}

int strip_columns(const CifPass &pass) {
  return cif_min(pass.target.width * pass.target.layout.channels,
                 MAX_BETWEEN_SAMPLES / cif_taps_span(pass.separable.down));
}

/* Threads share a sum where there are too few sums, or where neighbours' taps lie far apart. */
void add_plane(Planes<Separable> &planes, Separable separable, int taps, int spacing, int rows) {
  auto lanes = [&] { return 1 << separable.lane_bits; };
  while (lanes() < 32 && 8 * lanes() <= taps &&
         (int64_t(separable.columns) * rows * lanes() < ENOUGH_THREADS || 4 * lanes() <= spacing))
    separable.lane_bits++;
  planes.add(separable, cif_divide_up(separable.columns * lanes(), BLOCK_WIDTH),
             cif_divide_up(rows, BLOCK_HEIGHT));
}

} // namespace

size_t cif_general_separable_between_bytes(const CifPass *pass) {
  return sizeof(int32_t) * strip_columns(*pass) * cif_taps_span(pass->separable.down);
}

cudaError_t cif_launch_general_separable(const CifLaunch *launch) {
  for (int strip = 0;; strip++) {
    Planes<Separable> across, down;
    int32_t *between = launch->between;
    for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
      const CifPass &pass = *work->pass;
      int done = strip * strip_columns(pass);
      Separable separable = {
          pass,
          work->source,
          work->target,
          on_device(*pass.separable.across, work->across, launch->tables),
          on_device(*pass.separable.down, work->down, launch->tables),
          between,
          pass.separable.down->first[0],
          cif_taps_span(pass.separable.down),
          done,
          cif_min(strip_columns(pass), pass.target.width * pass.target.layout.channels - done),
          0};
      between += cif_general_separable_between_bytes(&pass) / sizeof *between;
      if (separable.columns <= 0)
        continue;
      add_plane(across, separable, separable.across.count, pass.picture.width / pass.window.width,
                separable.rows);
      add_plane(down, separable, separable.down.count, 0, pass.target.height);
    }
    if (across.count == 0)
      return cudaSuccess;
    dim3 block(BLOCK_WIDTH, BLOCK_HEIGHT);
    cudaError_t status = start(launch, across_kernel, block, across);
    if (status || (status = start(launch, down_kernel, block, down)))
      return status;
  }
}
