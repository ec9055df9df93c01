/* From U and V, which are only rounded, to a plane of both or to packed 4:2:2. */
#include "cpu/kernels/convert/fused.h"

/* What the loops are compiled for. */
typedef struct {
  int bytes; /* of a sample of the target */
  bool has_luma;
} Kind;

CIF_INLINE void convert_steps(Kind kind, const Fused *job, uint8_t *to, Range pixels,
                              bool streams) {
  Storage storage = {{2, kind.bytes}, CIF_PACKING_BYTES};
  CifLayout layout = job->layout;
  Feed feeds[] = {feed_at(job->chroma[0].feed), feed_at(job->chroma[1].feed)};
  Vec addends[] = {matrix_addend(job->chroma[0].matrix), matrix_addend(job->chroma[1].matrix)};
  const uint8_t *luma = job->feeds->data;
  bool luma_is_first = cif_channel_is_paired(layout, 0);
  int step_bytes = VALUES * (kind.has_luma ? 4 : 2 * kind.bytes);
  for (ptrdiff_t x = pixels.first; x < pixels.end; x += VALUES, to += step_bytes) {
    VecU16 values[4] = {0};
    UNROLL
    for (int i = 0; i < 2; i++)
      values[i] =
          (VecU16)vec_add_to_top(feed_values(false, feeds[i], x, 0) ^ PAIR_SIGNS, addends[i]);
    if (!kind.has_luma) {
      write_step(storage, layout, values, to, streams);
      continue;
    }
    Vec own = vec_load(luma + 2 * x, VEC_BYTES), chroma = word_of(storage, layout, values, 0);
    if (luma_is_first)
      store_zipped(to, own, chroma, streams);
    else
      store_zipped(to, chroma, own, streams);
  }
}

static __attribute__((noinline)) void steps(const void *data, uint8_t *to, Range pixels,
                                            bool streams) {
  const Fused *job = data;
  if (job->layout.paired)
    convert_steps((Kind){1, true}, job, to, pixels, streams);
  else if (job->layout.bytes == 1)
    convert_steps((Kind){1, false}, job, to, pixels, streams);
  else
    convert_steps((Kind){2, false}, job, to, pixels, streams);
}

void ISA(to_pairs)(const Fused *job, uint8_t *row, int count, bool streams) {
  write_in_steps(steps, job, VALUES, cif_pixel_bytes(job->layout), row, count, streams);
}
