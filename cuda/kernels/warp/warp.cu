/* Rotation, lenses and perspective. A block copies the source patch behind its tile to shared
 * memory, with fill around the picture, so that sampling needs no bounds checks. */
#include "core/plan/samples.h"
#include "cuda/kernels/common/patches.cuh"
#include "cuda/kernels/warp/interpolation.cuh"
#include "cuda/kernels/warp/positions.cuh"

#include <stdlib.h>
#include <type_traits>

namespace {

constexpr int THREADS = 128;

/* Any device gives a block 48 KiB of shared memory without being asked. */
constexpr int MAX_PATCH_BYTES = 40 * 1024;

/* The fewest pixels that make whole words; a thread makes that many in a row. */
constexpr __host__ __device__ int group_pixels(int pixel_bytes) {
  return pixel_bytes == 3 ? 4 : 4 / pixel_bytes;
}

struct Warp {
  PatchSource source; /* with patches large enough for any tile */
  Picture picture;
  Target target;
  Fill beyond; /* the fill as values, like the staged picture */
  CifLayout layout;
  WarpMap map;
  Alpha alpha;
};

/* Makes a patch hold negated values, and fill beyond the picture. Most are so as they arrive. */
template <int BYTES>
DEVICE void prepare_patch(const Warp &warp, uint8_t *patch, int left_byte, int top) {
  const Picture &picture = warp.picture;
  bool are_values = picture.holds_values<BYTES>();
  if (are_values && left_byte >= 0 && top >= 0 && left_byte + warp.source.pitch <= picture.bytes &&
      top + warp.source.rows <= picture.rows)
    return;
  warp.source.for_chunks(patch, left_byte, top, [&](Chunk &staged, int x, int y) {
    if (are_values && x >= 0 && x + CHUNK_BYTES <= picture.length(y))
      return;
    Chunk chunk = staged;
    picture.negation.decode<BYTES>(chunk, picture.coding);
    warp.beyond.outside(chunk, x, picture.length(y));
    staged = chunk;
  });
}

/* For the whole block. */
DEVICE bool is_opaque(const Warp &warp, const uint8_t *patch) {
  const Chunk *chunks = reinterpret_cast<const Chunk *>(patch);
  uint32_t common = ~0u;
#pragma unroll 2
  for (int i = threadIdx.x; i < warp.source.rows * (warp.source.pitch / CHUNK_BYTES);
       i += THREADS) {
    Chunk chunk = chunks[i];
    common &= chunk.at[0] & chunk.at[1] & chunk.at[2] & chunk.at[3];
  }
  return __syncthreads_and(warp.alpha.is_opaque(common));
}

/* The byte of the patch at which a position's taps start. */
DEVICE int first_tap(const Warp &warp, int pixel_bytes, int skew, uint32_t x, uint32_t y) {
  return (y >> CIF_POSITION_BITS) * warp.source.pitch + (x >> CIF_POSITION_BITS) * pixel_bytes +
         skew;
}

/* The pixel whose first tap is at a position within the patch. */
template <int BYTES, int CHANNELS, int TAPS>
DEVICE void sample_patch(const Warp &warp, const uint8_t *patch, int skew, uint32_t x, uint32_t y,
                         int (&values)[CHANNELS]) {
  int pitch = warp.source.pitch;
  int at = first_tap(warp, BYTES * CHANNELS, skew, x, y);
  int fraction_x = x % CIF_POSITION_ONE, fraction_y = y % CIF_POSITION_ONE;
  if constexpr (BYTES * CHANNELS == 1 && TAPS == 2) {
    values[0] = interpolate_grey(patch + at, pitch, x, y);
  } else if constexpr (BYTES == 1 && TAPS > 1) {
    interpolate_bytes<CHANNELS, TAPS>(patch, at, pitch, fraction_x, fraction_y, values);
  } else {
#pragma unroll
    for (int channel = 0; channel < CHANNELS; channel++)
      values[channel] = interpolate<TAPS>(warp.layout, fraction_x, fraction_y, [&](int i, int j) {
        const uint8_t *sample = patch + at + j * pitch + (i * CHANNELS + channel) * BYTES;
        return BYTES == 1 ? *sample : *reinterpret_cast<const uint16_t *>(sample);
      });
  }
}

/* A thread's pixels of one row. Positions within a patch fit 32 bits, so their parts may wrap. */
template <int BYTES, int CHANNELS, int TAPS, bool WEIGHS, int GROUP>
DEVICE auto sample_group(const Warp &warp, const uint8_t *patch, int skew,
                         const uint2 (&at)[GROUP]) {
  int values[GROUP][CHANNELS];
#pragma unroll
  for (int i = 0; i < GROUP; i++)
    sample_patch<BYTES, CHANNELS, TAPS>(warp, patch, skew, at[i].x, at[i].y, values[i]);
  Words<GROUP * BYTES * CHANNELS / 4> words;
#pragma unroll
  for (int i = 0; i < GROUP * CHANNELS; i += 4 / BYTES) {
    auto value = [&](int k) { return values[(i + k) / CHANNELS][(i + k) % CHANNELS]; };
    if constexpr (BYTES == 1)
      words.at[i / 4] = saturate_bytes(value(0), value(1), value(2), value(3));
    else
      words.at[i / 2] = warp.picture.coding.encode(value(0) | value(1) << 16);
  }
  if constexpr (WEIGHS) {
    uint32_t x = at[0].x, y = at[0].y;
    words.at[0] =
        weigh_by_alpha<TAPS>(warp.alpha, words.at[0], patch + first_tap(warp, 4, skew, x, y),
                             warp.source.pitch, x % CIF_POSITION_ONE, y % CIF_POSITION_ONE);
  }
  return words;
}

template <int BYTES, int CHANNELS, int TAPS, bool WEIGHS, class Positions>
DEVICE void warp_tile(const Warp &warp, uint8_t *shared, Positions &positions, int block_row) {
  constexpr int PIXEL = BYTES * CHANNELS, GROUP = group_pixels(PIXEL);
  constexpr int WIDTH = CIF_WARP_TILE_WIDTH(PIXEL);
  /* A warp makes a patch 8 groups wide and 4 rows high, whose taps spread well over the banks. */
  constexpr int PATCHES = WIDTH / GROUP / 8, ROW_STEP = THREADS / 8 / PATCHES;
  static_assert(ROW_STEP >= 4 && TILE_ROWS % ROW_STEP == 0 && TILE_ROWS <= THREADS);
  const Target &target = warp.target;
  int tile_x = blockIdx.x * WIDTH, tile_y = block_row * TILE_ROWS,
      window_x = target.window.x / PIXEL;
  if (tile_x * PIXEL >= target.bytes)
    return;
  CifRect tile = {tile_x - window_x, tile_y, WIDTH, TILE_ROWS};
  CifPatchCorner corner = Positions::corner(warp.map, block_row);
  int left = corner.left, top = corner.top;
  int skew = (warp.picture.left + left * PIXEL) & (CHUNK_BYTES - 1),
      left_byte = left * PIXEL - skew;
  int x = tile_x + (threadIdx.x / 32 % PATCHES * 8 + threadIdx.x % 8) * GROUP;
  int first_row = threadIdx.x / 32 / PATCHES * 4 + threadIdx.x % 32 / 8;
  bool is_all_fill = left_byte >= warp.picture.bytes || left_byte + warp.source.pitch <= 0 ||
                     top >= warp.picture.rows || top + warp.source.rows <= 0;
  Patches patches(warp.source, warp.picture, shared, 1);
  await_previous_kernel();
  patches.start(0, left_byte, top, !is_all_fill);

  auto store_rows = [&](auto make) {
    uint8_t *to = target.data + ptrdiff_t(tile_y + first_row) * target.stride + x * PIXEL;
    if (target.is_plain(tile_x * PIXEL, tile_y, WIDTH * PIXEL, TILE_ROWS)) {
#pragma unroll 2
      for (int i = 0; i < TILE_ROWS; i += ROW_STEP, to += ROW_STEP * ptrdiff_t(target.stride))
        *reinterpret_cast<decltype(make(0)) *>(to) = make(first_row + i);
    } else {
#pragma unroll 1
      for (int row = first_row; row < TILE_ROWS; row += ROW_STEP)
        target.store(make(row), x * PIXEL, tile_y + row);
    }
  };
  if (is_all_fill) {
    Words<GROUP *PIXEL / 4> fill = {};
    target.fill.outside(fill, x * PIXEL, 0);
    return store_rows([=](int) { return fill; });
  }

  auto origin = [](int patch_start) {
    return (TAPS == 1 ? CIF_POSITION_ONE / 2 : 0) -
           (uint32_t(patch_start + taps_before(TAPS)) << CIF_POSITION_BITS);
  };
  positions.prepare(warp.map, tile, {origin(left), origin(top)});
  typename Positions::template Group<GROUP> group(warp.map, tile, x - tile_x);
  patches.await(0, 0);
  prepare_patch<BYTES>(warp, patches.at(0), left_byte, top);
  __syncthreads();
  auto sample_rows = [&](auto weighs) {
    store_rows([&](int row) {
      uint2 at[GROUP];
      group.find(positions, row, at);
      return sample_group<BYTES, CHANNELS, TAPS, decltype(weighs)::value>(warp, patches.at(0), skew,
                                                                          at);
    });
  };
  /* A pixel's own look at its taps costs less than this if it has only four. */
  if (WEIGHS && (TAPS == 2 || !is_opaque(warp, patches.at(0))))
    sample_rows(std::bool_constant<WEIGHS>());
  else
    sample_rows(std::false_type());
}

/* CHANNELS is that of the first plane; a plane after a one-channel plane may have two. */
template <class Positions, int BYTES, int CHANNELS, int TAPS, bool WEIGHS = false>
__global__
__launch_bounds__(THREADS) void warp_kernel(const __grid_constant__ Planes<Warp> planes) {
  extern __shared__ __align__(CIF_PATCH_HEADER_BYTES) uint8_t shared[];
  __shared__ Positions positions;
  int block_row = blockIdx.y;
  const Warp &warp = planes.find(block_row);
  if (CHANNELS == 1 && warp.layout.channels == 2)
    warp_tile<BYTES, 2, TAPS, false>(warp, shared, positions, block_row);
  else
    warp_tile<BYTES, CHANNELS, TAPS, WEIGHS>(warp, shared, positions, block_row);
}

/* A thread for each target pixel: where a tile's patch would not fit, for the finest meshes, and to
 * weigh by a plane of alpha. */
struct GeneralWarp {
  CifPass pass;
  CifPictures pictures;
  CifRows target;
};

constexpr int GENERAL_SIDE = 16;

template <int TAPS>
__global__ void general_warp_kernel(const __grid_constant__ Planes<GeneralWarp> planes) {
  int block_row = blockIdx.y;
  const GeneralWarp &warp = planes.find(block_row);
  const CifPass &pass = warp.pass;
  CifLayout layout = pass.target.layout;
  int x = blockIdx.x * GENERAL_SIDE + threadIdx.x, y = block_row * GENERAL_SIDE + threadIdx.y;
  int column = x - pass.window.x, row = y - pass.window.y;
  await_previous_kernel();
  if (x >= pass.target.width || y >= pass.target.height)
    return;
  CifWarpSite site = cif_warp_site(&pass, column, row);
  bool is_inside = unsigned(column) < unsigned(pass.window.width) &&
                   unsigned(row) < unsigned(pass.window.height);
  uint8_t pixel[4];
  for (int channel = 0; channel < layout.channels; channel++) {
    auto tap = [&](int i, int j) {
      return cif_picture_value(&pass, warp.pictures, site.x + i, site.y + j, channel);
    };
    cif_sample_store(layout, pixel + channel * layout.bytes,
                     is_inside ? interpolate<TAPS>(layout, site.fraction_x, site.fraction_y, tap)
                               : pass.fill[channel]);
  }
  if (is_inside && pass.weighs)
    cif_weigh_warped_pixel(&pass, warp.pictures, site, pixel);
  for (int i = 0; i < cif_pixel_bytes(layout); i++)
    cif_rows_from(warp.target, layout, x, y).data[i] = pixel[i];
}

CifMesh mesh_on_device(const CifWork &work, const uint8_t *tables) {
  CifMesh mesh = work.pass->warp.mesh;
  mesh.nodes = mesh.nodes ? reinterpret_cast<const CifNode *>(tables + work.mesh.nodes) : nullptr;
  return mesh;
}

template <int TAPS> cudaError_t launch_general(const CifLaunch *launch) {
  Planes<GeneralWarp> planes;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
    GeneralWarp warp = {*work->pass, cif_pictures_of(work->pass, work->sources), work->target};
    warp.pass.warp.mesh = mesh_on_device(*work, launch->tables);
    planes.cover(warp, cif_divide_up(work->pass->target.width, GENERAL_SIDE), work->top,
                 work->bottom, GENERAL_SIDE);
  }
  return start(launch, general_warp_kernel<TAPS>, dim3(GENERAL_SIDE, GENERAL_SIDE), planes);
}

