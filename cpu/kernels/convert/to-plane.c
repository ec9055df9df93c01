/* A change of depth or range, from one input to a plane. */
#include "cpu/kernels/convert/fused.h"

/* What the loops are compiled for. */
typedef struct {
  bool only_adds, from_bytes;
  int bytes; /* of a sample of the target */
} Kind;

CIF_INLINE void convert_rows(Kind kind, const Fused *job, const Destination *to, Range rows) {
  Storage storage = {{1, kind.bytes}, CIF_PACKING_BYTES};
  CifLayout layout = to->layout;
  Feed feed = *job->feeds;
  MatrixRow row = matrix_row_new(job->matrix, 0);
  Vec addend = matrix_addend(job->matrix);
  int shift = job->matrix->shift;
  for (int y = rows.first; y < rows.end; y++) {
    const uint8_t *from = line_at(&feed.lines, y);
    FOR_EACH_STEP (walk, walk_row(to, y, FUSED_STEP, kind.bytes)) {
      prefetch_feed(kind.from_bytes, &feed, from, walk.x);
      VecU16 values[4] = {0};
      UNROLL
      for (int half = 0; half < 2; half++) {
        Vec v = feed_values(kind.from_bytes, &feed, from, walk.x, half);
        values[half] =
            (VecU16)(kind.only_adds ? vec_add_to_top(v ^ PAIR_SIGNS, addend)
                                    : matrix_result(row, (Vec[]){v, v, v}, true, false, shift));
      }
      write_step(storage, layout, values, walk.to, walk.streams);
      if (kind.bytes == 2)
        write_step(storage, layout, (VecU16[4]){values[1]}, walk.to + VEC_BYTES, walk.streams);
    }
  }
}

CIF_INLINE void convert_with(bool only_adds, const Fused *job, const Destination *to, Range rows) {
  if (job->feeds->is_bytes && to->layout.bytes == 1)
    convert_rows((Kind){only_adds, true, 1}, job, to, rows);
  else if (job->feeds->is_bytes)
    convert_rows((Kind){only_adds, true, 2}, job, to, rows);
  else if (to->layout.bytes == 1)
    convert_rows((Kind){only_adds, false, 1}, job, to, rows);
  else
    convert_rows((Kind){only_adds, false, 2}, job, to, rows);
}

/* Bytes that are moved up by this fit a signed word, whatever byte is taken from them first. */
enum { HEADROOM_SHIFT = 7, DROPPED_BITS = 16 - HEADROOM_SHIFT };

/* The matrix's sum for a byte, without the bits that no byte changes. */
CIF_INLINE int sum_for(const CifMatrix *matrix, int byte) {
  return (matrix->offsets[0] >> 8) + byte * matrix->weights[0][0];
}

/* A change of range gives black exactly. Counted from there, the low bits of a product never carry,
 * so its high half is enough. Returns that byte, or -1. */
CIF_INLINE int exact_black(const CifMatrix *matrix) {
  enum { LIMITED_BLACK = 16 };
  int black = matrix->offsets[0] < 0 ? LIMITED_BLACK : 0, sum = sum_for(matrix, black);
  bool fits = matrix->shift >= DROPPED_BITS && sum >= 0 && sum >> DROPPED_BITS < INT16_MAX / 2;
  return fits && sum % (1 << DROPPED_BITS) == 0 ? black : -1;
}

/* From bytes to bytes, in 16 bits throughout. One product picks a byte and moves it up, but its
 * factor fits only if negative, so the weight is negated too. */
CIF_INLINE void change_range(bool from_bytes, const Fused *job, const Destination *to, Range rows) {
  Feed feed = *job->feeds;
  int black = exact_black(job->matrix), shift = job->matrix->shift - DROPPED_BITS;
  Vec weight = vec_splat_words((Value)-job->matrix->weights[0][0]);
  Vec factors = vec_splat_words(feed.shift ? 0x0080 : 0x8000);
  VecI16 origin = (VecI16)vec_splat_words((Value)(black * (1 << HEADROOM_SHIFT)));
  VecI16 offset = (VecI16)vec_splat_words((Value)(sum_for(job->matrix, black) >> DROPPED_BITS));
  for (int y = rows.first; y < rows.end; y++) {
    const uint8_t *from = line_at(&feed.lines, y);
    FOR_EACH_STEP (walk, walk_row(to, y, FUSED_STEP, 1)) {
      prefetch_feed(from_bytes, &feed, from, walk.x);
      Vec v[2];
      UNROLL
      for (int half = 0; half < 2; half++) {
        Vec words = from_bytes ? vec_zip(vec_load(from + walk.x, VEC_BYTES), vec_splat(0), 1, half)
                               : vec_load(from + 2 * walk.x + half * VEC_BYTES, VEC_BYTES);
        Vec product =
            vec_multiply_high((Vec)(origin + (VecI16)vec_dot_bytes(words, factors)), weight);
        v[half] = (Vec)(((VecI16)product + offset) >> shift);
      }
      store_vector((Pixel){1, 1}, walk.to, vec_narrow_words(v[0], v[1]), walk.streams);
    }
  }
}

void ISA(to_plane)(const Fused *job, const Destination *to, Range rows) {
  bool changes_range =
      to->layout.bytes == 1 && job->feeds->mask == depth_mask(8) && exact_black(job->matrix) >= 0;
  if (matrix_only_adds(job->matrix))
    convert_with(true, job, to, rows);
  else if (changes_range && job->feeds->is_bytes)
    change_range(true, job, to, rows);
  else if (changes_range)
    change_range(false, job, to, rows);
  else
    convert_with(false, job, to, rows);
}
