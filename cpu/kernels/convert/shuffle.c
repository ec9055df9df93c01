/* Makes the rows of a target that is a shuffle of bytes. */
#include "cpu/kernels/convert/shuffle.h"

#include "cpu/kernels/convert/write.h"

/* One row's strands. The steps below count the bytes of each. */
typedef struct {
  const uint8_t *from[2];
  int odd;        /* 1 to unzip the odd bytes of from[0] */
  uint8_t *other; /* where the odd bytes go too, or NULL */
} Strands;

CIF_INLINE void put(uint8_t *to, Vec v, bool streams) {
  store_vector((Pixel){1, 1}, to, v, streams);
}

CIF_INLINE void copy_steps(const void *job, uint8_t *to, Range bytes, bool streams) {
  const uint8_t *from = ((const Strands *)job)->from[0];
  for (ptrdiff_t x = bytes.first; x < bytes.end; x += VEC_BYTES, to += VEC_BYTES)
    put(to, vec_load(from + x, VEC_BYTES), streams);
}

CIF_INLINE void zip_steps(const void *job, uint8_t *to, Range bytes, bool streams) {
  Strands strands = *(const Strands *)job;
  for (ptrdiff_t x = bytes.first; x < bytes.end; x += VEC_BYTES, to += 2 * VEC_BYTES) {
    Vec a = vec_load(strands.from[0] + x, VEC_BYTES), b = vec_load(strands.from[1] + x, VEC_BYTES);
    put(to, vec_zip(a, b, 1, false), streams);
    put(to + VEC_BYTES, vec_zip(a, b, 1, true), streams);
  }
}

CIF_INLINE Vec unzipped(const uint8_t *from, bool odd) {
  VecU16 a = (VecU16)vec_load(from, VEC_BYTES), b = (VecU16)vec_load(from + VEC_BYTES, VEC_BYTES);
  return odd ? vec_even_bytes((Vec)(a >> 8), (Vec)(b >> 8)) : vec_even_bytes((Vec)a, (Vec)b);
}

CIF_INLINE void unzip_steps(const void *job, uint8_t *to, Range bytes, bool streams) {
  Strands strands = *(const Strands *)job;
  bool other_streams = streams && ((uintptr_t)strands.other + bytes.first) % VEC_BYTES == 0;
  for (ptrdiff_t x = bytes.first; x < bytes.end; x += VEC_BYTES, to += VEC_BYTES) {
    if (!strands.other) {
      put(to, unzipped(strands.from[0] + 2 * x, strands.odd), streams);
      continue;
    }
    Vec even = unzipped(strands.from[0] + 2 * x, false),
        odd = unzipped(strands.from[0] + 2 * x, true);
    put(to, even, streams);
    put(strands.other + x, odd, other_streams);
  }
}

static const uint8_t *byte_at(const Slab *slab, Origin origin, int y) {
  return cif_row(slab->sources[origin.source], y) + origin.offset;
}

static void move_strands(const Shuffle *shuffle, const Slab *slab) {
  int first = shuffle->columns.first * slab->size,
      bytes = range_length(shuffle->columns) * slab->size;
  /* Rows with nothing between them are one long copy, which CPUs have quicker ways for. */
  if (shuffle->form == SHUFFLE_COPIED && !slab->streams && slab->target.stride == bytes &&
      slab->sources[shuffle->strands->source].stride == bytes) {
    memcpy(slab->target.data, byte_at(slab, shuffle->strands[0], 0), (size_t)bytes * slab->count);
    return;
  }
  for (int y = 0; y < slab->count; y++) {
    uint8_t *row = cif_row(slab->target, y) + first;
    Strands strands = {.from = {byte_at(slab, shuffle->strands[0], y)}};
    if (shuffle->form == SHUFFLE_COPIED) {
      write_in_steps(copy_steps, &strands, VEC_BYTES, 1, row, bytes, slab->streams);
    } else if (shuffle->form == SHUFFLE_ZIPPED) {
      strands.from[1] = byte_at(slab, shuffle->strands[1], y);
      write_in_steps(zip_steps, &strands, VEC_BYTES, 2, row, bytes / 2, slab->streams);
    } else {
      strands.odd = shuffle->strands->offset % 2;
      strands.from[0] -= strands.odd;
      strands.other = slab->other.data ? cif_row(slab->other, y) + first : NULL;
      write_in_steps(unzip_steps, &strands, VEC_BYTES, 1, row, bytes, slab->streams);
    }
  }
}

static void fill_bytes(const Shuffle *shuffle, uint8_t *to, int count) {
  enum { SIZE = sizeof shuffle->fill };
  for (; count >= SIZE; count -= SIZE, to += SIZE)
    memcpy(to, shuffle->fill, SIZE);
  if (count > 0)
    memcpy(to, shuffle->fill, count);
}

static void write_edge(const Slab *slab, const Origin *origins, int y, uint8_t *to) {
  for (int i = 0; i < slab->size; i++)
    to[i] =
        origins[i].source == CONSTANT ? (uint8_t)origins[i].offset : *byte_at(slab, origins[i], y);
}

static void write_sides(const Shuffle *shuffle, const Slab *slab, int width) {
  int size = slab->size, left = shuffle->columns.first - 1, right = shuffle->columns.end;
  for (int y = 0; y < slab->count && left >= 0; y++) {
    fill_bytes(shuffle, cif_row(slab->target, y), left * size);
    write_edge(slab, shuffle->edges[0], y, cif_row(slab->target, y) + left * size);
  }
  for (int y = 0; y < slab->count && right < width; y++) {
    write_edge(slab, shuffle->edges[1], y, cif_row(slab->target, y) + right * size);
    fill_bytes(shuffle, cif_row(slab->target, y) + (right + 1) * size, (width - right - 1) * size);
  }
}

static CifRows rows_from(CifRows rows, int y, int direction) {
  return (CifRows){cif_row(rows, y), direction * rows.stride};
}

void ISA(shuffle_rows)(const CifSweep *sweep, int target, const Shuffle *shuffle, Range rows) {
  const CifPass *pass = sweep->pass;
  int size = cif_pixel_bytes(pass->targets[target].layout), width = pass->targets[target].width;
  for (int y = rows.first; y < rows.end; y++)
    if (y < shuffle->rows.first || y >= shuffle->rows.end)
      fill_bytes(shuffle, cif_row(sweep->targets[target], y), width * size);
  rows = (Range){cif_max(rows.first, shuffle->rows.first), cif_min(rows.end, shuffle->rows.end)};
  if (rows.first >= rows.end)
    return;

  Slab slab = {.target = rows_from(sweep->targets[target], rows.first, 1),
               .count = range_length(rows),
               .size = size,
               .streams = sweep->streams};
  if (shuffle->other != CIF_UNUSED)
    slab.other = rows_from(sweep->targets[shuffle->other], rows.first, 1);
  int direction = pass->orientation.flip_y ? -1 : 1;
  int y = direction * (rows.first - shuffle->rows.first);
  for (int i = 0; i < pass->n_sources; i++)
    if (shuffle->first_rows[i] != CIF_UNUSED)
      slab.sources[i] = rows_from(sweep->sources[i], shuffle->first_rows[i] + y, direction);

  if (shuffle->form == SHUFFLE_PICKED)
    for (int i = 0; i < shuffle->n_runs; i++)
      ISA(pick_run)(&shuffle->runs[i], &slab);
  else if (shuffle->form != SHUFFLE_BY_OTHER)
    move_strands(shuffle, &slab);
  write_sides(shuffle, &slab, width);
}