/* The most source pixels that a tile's taps cover along one axis. */
int patch_span(CifWarpAxis axis, int width, int taps) {
  int64_t reach = llabs(axis.per_column) * (width - 1) + llabs(axis.per_row) * (TILE_ROWS - 1);
  int rounding = 1 << 18; /* of the two parts of a position, and of the corner */
  return int((reach + rounding) >> 32) + 1 + cif_max(taps, 2);
}

Warp describe(const CifWork &work, const uint8_t *tables) {
  const CifPass &pass = *work.pass;
  CifLayout as_values = {pass.target.layout.channels, pass.target.layout.bytes,
                         pass.target.layout.depth, 0, false};
  int width = CIF_WARP_TILE_WIDTH(cif_pixel_bytes(pass.target.layout));
  WarpMap map = {pass.warp.x,
                 pass.warp.y,
                 {},
                 {},
                 mesh_on_device(work, tables),
                 reinterpret_cast<const CifPatchCorner *>(tables + work.mesh.corners),
                 cif_divide_up(pass.window.width, width)};
  map.x.origin -= pass.window.y * map.x.per_row;
  map.y.origin -= pass.window.y * map.y.per_row;
  CifRect first_tile = {-pass.window.x, 0, width, TILE_ROWS};
  map.left = AffinePositions::corners_along(map.x, first_tile, cif_warp_taps(&pass));
  map.top = AffinePositions::corners_along(map.y, first_tile, cif_warp_taps(&pass));
  return {{},  Picture(work), Target(work), Fill(as_values, pass.fill), pass.target.layout,
          map, Alpha(pass)};
}

