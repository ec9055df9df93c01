/* Turns a filter's plain results into weighted ones, for any taps and layout. One kernel surveys
 * alpha. Those across and down end at once if it is opaque. */
#include "core/plan/samples.h"
#include "cuda/kernels/common/planes.cuh"
#include "cuda/kernels/separable/taps.cuh"

namespace {

constexpr int THREADS = 256;

struct Survey {
  Picture picture;
  uint32_t alpha_bits; /* of a word */
  CifMark translucent;
};

__global__ void survey_kernel(const __grid_constant__ Survey survey) {
  const Picture &picture = survey.picture;
  int x = (blockIdx.x * THREADS + threadIdx.x) * CHUNK_BYTES - picture.left % CHUNK_BYTES;
  Chunk missing = {};
  await_previous_kernel();
#pragma unroll 4
  for (int y = blockIdx.y; y < picture.rows; y += gridDim.y) {
    Chunk chunk = picture.load_aligned(x, y);
    for (int i = 0; i < 4; i++)
      missing.at[i] |= ~chunk.at[i];
  }
  for (int i = 0; i < 4; i++)
    if (missing.at[i] & survey.alpha_bits & bytes_within(x + 4 * i, picture.bytes))
      set_mark(survey.translucent);
}

cudaError_t launch_survey(const CifLaunch *launch, CifWork work) {
  CifPass pass = *work.pass;
  CifLayout layout = pass.target.layout;
  int opaque[CIF_MAX_CHANNELS] = {};
  opaque[pass.alpha_channel % layout.channels] = cif_sample_max(layout);
  pass.picture = pass.pictures[pass.n_sources - 1];
  work.source = work.sources[pass.n_sources - 1];
  work.pass = &pass;
  Survey survey = {Picture(work), Fill(layout, opaque).from_phase[0], launch->translucent};
  dim3 grid(cif_divide_up(survey.picture.bytes + CHUNK_BYTES, THREADS * CHUNK_BYTES),
            pass.picture.height);
  return start(launch->gpu, launch->stream, survey_kernel, idle_grid(launch->gpu, grid), THREADS,
               survey);
}

struct Weighing {
  CifPass pass;
  CifPictures pictures;
  CifRows target;       /* from the window's corner */
  CifTaps across, down; /* with pointers into the tables */
  int32_t (*between)[CIF_MAX_CHANNELS];
  int first_row, rows;      /* of the picture that the taps reach */
  int first_entry, entries; /* across, of the strip */
  CifMark translucent;

  template <class Value> DEVICE int64_t sum(const CifTaps &taps, int entry, Value value) const {
    const int32_t *weights = taps.weights + size_t(taps.row[entry]) * taps.count;
    int64_t total = 0;
    for (int k = 0, first = taps.first[entry]; k < taps.count; k++)
      total += int64_t(weights[k]) * value(first + k);
    return total;
  }
};

__global__ void across_kernel(const __grid_constant__ Weighing weighing) {
  const CifPass &pass = weighing.pass;
  int column = blockIdx.x * THREADS + threadIdx.x;
  if (!await_mark(weighing.translucent) || column >= weighing.entries)
    return;
  for (int row = blockIdx.y; row < weighing.rows; row += gridDim.y)
    for (int channel = 0; channel < cif_weighed_channels(&pass); channel++) {
      int64_t sum = weighing.sum(weighing.across, weighing.first_entry + column, [&](int x) {
        return cif_picture_product(&pass, weighing.pictures, x, weighing.first_row + row, channel);
      });
      weighing.between[row * weighing.entries + column][channel] =
          cif_product_between(pass.target.layout, weighing.across.bits, sum);
    }
}

__global__ void down_kernel(const __grid_constant__ Weighing weighing) {
  const CifPass &pass = weighing.pass;
  int column = blockIdx.x * THREADS + threadIdx.x, entry = weighing.first_entry + column;
  if (!await_mark(weighing.translucent) || column >= weighing.entries)
    return;
  int x = pass.orientation.flip_x ? pass.window.width - 1 - entry : entry;
  for (int row = blockIdx.y; row < pass.window.height; row += gridDim.y) {
    int sums[CIF_MAX_CHANNELS];
    for (int channel = 0; channel < cif_weighed_channels(&pass); channel++)
      sums[channel] =
          cif_product_sum(weighing.down.bits, weighing.sum(weighing.down, row, [&](int y) {
            return weighing.between[(y - weighing.first_row) * weighing.entries + column][channel];
          }));
    int y = pass.orientation.flip_y ? pass.window.height - 1 - row : row;
    cif_weigh_pixel(&pass, sums, cif_rows_from(weighing.target, pass.target.layout, x, y).data);
  }
}

int strip_entries(const CifPass &pass) {
  return cif_min(pass.window.width,
                 MAX_BETWEEN_SAMPLES / CIF_MAX_CHANNELS / cif_taps_span(pass.separable.down));
}

cudaError_t launch_strips(const CifLaunch *launch, const CifWork &work) {
  const CifPass &pass = *work.pass;
  cudaError_t status = cudaSuccess;
  for (int done = 0; done < pass.window.width && !status; done += strip_entries(pass)) {
    Weighing weighing = {
        pass,
        cif_pictures_of(&pass, work.sources),
        cif_rows_from(work.target, pass.target.layout, pass.window.x, pass.window.y),
        on_device(*pass.separable.across, work.across, launch->tables),
        on_device(*pass.separable.down, work.down, launch->tables),
        reinterpret_cast<int32_t(*)[CIF_MAX_CHANNELS]>(launch->between),
        pass.separable.down->first[0],
        cif_taps_span(pass.separable.down),
        done,
        cif_min(strip_entries(pass), pass.window.width - done),
        launch->translucent};
    auto run = [&](auto kernel, int rows) {
      dim3 grid(cif_divide_up(weighing.entries, THREADS), rows);
      return start(launch->gpu, launch->stream, kernel, idle_grid(launch->gpu, grid), THREADS,
                   weighing);
    };
    status = run(across_kernel, weighing.rows);
    status = status ? status : run(down_kernel, pass.window.height);
  }
  return status;
}

} // namespace

size_t cif_weighing_between_bytes(const CifPass *pass) {
  return sizeof(int32_t[CIF_MAX_CHANNELS]) * strip_entries(*pass) *
         cif_taps_span(pass->separable.down);
}

cudaError_t cif_launch_weighing(const CifLaunch *launch) {
  const uint8_t *surveyed = nullptr;
  cudaError_t status = cudaSuccess;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works && !status;
       work++) {
    const uint8_t *alpha = cif_pictures_of(work->pass, work->sources).alpha.data;
    if (alpha != surveyed)
      status = launch_survey(launch, *work);
    surveyed = alpha;
    status = status ? status : launch_strips(launch, *work);
  }
  return status;
}
