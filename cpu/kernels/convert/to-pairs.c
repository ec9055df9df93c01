/* From U and V, which are only rounded, to a plane of both or to packed 4:2:2. */
#include "cpu/kernels/convert/fused.h"

/* What the loops are compiled for. */
typedef struct {
  int bytes; /* of a sample of the target */
  bool has_luma;
} Kind;

CIF_INLINE void convert_rows(Kind kind, const Fused *job, const Destination *to, Range rows) {
  Storage storage = {{2, kind.bytes}, CIF_PACKING_BYTES};
  CifLayout layout = to->layout;
  Feed feeds[] = {*job->chroma[0].feed, *job->chroma[1].feed};
  Vec addends[] = {matrix_addend(job->chroma[0].matrix), matrix_addend(job->chroma[1].matrix)};
  bool luma_is_first = cif_channel_is_paired(layout, 0);
  for (int y = rows.first; y < rows.end; y++) {
    const uint8_t *from[] = {line_at(&feeds[0].lines, y), line_at(&feeds[1].lines, y)};
    const uint8_t *luma = kind.has_luma ? line_at(&job->feeds->lines, y) : NULL;
    FOR_EACH_STEP (walk, walk_row(to, y, VALUES, kind.has_luma ? 4 : 2 * kind.bytes)) {
      VecU16 values[4] = {0};
      UNROLL
      for (int i = 0; i < 2; i++)
        values[i] = (VecU16)vec_add_to_top(
            feed_values(false, &feeds[i], from[i], walk.x, 0) ^ PAIR_SIGNS, addends[i]);
      if (!kind.has_luma) {
        write_step(storage, layout, values, walk.to, walk.streams);
        continue;
      }
      Vec own = vec_load(luma + 2 * walk.x, VEC_BYTES),
          chroma = word_of(storage, layout, values, 0);
      if (luma_is_first)
        store_zipped(walk.to, own, chroma, walk.streams);
      else
        store_zipped(walk.to, chroma, own, walk.streams);
    }
  }
}

void ISA(to_pairs)(const Fused *job, const Destination *to, Range rows) {
  if (to->layout.paired)
    convert_rows((Kind){1, true}, job, to, rows);
  else if (to->layout.bytes == 1)
    convert_rows((Kind){1, false}, job, to, rows);
  else
    convert_rows((Kind){2, false}, job, to, rows);
}
