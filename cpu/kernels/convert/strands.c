/* The shuffles that copy, zip and unzip strands of bytes. */
#include "cpu/kernels/convert/shuffle.h"
#include "cpu/kernels/convert/write.h"

/* One row's strands. The steps below count the bytes of the shortest. */
typedef struct {
  const uint8_t *from[4];
  int place;      /* of the longest strand among those zipped, or of the byte that is unzipped */
  uint8_t *other; /* where the bytes halfway between go, or NULL */
} Strands;

CIF_INLINE Vec get(const uint8_t *from) {
  return vec_load(from, VEC_BYTES);
}

CIF_INLINE void put(uint8_t *to, Vec v, bool streams) {
  store_vector((Pixel){1, 1}, to, v, streams);
}

CIF_INLINE void copy_steps(const void *job, uint8_t *to, Range bytes, bool streams) {
  const uint8_t *from = ((const Strands *)job)->from[0];
  for (ptrdiff_t x = bytes.first; x < bytes.end; x += VEC_BYTES, to += VEC_BYTES)
    put(to, get(from + x), streams);
}

CIF_INLINE void zip_steps(const void *job, uint8_t *to, Range bytes, bool streams) {
  Strands strands = *(const Strands *)job;
  for (ptrdiff_t x = bytes.first; x < bytes.end; x += VEC_BYTES, to += 2 * VEC_BYTES)
    store_zipped(to, get(strands.from[0] + x), get(strands.from[1] + x), streams);
}

CIF_INLINE void zip_twice_steps(const void *job, uint8_t *to, Range bytes, bool streams) {
  Strands strands = *(const Strands *)job;
  const uint8_t *whole = strands.from[strands.place], *first = strands.from[!strands.place],
                *second = strands.from[!strands.place + 2];
  for (ptrdiff_t x = bytes.first; x < bytes.end; x += VEC_BYTES) {
    Vec a = get(first + x), b = get(second + x);
    UNROLL
    for (int half = 0; half < 2; half++, to += 2 * VEC_BYTES) {
      Vec own = get(whole + 2 * x + half * VEC_BYTES), zipped = vec_zip(a, b, 1, half);
      if (strands.place)
        store_zipped(to, zipped, own, streams);
      else
        store_zipped(to, own, zipped, streams);
    }
  }
}

CIF_INLINE Vec unzipped(const Vec v[2], bool odd) {
  return odd ? vec_even_bytes((Vec)((VecU16)v[0] >> 8), (Vec)((VecU16)v[1] >> 8))
             : vec_even_bytes(v[0], v[1]);
}

CIF_INLINE void unzip(bool twice, Strands strands, uint8_t *to, Range bytes, bool streams) {
  bool other_streams = streams && ((uintptr_t)strands.other + bytes.first) % VEC_BYTES == 0;
  int period = twice ? 4 : 2;
  for (ptrdiff_t x = bytes.first; x < bytes.end; x += VEC_BYTES, to += VEC_BYTES) {
    Vec v[4];
    UNROLL
    for (int i = 0; i < period; i++)
      v[i] = get(strands.from[0] + period * x + i * VEC_BYTES);
    if (twice) {
      v[0] = unzipped(v, strands.place & 1);
      v[1] = unzipped(v + 2, strands.place & 1);
    }
    put(to, unzipped(v, strands.place >= period / 2), streams);
    if (strands.other)
      put(strands.other + x, unzipped(v, true), other_streams);
  }
}

CIF_INLINE void unzip_steps(const void *job, uint8_t *to, Range bytes, bool streams) {
  unzip(false, *(const Strands *)job, to, bytes, streams);
}

CIF_INLINE void unzip_twice_steps(const void *job, uint8_t *to, Range bytes, bool streams) {
  unzip(true, *(const Strands *)job, to, bytes, streams);
}

/* The target takes `zipped` strands in turn, or one of every `period` bytes of one. */
CIF_INLINE void move_rows(Steps steps, int zipped, int period, const Shuffle *shuffle,
                          const Slab *slab) {
  int first = shuffle->columns.first * slab->size;
  int count = range_length(shuffle->columns) * slab->size / zipped;
  Strands strands = {.place = period > 1 ? shuffle->strands->offset % period
                                         : shuffle->strands[1].advance > shuffle->strands->advance};
  for (int y = 0; y < slab->count; y++) {
    UNROLL
    for (int i = 0; i < zipped; i++)
      strands.from[i] = byte_at(slab, shuffle->strands[i], y) - (period > 1 ? strands.place : 0);
    strands.other = slab->other.data ? cif_row(slab->other, y) + first : NULL;
    write_in_steps(steps, &strands, VEC_BYTES, zipped, cif_row(slab->target, y) + first, count,
                   slab->streams);
  }
}

/* Rows with nothing between them are one long copy, which CPUs have quicker ways for. */
static void copy_rows(const Shuffle *shuffle, const Slab *slab) {
  int bytes = range_length(shuffle->columns) * slab->size;
  if (slab->streams || slab->target.stride != bytes ||
      slab->sources[shuffle->strands->source].stride != bytes)
    move_rows(copy_steps, 1, 1, shuffle, slab);
  else
    memcpy(slab->target.data, byte_at(slab, shuffle->strands[0], 0), (size_t)bytes * slab->count);
}

void ISA(move_strands)(const Shuffle *shuffle, const Slab *slab) {
  if (shuffle->form == SHUFFLE_COPIED)
    copy_rows(shuffle, slab);
  else if (shuffle->form == SHUFFLE_ZIPPED)
    move_rows(zip_steps, 2, 1, shuffle, slab);
  else if (shuffle->form == SHUFFLE_ZIPPED_TWICE)
    move_rows(zip_twice_steps, 4, 1, shuffle, slab);
  else if (shuffle->form == SHUFFLE_UNZIPPED)
    move_rows(unzip_steps, 1, 2, shuffle, slab);
  else if (shuffle->form == SHUFFLE_UNZIPPED_TWICE)
    move_rows(unzip_twice_steps, 1, 4, shuffle, slab);
}