template <int TAPS, class Positions> cudaError_t launch_tiles(const CifLaunch *launch) {
  Planes<Warp> planes;
  int patch_bytes = 0;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
    Warp warp = describe(*work, launch->tables);
    const CifMesh &mesh = warp.map.mesh;
    int pixel_bytes = cif_pixel_bytes(warp.layout), width = CIF_WARP_TILE_WIDTH(pixel_bytes);
    int span = (mesh.nodes ? work->mesh.width : patch_span(warp.map.x, width, TAPS)) * pixel_bytes +
               CHUNK_BYTES - 1;
    int pitch =
        (cif_divide_up(span, CHUNK_BYTES) | 1) * CHUNK_BYTES; /* odd, to spread over the banks */
    int rows = mesh.nodes ? work->mesh.rows : patch_span(warp.map.y, width, TAPS);
    if (pitch > CIF_MAX_PATCH_PITCH || rows > MAX_PATCH_ROWS || pitch * rows > MAX_PATCH_BYTES ||
        (mesh.nodes && mesh.bits < CIF_MIN_TILED_MESH_BITS) || work->pass->n_sources > 1 ||
        launch->gpu->general_only)
      return launch_general<TAPS>(launch);
    if (cudaError_t status = warp.source.describe(launch->gpu, warp.picture, pitch, rows))
      return status;
    patch_bytes = cif_max(patch_bytes, pitch * rows);
    planes.cover(warp, cif_divide_up(work->pass->target.width, width), work->top, work->bottom,
                 TILE_ROWS);
  }
  CifLayout layout = planes.at[0].layout;
  auto kernel = launch->works->pass->weighs ? warp_kernel<Positions, 1, 4, TAPS, (TAPS > 1)>
                : layout.bytes == 2         ? warp_kernel<Positions, 2, 1, TAPS>
                : layout.channels == 4      ? warp_kernel<Positions, 1, 4, TAPS>
                : layout.channels == 3      ? warp_kernel<Positions, 1, 3, TAPS>
                                            : warp_kernel<Positions, 1, 1, TAPS>;
  return start(launch, kernel, THREADS, planes,
               CIF_PATCH_HEADER_BYTES + patch_bytes +
                   CHUNK_BYTES /* weigh_row() reads whole words */);
}

template <int TAPS> cudaError_t launch_warp(const CifLaunch *launch) {
  return launch->works->pass->warp.mesh.nodes ? launch_tiles<TAPS, MeshPositions>(launch)
                                              : launch_tiles<TAPS, AffinePositions>(launch);
}

} // namespace

cudaError_t cif_launch_warp(const CifLaunch *launch) {
  int taps = cif_warp_taps(launch->works[0].pass);
  return taps == 1   ? launch_warp<1>(launch)
         : taps == 2 ? launch_warp<2>(launch)
                     : launch_warp<4>(launch);
}
