/* A change of depth or range, from one input to a plane. */
#include "cpu/kernels/convert/fused.h"

/* What the loops are compiled for. */
typedef struct {
  bool only_adds, from_bytes;
  int bytes; /* of a sample of the target */
} Kind;

CIF_INLINE void convert_steps(Kind kind, const Fused *job, uint8_t *to, Range pixels,
                              bool streams) {
  Storage storage = {{1, kind.bytes}, CIF_PACKING_BYTES};
  CifLayout layout = job->layout;
  Feed feed = feed_at(job->feeds);
  MatrixRow row = matrix_row_new(job->matrix, 0);
  Vec addend = matrix_addend(job->matrix);
  int shift = job->matrix->shift;
  for (ptrdiff_t x = pixels.first; x < pixels.end; x += FUSED_STEP, to += FUSED_STEP * kind.bytes) {
    VecU16 values[4] = {0};
    UNROLL
    for (int half = 0; half < 2; half++) {
      Vec v = feed_values(kind.from_bytes, feed, x, half);
      values[half] =
          (VecU16)(kind.only_adds ? vec_add_to_top(v ^ PAIR_SIGNS, addend)
                                  : matrix_result(row, (Vec[]){v, v, v}, true, false, shift));
    }
    write_step(storage, layout, values, to, streams);
    if (kind.bytes == 2)
      write_step(storage, layout, (VecU16[4]){values[1]}, to + VEC_BYTES, streams);
  }
}

CIF_INLINE void convert_with(bool only_adds, const Fused *job, uint8_t *to, Range pixels,
                             bool streams) {
  if (job->feeds->is_bytes && job->layout.bytes == 1)
    convert_steps((Kind){only_adds, true, 1}, job, to, pixels, streams);
  else if (job->feeds->is_bytes)
    convert_steps((Kind){only_adds, true, 2}, job, to, pixels, streams);
  else if (job->layout.bytes == 1)
    convert_steps((Kind){only_adds, false, 1}, job, to, pixels, streams);
  else
    convert_steps((Kind){only_adds, false, 2}, job, to, pixels, streams);
}

static __attribute__((noinline)) void steps(const void *data, uint8_t *to, Range pixels,
                                            bool streams) {
  const Fused *job = data;
  if (matrix_only_adds(job->matrix))
    convert_with(true, job, to, pixels, streams);
  else
    convert_with(false, job, to, pixels, streams);
}

void ISA(to_plane)(const Fused *job, uint8_t *row, int count, bool streams) {
  write_in_steps(steps, job, FUSED_STEP, job->layout.bytes, row, count, streams);
}
