/* From pixels of three or four bytes to a plane, such as luma. A lane is a pixel, so its channels
 * are paired as they lie and the weights are put in their order. */
#include "cpu/kernels/convert/fused.h"

CIF_INLINE void convert_rows(int size, const Fused *job, const Destination *to, Range rows) {
  const int32_t *weights = job->matrix->weights[job->result];
  uint64_t by_channel = 0; /* the even ones first */
  for (int i = 0; i < 3; i++)
    by_channel |= (uint64_t)(uint16_t)weights[i]
                  << (job->channels[i] % 2 * 32 + job->channels[i] / 2 * 16);
  Vec even = vec_splat((int32_t)by_channel), odd = vec_splat((int32_t)(by_channel >> 32));
  Vec offset = matrix_row_new(job->matrix, job->result).offset;
  int shift = job->matrix->shift + 8;
  ptrdiff_t ahead = job->ahead;
  for (int y = rows.first; y < rows.end; y++) {
    const uint8_t *row = line_at(&job->feeds->lines, y);
    FOR_EACH_STEP (walk, walk_row(to, y, FUSED_STEP, 1)) {
      const uint8_t *from = row + walk.x * size;
      prefetch(from, ahead, FUSED_STEP * size);
      Vec sums[4];
      UNROLL
      for (int i = 0; i < 4; i++, from += LANES * size) {
        Vec v = vec_load(from, i < 3 ? VEC_BYTES : LANES * size);
        VecU16 words = (VecU16)((size == 3 ? vec_spread(v, 3) : v) ^ BYTE_SIGNS);
        sums[i] = vec_dot_pairs(vec_dot_pairs(offset, (Vec)(words << 8), even),
                                (Vec)(words & depth_mask(8)), odd);
      }
      store_vector((Pixel){1, 1}, walk.to, vec_pack_bytes(sums, shift), walk.streams);
    }
  }
}

void ISA(from_pixels)(const Fused *job, const Destination *to, Range rows) {
  if (job->source_size == 3)
    convert_rows(3, job, to, rows);
  else
    convert_rows(4, job, to, rows);
}
