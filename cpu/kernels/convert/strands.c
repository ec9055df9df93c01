/* The shuffles that copy, zip and unzip strands of bytes. */
#include "cpu/kernels/convert/shuffle.h"
#include "cpu/kernels/convert/write.h"

/* One row's strands. The steps below count the bytes of the shortest. */
typedef struct {
  const uint8_t *from[4];
  const uint8_t *next[4]; /* the next nearest rows of those that are blended */
  bool blends;
  int next_weight; /* in eighths */
  int place;       /* of the longest strand among those zipped, or of the byte that is unzipped */
  uint8_t *other;  /* where the bytes halfway between go, or NULL */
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

/* Rounded down. */
CIF_INLINE Vec lower_mean(Vec a, Vec b) {
  return (Vec)((VecU8)vec_mean(a, b, 1) - ((VecU8)(a ^ b) & 1));
}

/* Each bit of the next row's weight, from the lowest, chooses the row for one more mean. Only the
 * last is rounded up, which comes to rounding the whole sum. */
CIF_INLINE Vec get_doubled(int weight, const uint8_t *nearest, const uint8_t *next, ptrdiff_t x) {
  Vec a = get(nearest + x);
  if (weight == 0)
    return a;
  Vec b = get(next + x), v = weight & 1 ? lower_mean(a, b) : a;
  return vec_mean(weight & 4 ? b : a, lower_mean(v, weight & 2 ? b : a), 1);
}

CIF_INLINE void zip(int weight, const Strands *strands, uint8_t *to, Range bytes, bool streams) {
  int place = strands->place;
  const uint8_t *whole = strands->from[place], *from = strands->from[!place],
                *next = strands->next[!place];
  for (ptrdiff_t x = bytes.first; x < bytes.end; x += VEC_BYTES, to += 2 * VEC_BYTES) {
    Vec own = get(whole + x), v = get_doubled(weight, from, next, x);
    if (place)
      store_zipped(to, v, own, streams);
    else
      store_zipped(to, own, v, streams);
  }
}

CIF_INLINE void zip_twice(int weight, const Strands *strands, uint8_t *to, Range bytes,
                          bool streams) {
  int place = strands->place;
  const uint8_t *whole = strands->from[place];
  const uint8_t *from[] = {strands->from[!place], strands->from[!place + 2]};
  const uint8_t *next[] = {strands->next[!place], strands->next[!place + 2]};
  for (ptrdiff_t x = bytes.first; x < bytes.end; x += VEC_BYTES) {
    Vec a = get_doubled(weight, from[0], next[0], x), b = get_doubled(weight, from[1], next[1], x);
    UNROLL
    for (int half = 0; half < 2; half++, to += 2 * VEC_BYTES) {
      Vec own = get(whole + 2 * x + half * VEC_BYTES), zipped = vec_zip(a, b, 1, half);
      if (place)
        store_zipped(to, zipped, own, streams);
      else
        store_zipped(to, own, zipped, streams);
    }
  }
}

/* Calls an inline `function` with the weight as a constant, unless it is one that only fields have.
 */
#define WITH_WEIGHT(weight, function, ...)                                                         \
  ((weight) == 0   ? function(0, __VA_ARGS__)                                                      \
   : (weight) == 2 ? function(2, __VA_ARGS__)                                                      \
                   : function(weight, __VA_ARGS__))

CIF_INLINE void zip_steps(const void *job, uint8_t *to, Range bytes, bool streams) {
  WITH_WEIGHT(((const Strands *)job)->next_weight, zip, job, to, bytes, streams);
}

CIF_INLINE void zip_twice_steps(const void *job, uint8_t *to, Range bytes, bool streams) {
  WITH_WEIGHT(((const Strands *)job)->next_weight, zip_twice, job, to, bytes, streams);
}

CIF_INLINE Vec unzipped(const Vec v[2], bool odd) {
  return odd ? vec_unzip_bytes(v[0], v[1], true) : vec_unzip_bytes(v[0], v[1], false);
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
  strands.blends = zipped > 1 && slab->blend.height;
  if (strands.blends)
    strands.place = slab->blend.takes[shuffle->strands->source];
  for (int y = 0; y < slab->count; y++) {
    DoubledRows rows = strands.blends ? doubled_rows(slab, y) : (DoubledRows){0};
    strands.next_weight = rows.next_weight;
    UNROLL
    for (int i = 0; i < zipped; i++) {
      bool blends = strands.blends && i % 2 != strands.place;
      strands.from[i] = byte_at(slab, shuffle->strands[i], blends ? rows.nearest : y) -
                        (period > 1 ? strands.place : 0);
      if (blends)
        strands.next[i] = byte_at(slab, shuffle->strands[i], rows.next);
    }
    strands.other = slab->other.data ? cif_row(slab->other, y) + first : NULL;
    write_in_steps(steps, &strands, VEC_BYTES, zipped, cif_row(slab->target, y) + first, count,
                   slab->streams);
  }
}

/* The rows of 4:2:2 that a row of chroma is unzipped from. Multiplying by the reciprocal is exact
 * for totals up to 32. */
enum { RECIPROCAL_BITS = 18 };

typedef struct {
  Vec weights[MAX_TRIANGLE_TAPS]; /* 0 for the bytes of luma */
  Vec half, reciprocal;           /* of their total */
  const uint8_t *from[MAX_TRIANGLE_TAPS];
  bool is_second; /* the target takes the second chroma of each pair */
  uint8_t *other; /* where that goes otherwise, or NULL */
} Halving;

CIF_INLINE Vec get_halved(const Halving *job, ptrdiff_t x) {
  Vec v[2];
  UNROLL
  for (int i = 0; i < 2; i++) {
    VecU16 sum = (VecU16)job->half;
    UNROLL
    for (int k = 0; k < MAX_TRIANGLE_TAPS; k++)
      sum += (VecU16)vec_dot_bytes(get(job->from[k] + 2 * x + i * VEC_BYTES), job->weights[k]);
    v[i] = (Vec)((VecU16)vec_multiply_high((Vec)sum, job->reciprocal) >> (RECIPROCAL_BITS - 16));
  }
  return vec_narrow_words(v[0], v[1]);
}

CIF_INLINE void halve_steps(const void *data, uint8_t *to, Range bytes, bool streams) {
  Halving job = *(const Halving *)data;
  for (ptrdiff_t x = bytes.first; x < bytes.end; x += VEC_BYTES, to += VEC_BYTES)
    put(to, get_halved(&job, x), streams);
}

CIF_INLINE void halve_twice_steps(const void *data, uint8_t *to, Range bytes, bool streams) {
  Halving job = *(const Halving *)data;
  bool other_streams = streams && ((uintptr_t)job.other + bytes.first) % VEC_BYTES == 0;
  for (ptrdiff_t x = bytes.first; x < bytes.end; x += VEC_BYTES, to += VEC_BYTES) {
    Vec v[] = {get_halved(&job, 2 * x), get_halved(&job, 2 * x + VEC_BYTES)};
    put(to, unzipped(v, job.is_second), streams);
    if (job.other)
      put(job.other + x, unzipped(v, true), other_streams);
  }
}

CIF_INLINE void halve_rows(Steps steps, int period, const Shuffle *shuffle, const Slab *slab) {
  int first = shuffle->columns.first * slab->size, place = shuffle->strands->offset % period;
  Halving job = {.is_second = place >= 2};
  for (int y = 0; y < slab->count; y++) {
    BlendTaps taps = blend_taps(slab, y);
    /* Small totals are scaled up, so that their reciprocals fit. */
    int scale = taps.total > 8 ? 1 : 32 / taps.total, total = scale * taps.total;
    UNROLL
    for (int k = 0; k < MAX_TRIANGLE_TAPS; k++) {
      job.from[k] = byte_at(slab, shuffle->strands[0], taps.rows[k]) - place;
      job.weights[k] = vec_splat_words((Value)(scale * taps.weights[k] << place % 2 * 8));
    }
    job.half = vec_splat_words((Value)(total / 2));
    job.reciprocal = vec_splat_words((Value)cif_divide_up(1 << RECIPROCAL_BITS, total));
    job.other = slab->other.data ? cif_row(slab->other, y) + first : NULL;
    write_in_steps(steps, &job, VEC_BYTES, 1, cif_row(slab->target, y) + first,
                   range_length(shuffle->columns) * slab->size, slab->streams);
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
  else if (shuffle->form == SHUFFLE_UNZIPPED && slab->blend.height)
    halve_rows(halve_steps, 2, shuffle, slab);
  else if (shuffle->form == SHUFFLE_UNZIPPED_TWICE && slab->blend.height)
    halve_rows(halve_twice_steps, 4, shuffle, slab);
  else if (shuffle->form == SHUFFLE_UNZIPPED)
    move_rows(unzip_steps, 1, 2, shuffle, slab);
  else if (shuffle->form == SHUFFLE_UNZIPPED_TWICE)
    move_rows(unzip_twice_steps, 1, 4, shuffle, slab);
}
