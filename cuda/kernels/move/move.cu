/* Exact moves: crop, negate, flips and translation, with or without a transpose. */
#include "cuda/kernels/common/planes.cuh"

namespace {

constexpr int THREADS = 256;

struct Move {
  Picture picture;
  Target target;
  CifOrientation orientation;
  int pixel_bytes;
  bool has_wide_samples;
  uint32_t reversal; /* the byte selector that mirrors the pixels within a word */

  Move() = default;
  explicit Move(const CifWork &work)
      : picture(work), target(work), orientation(work.pass->orientation),
        pixel_bytes(cif_pixel_bytes(work.pass->target.layout)),
        has_wide_samples(work.pass->target.layout.bytes == 2) {
    if (int paired = work.pass->target.layout.paired)
      reversal = 0x3210 ^ (paired & 1 ? 0x0202 : 0x2020);
    else
      reversal = pixel_bytes == 1 ? 0x0123 : pixel_bytes == 2 ? 0x1032 : 0x3210;
  }

  DEVICE void negate(Chunk &chunk) const {
    if (!picture.negation.invert)
      return;
    if (!has_wide_samples)
      return picture.negation.apply_to_bytes(chunk);
    picture.negation.decode<2>(chunk, picture.coding);
    for (uint32_t &word : chunk.at)
      word = picture.coding.encode(word);
  }
};

/* A thread takes one chunk from each of several rows, to keep enough loads in flight. Mirroring
 * three-byte pixels takes three chunks of one row instead, the fewest that hold whole pixels. */
template <bool MIRRORS_RGB> struct MoveTile {
  static constexpr int chunks = MIRRORS_RGB ? 3 : 2, lanes = 16;
  static constexpr int thread_bytes = (MIRRORS_RGB ? 3 : 1) * CHUNK_BYTES;
  static constexpr int bytes = lanes * thread_bytes;
  static constexpr int rows = THREADS / lanes * (MIRRORS_RGB ? 1 : chunks);
};

DEVICE void mirror_rgb(Chunk (&chunks)[3]) {
  Words<12> all;
#pragma unroll
  for (int i = 0; i < 12; i++)
    all.at[i] = chunks[i / 4].at[i % 4];
#pragma unroll
  for (int i = 0; i < 12; i++)
    chunks[i / 4].at[i % 4] = all.shuffled(i, [](int byte) { return 45 - byte + 2 * (byte % 3); });
}

DEVICE Chunk mirror(Chunk chunk, uint32_t reversal) {
  Chunk mirrored;
#pragma unroll
  for (int i = 0; i < 4; i++)
    mirrored.at[i] = __byte_perm(chunk.at[3 - i], 0, reversal);
  return mirrored;
}

template <bool MIRRORS_RGB> DEVICE void move_tile(const Move &move, int block_row) {
  using Tile = MoveTile<MIRRORS_RGB>;
  constexpr int step_x = MIRRORS_RGB ? CHUNK_BYTES : 0;
  constexpr int step_y = MIRRORS_RGB ? 0 : THREADS / Tile::lanes;
  CifRect window = move.target.window;
  int x = blockIdx.x * Tile::bytes + threadIdx.x % Tile::lanes * Tile::thread_bytes;
  int y = block_row * Tile::rows + threadIdx.x / Tile::lanes;
  int from_x =
      move.orientation.flip_x ? window.x + window.width - x - Tile::thread_bytes : x - window.x;
  auto from_y = [&](int i) {
    int row = y + i * step_y - window.y;
    return move.orientation.flip_y ? window.height - 1 - row : row;
  };

  Chunk chunks[Tile::chunks];
  move.picture.load(
      chunks, [=](int i) { return from_x + i * step_x; }, from_y);
#pragma unroll
  for (Chunk &chunk : chunks) {
    move.negate(chunk);
    if (!MIRRORS_RGB && move.orientation.flip_x)
      chunk = mirror(chunk, move.reversal);
  }
  if constexpr (MIRRORS_RGB)
    mirror_rgb(chunks);
#pragma unroll
  for (int i = 0; i < Tile::chunks; i++)
    move.target.store(chunks[i], x + i * step_x, y + i * step_y);
}

template <bool MIRRORS_RGB>
__global__
__launch_bounds__(THREADS) void move_kernel(const __grid_constant__ Planes<Move> planes) {
  await_previous_kernel();
#pragma unroll 1
  for (int row = blockIdx.y; row < planes.grid.y; row += gridDim.y) {
    int block_row = row;
    const Move &move = planes.find(block_row);
    move_tile<MIRRORS_RGB>(move, block_row);
  }
}

template <bool MIRRORS_RGB> cudaError_t launch_move(const CifLaunch *launch) {
  /* With few blocks, the first rows go back over the bus while later ones are still arriving. */
  int blocks_over_bus = launch->bus == CIF_BUS_ALONE ? 64 : 8;
  using Tile = MoveTile<MIRRORS_RGB>;
  Planes<Move> planes;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
    Move move(*work);
    planes.cover(move, cif_divide_up(move.target.bytes, Tile::bytes), work->top, work->bottom,
                 Tile::rows);
  }
  dim3 grid = planes.grid;
  if (launch->bus != CIF_BUS_UNUSED)
    grid.y = cif_min(grid.y, cif_divide_up(blocks_over_bus, grid.x));
  return start(launch->gpu, launch->stream, move_kernel<MIRRORS_RGB>, grid, THREADS, planes);
}

