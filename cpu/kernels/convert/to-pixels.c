/* From YUV to pixels of three or four bytes. */
#include "cpu/kernels/convert/fused.h"

/* What the loops are compiled for. */
typedef struct {
  int channels;
  int byte_feeds; /* none, the first, or all three */
  bool alpha_is_first;
} Kind;

/* To reverse the results, the inputs that they lack change places too. */
CIF_INLINE MatrixRow row_for(const Fused *job, int colour) {
  MatrixRow row = matrix_row_new(job->matrix, job->result ? 2 - colour : colour);
  return job->result ? (MatrixRow){row.offset, row.with_third, row.with_second} : row;
}

CIF_INLINE void convert_steps(Kind kind, const Fused *job, uint8_t *to, Range pixels,
                              bool streams) {
  Feed feeds[] = {feed_at(job->feeds), feed_at(job->feeds + (job->result ? 2 : 1)),
                  feed_at(job->feeds + (job->result ? 1 : 2))};
  MatrixRow rows[] = {row_for(job, 0), row_for(job, 1), row_for(job, 2)};
  const Value *alpha = job->alpha;
  int shift = job->matrix->shift;
  for (ptrdiff_t x = pixels.first; x < pixels.end; x += FUSED_STEP) {
    if (!streams)
      prefetch(to, ROW_PREFETCH_BYTES, FUSED_STEP * kind.channels);
    UNROLL
    for (int half = 0; half < 2; half++, to += VALUES * kind.channels) {
      Vec inputs[3];
      VecU16 values[4] = {0};
      UNROLL
      for (int i = 0; i < 3; i++)
        inputs[i] = i == 0 || i < kind.byte_feeds
                        ? feed_values(i < kind.byte_feeds, feeds[i], x, half)
                        : load_values((const Value *)feeds[i].data + x + half * VALUES);
      UNROLL
      for (int i = 0; i < 3; i++)
        values[i + kind.alpha_is_first] =
            (VecU16)matrix_result(rows[i], inputs, i != 0, i != 2, shift);
      if (kind.channels == 4)
        values[kind.alpha_is_first ? 0 : 3] = (VecU16)load_values(alpha + x + half * VALUES);
      write_step((Storage){{kind.channels, 1}, CIF_PACKING_BYTES}, job->layout, values, to,
                 streams);
    }
  }
}

CIF_INLINE void convert_from(int byte_feeds, const Fused *job, uint8_t *to, Range pixels,
                             bool streams) {
  if (job->layout.channels == 3)
    convert_steps((Kind){3, byte_feeds, false}, job, to, pixels, false);
  else if (job->alpha_is_first)
    convert_steps((Kind){4, byte_feeds, true}, job, to, pixels, streams);
  else
    convert_steps((Kind){4, byte_feeds, false}, job, to, pixels, streams);
}

static __attribute__((noinline)) void steps(const void *data, uint8_t *to, Range pixels,
                                            bool streams) {
  const Fused *job = data;
  if (job->feeds[1].is_bytes)
    convert_from(3, job, to, pixels, streams);
  else if (job->feeds[0].is_bytes)
    convert_from(1, job, to, pixels, streams);
  else
    convert_from(0, job, to, pixels, streams);
}

void ISA(to_pixels)(const Fused *job, uint8_t *row, int count, bool streams) {
  write_in_steps(steps, job, FUSED_STEP, job->layout.channels, row, count, streams);
}
