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

CIF_INLINE void convert_rows(Kind kind, const Fused *job, const Destination *to, Range rows) {
  Storage storage = {{kind.channels, 1}, CIF_PACKING_BYTES};
  Feed first = job->feeds[0];
  MatrixRow weights[] = {row_for(job, 0), row_for(job, 1), row_for(job, 2)};
  ptrdiff_t stride = to->lines.stride;
  int shift = job->matrix->shift;
  for (int y = rows.first; y < rows.end; y++) {
    const uint8_t *from[] = {line_at(&first.lines, y),
                             line_at(&job->feeds[job->result ? 2 : 1].lines, y),
                             line_at(&job->feeds[job->result ? 1 : 2].lines, y)};
    const Value *alpha = kind.channels == 4 ? line_at(&job->alpha, y) : NULL;
    FOR_EACH_STEP (walk, walk_row(to, y, FUSED_STEP, kind.channels)) {
      prefetch_feed(kind.byte_feeds > 0, &first, from[0], walk.x);
      if (!walk.streams)
        prefetch(walk.to, stride, FUSED_STEP * kind.channels);
      UNROLL
      for (int half = 0; half < 2; half++) {
        ptrdiff_t x = walk.x + half * VALUES;
        Vec inputs[3];
        VecU16 values[4] = {0};
        UNROLL
        for (int i = 0; i < 3; i++)
          inputs[i] = i == 0 || i < kind.byte_feeds
                          ? feed_values(i < kind.byte_feeds, &first, from[i], walk.x, half)
                          : load_values((const Value *)from[i] + x);
        UNROLL
        for (int i = 0; i < 3; i++)
          values[i + kind.alpha_is_first] =
              (VecU16)matrix_result(weights[i], inputs, i != 0, i != 2, shift);
        if (kind.channels == 4)
          values[kind.alpha_is_first ? 0 : 3] = (VecU16)load_values(alpha + x);
        write_step(storage, to->layout, values, walk.to + half * VALUES * kind.channels,
                   walk.streams);
      }
    }
  }
}

CIF_INLINE void convert_from(int byte_feeds, const Fused *job, const Destination *to, Range rows) {
  if (to->layout.channels == 3)
    convert_rows((Kind){3, byte_feeds, false}, job, to, rows);
  else if (job->alpha_is_first)
    convert_rows((Kind){4, byte_feeds, true}, job, to, rows);
  else
    convert_rows((Kind){4, byte_feeds, false}, job, to, rows);
}

void ISA(to_pixels)(const Fused *job, const Destination *to, Range rows) {
  if (job->feeds[1].is_bytes)
    convert_from(3, job, to, rows);
  else if (job->feeds[0].is_bytes)
    convert_from(1, job, to, rows);
  else
    convert_from(0, job, to, rows);
}