/* A move in which each chunk is one whole chunk of the source. Memory is quickest with one load a
 * thread, in the order of the addresses, but only if so little comes before that load. */
struct ChunkMove {
  const uint8_t *from;
  uint8_t *to;
  int from_step, from_stride, to_stride; /* to the next chunk and row, in bytes */
  unsigned count, across;
  unsigned reciprocal; /* of `across`, with 32 fraction bits, rounded down */
  uint32_t invert, reversal;
};

__global__ __launch_bounds__(THREADS) void chunk_kernel(const __grid_constant__ ChunkMove move) {
  unsigned index = blockIdx.x * THREADS + threadIdx.x;
  int row = __umulhi(index, move.reciprocal);
  row += index - row * move.across >= move.across;
  int column = index - row * move.across;
  const uint8_t *from = move.from + ptrdiff_t(row) * move.from_stride + column * move.from_step;
  uint8_t *to = move.to + ptrdiff_t(row) * move.to_stride + column * CHUNK_BYTES;
  await_previous_kernel();
  if (index >= move.count)
    return;
  Chunk chunk = *reinterpret_cast<const Chunk *>(from);
  for (uint32_t &word : chunk.at)
    word ^= move.invert;
  *reinterpret_cast<Chunk *>(to) = move.from_step < 0 ? mirror(chunk, move.reversal) : chunk;
}

bool moves_chunks(const CifLaunch *launch, const Move &move) {
  const CifPass &pass = *launch->works->pass;
  const Negation &negation = move.picture.negation;
  return launch->n_works == 1 && launch->works->top < launch->works->bottom &&
         launch->bus == CIF_BUS_UNUSED && !launch->gpu->general_only && pass.window.x == 0 &&
         pass.window.width == pass.target.width && pass.window.y == 0 &&
         pass.window.height == pass.target.height &&
         (move.picture.left | move.picture.bytes) % CHUNK_BYTES == 0 &&
         !(negation.down || negation.up || (negation.invert && move.has_wide_samples));
}

cudaError_t launch_chunks(const CifLaunch *launch, const Move &move) {
  const Picture &picture = move.picture;
  bool flip_x = move.orientation.flip_x, flip_y = move.orientation.flip_y;
  ptrdiff_t top = launch->works->top, from_row = flip_y ? picture.rows - 1 - top : top;
  int from_byte = picture.left + (flip_x ? picture.bytes - CHUNK_BYTES : 0);
  unsigned across = picture.bytes / CHUNK_BYTES;
  ChunkMove chunks = {picture.top + from_row * picture.stride + from_byte,
                      move.target.data + top * move.target.stride,
                      flip_x ? -CHUNK_BYTES : CHUNK_BYTES,
                      flip_y ? -picture.stride : picture.stride,
                      move.target.stride,
                      across * unsigned(launch->works->bottom - top),
                      across,
                      UINT32_MAX / across,
                      picture.negation.invert,
                      move.reversal};
  return start(launch->gpu, launch->stream, chunk_kernel, cif_divide_up(chunks.count, THREADS),
               THREADS, chunks);
}

/* A transpose goes through a tile of 128 source rows, each a cache line long. */
constexpr int TILE_ROWS = 128, TILE_CHUNKS = 8;

constexpr __host__ __device__ int tile_columns(int pixel_bytes) {
  return TILE_CHUNKS * CHUNK_BYTES / (pixel_bytes == 3 ? 4 : pixel_bytes);
}

