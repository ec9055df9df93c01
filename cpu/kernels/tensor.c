/* Makes a tensor's numbers, a stretch of a row at a time. */
#include "core/math/tensor.h"
#include "cpu/kernels/pixels.h"
#include "cpu/vector/byte-table.h"

enum { SPAN = 256 };

typedef struct {
  _Alignas(VEC_BYTES) int32_t at[3][SPAN];
} Lines;

static CifTiling tiling(const CifPass *pass, int n_threads) {
  enum { BYTES_A_NUMBER = 8 }; /* that a copy moves in its time */
  return cif_tiling_by_rows(pass->window.width, pass->window.height,
                            pass->tensor.values->channels * BYTES_A_NUMBER);
}

/* cif_value_load() on up to a vector of pixels. */
CIF_INLINE Vec read_vector(Pixel pixel, CifLayout layout, const uint8_t *from, int channel,
                           int count) {
  int size = stored_size(pixel);
  Vec v = vec_load(from, count * size);
  v = size < 4 ? vec_spread(v, size) : v;
  if (pixel.bytes == 1)
    return (vec_scale_down(v, 8 * channel) & 0xff) << 8;
  v = vec_scale_down(layout.big_endian ? vec_swap_bytes(v) : v, 16 * channel + layout.shift);
  return vec_scale_up(v & cif_sample_max(layout), CIF_VALUE_BITS - layout.depth);
}

CIF_INLINE void read_values(Pixel pixel, CifLayout layout, const uint8_t *from, int channel,
                            Vec *values, int count) {
  for (; count >= LANES; count -= LANES, from += LANES * stored_size(pixel))
    *values++ = read_vector(pixel, layout, from, channel, LANES);
  if (count > 0)
    *values = read_vector(pixel, layout, from, channel, count);
}

/* The plain loop is one that compilers vectorise. */
static void make_numbers(const CifTensor *tensor, int channel, const Lines *restrict values,
                         int32_t *restrict numbers, int count) {
  CifMatrix matrix = tensor->matrix;
  int depth = tensor->depth;
  const int32_t *table = tensor->numbers + (channel << depth);
  count = cif_divide_up(count, LANES) * LANES;
  for (int x = 0; x < count; x++)
    numbers[x] = cif_tensor_sample(&matrix, depth, channel, values->at[0][x], values->at[1][x],
                                   values->at[2][x]);
  if (depth == 8)
    for (Vec *at = (Vec *)numbers; at < (Vec *)(numbers + count); at++)
      *at = vec_look_up_byte(table, *at);
  else
    for (Vec *at = (Vec *)numbers; at < (Vec *)(numbers + count); at++)
      *at = vec_look_up(table, *at);
}

CIF_INLINE void store_number(int bytes, uint8_t *to, int32_t number) {
  uint16_t half = (uint16_t)number;
  if (bytes == 1)
    *to = (uint8_t)number;
  else
    memcpy(to, bytes == 2 ? (void *)&half : &number, bytes);
}

/* The channels take turns, which the hardware fetches ahead badly for. */
CIF_INLINE void store_line(int bytes, uint8_t *to, const Vec *numbers, int count) {
  for (; count > 0; count -= LANES, to += LANES * bytes, numbers++) {
    Vec v = bytes < 4 ? vec_squeeze(*numbers, bytes) : *numbers;
    prefetch(to, ROW_PREFETCH_BYTES, 1);
    if (count >= LANES)
      vec_store(to, v, LANES * bytes);
    else
      vec_store(to, v, count * bytes);
  }
}

CIF_INLINE void store_lines(int bytes, const CifTensor *tensor, uint8_t *restrict item,
                            const Lines *restrict numbers, int left, int y, int count) {
  if (tensor->is_interleaved && tensor->channels == 3) {
    uint8_t *to = item + (size_t)cif_tensor_index(tensor, left, y, 0) * bytes;
    for (int x = 0; x < count; x++)
      for (int channel = 0; channel < 3; channel++)
        store_number(bytes, to + (3 * x + channel) * bytes, numbers->at[channel][x]);
    return;
  }
  for (int channel = 0; channel < tensor->channels; channel++)
    store_line(bytes, item + (size_t)cif_tensor_index(tensor, left, y, channel) * bytes,
               (const Vec *)numbers->at[channel], count);
}

static void store(const CifSweep *sweep, const Lines *numbers, int x, int y, int count) {
  const CifTensor *tensor = sweep->pass->tensor.values;
  uint8_t *item = sweep->targets[0].data;
  if (tensor->number_bytes == 4)
    store_lines(4, tensor, item, numbers, x, y, count);
  else if (tensor->number_bytes == 2)
    store_lines(2, tensor, item, numbers, x, y, count);
  else
    store_lines(1, tensor, item, numbers, x, y, count);
}

static void fill(const CifSweep *sweep, const Lines *numbers, int left, int right, int y) {
  for (int x = left; x < right; x += SPAN)
    store(sweep, numbers, x, y, cif_min(SPAN, right - x));
}

static void show(const CifSweep *sweep, Lines *values, int y) {
  const CifPass *pass = sweep->pass;
  const CifTensor *tensor = pass->tensor.values;
  CifRect shown = pass->tensor.shown;
  Lines numbers;
  for (int x = 0; x < shown.width; x += SPAN) {
    int count = cif_min(SPAN, shown.width - x);
    for (int i = 0; i < CIF_TENSOR_INPUTS; i++) {
      CifTensorInput input = tensor->inputs[i];
      CifLayout layout = pass->sources[input.source].layout;
      CifRect picture = pass->pictures[input.source];
      CifRows from = cif_rows_from(sweep->sources[input.source], layout, picture.x + x,
                                   picture.y + y - shown.y);
      WITH_PIXEL(layout, read_values, layout, from.data, input.channel, (Vec *)values->at[i],
                 count);
    }
    for (int channel = 0; channel < tensor->channels; channel++)
      make_numbers(tensor, channel, values, numbers.at[channel], count);
    store(sweep, &numbers, shown.x + x, y, count);
  }
}

/* Tiles are whole rows. */
static void run(const CifSweep *sweep, CifRect tile, void *work) {
  const CifTensor *tensor = sweep->pass->tensor.values;
  CifRect shown = sweep->pass->tensor.shown;
  Lines values = {0}, border = {0};
  for (int channel = 0; channel < tensor->channels; channel++)
    for (int x = 0; x < SPAN; x++)
      border.at[channel][x] = tensor->numbers[(channel << tensor->depth) + tensor->fill[channel]];
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    bool is_shown = y >= shown.y && y < shown.y + shown.height;
    fill(sweep, &border, 0, is_shown ? shown.x : tensor->width, y);
    if (!is_shown)
      continue;
    show(sweep, &values, y);
    fill(sweep, &border, shown.x + shown.width, tensor->width, y);
  }
}

const CifKernel ISA(tensor) = {.tiling = tiling, .run = run};