template <int PIXEL> struct TransposeTile {
  /* A thread reads one word, of `word_pixels` pixels, from each of `run` rows. */
  static constexpr int word_pixels = 4 / PIXEL, run = PIXEL == 3 ? 16 : CHUNK_BYTES / PIXEL;
  static constexpr int columns = tile_columns(PIXEL), runs = TILE_ROWS / run;
  Chunk (&rows)[TILE_ROWS][TILE_CHUNKS];

  /* Each run of rows has its chunks in another order, so that reading down hits all banks. */
  DEVICE Chunk &chunk(int row, int index) const {
    return rows[row][index ^ (row / run % TILE_CHUNKS)];
  }
  DEVICE uint32_t aligned_word(int row, int index) const {
    return chunk(row, index / 4).at[index % 4];
  }
  DEVICE uint32_t word(int row, int byte) const {
    uint32_t first = aligned_word(row, byte / 4);
    return PIXEL == 3 ? __funnelshift_r(first, aligned_word(row, byte / 4 + 1), 8 * byte) : first;
  }
};

/* Tile row i gets the source row for target column x + i. */
template <int PIXEL>
DEVICE void stage_transposed(const Move &move, TransposeTile<PIXEL> tile, int x, int y) {
  constexpr int step = THREADS / TILE_CHUNKS, loads = TILE_ROWS / step;
  CifRect window = move.target.window;
  int index = threadIdx.x % TILE_CHUNKS, row = threadIdx.x / TILE_CHUNKS;
  int column = move.orientation.flip_y ? window.y + window.height - y - tile.columns : y - window.y;
  if (index * CHUNK_BYTES >= tile.columns * PIXEL)
    return;
  Chunk chunks[loads];
  move.picture.load(
      chunks, [&](int) { return column * PIXEL + index * CHUNK_BYTES; },
      [&](int i) {
        int from = x - window.x / PIXEL + row + i * step;
        return move.orientation.flip_x ? move.picture.rows - 1 - from : from;
      });
#pragma unroll
  for (int i = 0; i < loads; i++) {
    move.negate(chunks[i]);
    tile.chunk(row + i * step, index) = chunks[i];
  }
}

template <int PIXEL>
DEVICE void transpose_tile(const Move &move, TransposeTile<PIXEL> tile, int block_row) {
  using Tile = TransposeTile<PIXEL>;
  int x = blockIdx.x * TILE_ROWS, y = block_row * Tile::columns;
  if (x * PIXEL >= move.target.bytes)
    return;
  stage_transposed(move, tile, x, y);
  __syncthreads();

  int column = threadIdx.x / 8 * Tile::word_pixels;
#pragma unroll
  for (int part = 0; part < Tile::runs / 8; part++) {
    int row = (8 * part + threadIdx.x % 8) * Tile::run;
    Words<Tile::run> words;
#pragma unroll
    for (int i = 0; i < Tile::run; i++)
      words.at[i] = tile.word(row + i, column * PIXEL);
#pragma unroll
    for (int pixel = 0; pixel < Tile::word_pixels; pixel++)
#pragma unroll
      for (int start = 0; start < Tile::run * PIXEL; start += CHUNK_BYTES) {
        Chunk chunk;
#pragma unroll
        for (int i = 0; i < 4; i++)
          chunk.at[i] = words.shuffled(start / 4 + i, [=](int byte) {
            return byte / PIXEL * 4 + pixel * PIXEL + byte % PIXEL;
          });
        int down = move.orientation.flip_y ? Tile::columns - 1 - column - pixel : column + pixel;
        move.target.store(chunk, (x + row) * PIXEL + start, y + down);
      }
  }
}

__global__ __launch_bounds__(THREADS,
                             4) void transpose_kernel(const __grid_constant__ Planes<Move> planes) {
  __shared__ Chunk rows[TILE_ROWS][TILE_CHUNKS];
  int block_row = blockIdx.y;
  const Move &move = planes.find(block_row);
  await_previous_kernel();
  switch (move.pixel_bytes) {
  case 1:
    return transpose_tile<1>(move, {rows}, block_row);
  case 2:
    return transpose_tile<2>(move, {rows}, block_row);
  case 3:
    return transpose_tile<3>(move, {rows}, block_row);
  default:
    return transpose_tile<4>(move, {rows}, block_row);
  }
}

} // namespace

cudaError_t cif_launch_move(const CifLaunch *launch) {
  Move move(launch->works[0]);
  return move.pixel_bytes == 3 && move.orientation.flip_x ? launch_move<true>(launch)
         : moves_chunks(launch, move)                     ? launch_chunks(launch, move)
                                                          : launch_move<false>(launch);
}

cudaError_t cif_launch_transpose(const CifLaunch *launch) {
  Planes<Move> planes;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
    Move move(*work);
    planes.cover(move, cif_divide_up(work->pass->target.width, TILE_ROWS), work->top, work->bottom,
                 tile_columns(move.pixel_bytes));
  }
  return start(launch, transpose_kernel, THREADS, planes);
}
