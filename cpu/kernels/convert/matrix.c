/* A mix's matrix, on lines. */
#include "cpu/kernels/convert/matrix.h"

/* What the loops are compiled for. */
typedef struct {
  int n_inputs, n_results;
  bool is_sparse; /* as from YUV to RGB: the first result lacks U, and the last V */
} Kind;

CIF_INLINE void multiply(Kind kind, const CifMatrix *matrix, const Value *const from[3],
                         Value *const to[3], int count) {
  MatrixRow rows[3];
  Value *results[3];
  const Value *lines[] = {from[0], from[1], from[2]};
  int shift = matrix->shift;
  UNROLL
  for (int i = 0; i < kind.n_results; i++) {
    rows[i] = matrix_row_new(matrix, i);
    results[i] = to[i];
  }
  for (int x = 0; x < count; x += VALUES) {
    Vec inputs[] = {load_values(lines[0] + x), load_values(lines[1] + x),
                    load_values(lines[2] + x)};
    InputPairs low = input_pairs(inputs, false), high = input_pairs(inputs, true);
    UNROLL
    for (int i = 0; i < kind.n_results; i++) {
      bool has_second = !kind.is_sparse || i != 0;
      bool has_third = kind.n_inputs == 3 && (!kind.is_sparse || i != 2);
      store_values(
          results[i] + x,
          vec_pack_unsigned_parts(matrix_row_apply(rows[i], low, has_second, has_third, shift),
                                  matrix_row_apply(rows[i], high, has_second, has_third, shift)));
    }
  }
}

/* A change of depth is often no more than this. */
static bool only_adds(const CifMatrix *matrix, int n_inputs, int n_results) {
  return n_inputs == 1 && n_results == 1 && matrix->weights[0][0] == 1 << matrix->shift &&
         (unsigned)(matrix->offsets[0] >> matrix->shift) <= CIF_VALUE_MAX;
}

static void add(const Value *from, Value offset, Value *to, int count) {
  for (int x = 0; x < count; x += VALUES)
    store_values(to + x,
                 vec_add_to_top(load_values(from + x) ^ PAIR_SIGNS, vec_splat_words(offset)));
}

void ISA(apply_matrix)(const CifMatrix *matrix, const Value *const from[3], int n_inputs,
                       Value *const to[3], int n_results, int count) {
  const int32_t(*weights)[3] = matrix->weights;
  const Value *lines[3];
  three_inputs(from, n_inputs, lines);
  if (only_adds(matrix, n_inputs, n_results))
    add(from[0], (Value)(matrix->offsets[0] >> matrix->shift), to[0], count);
  else if (n_results == 3 && weights[0][1] == 0 && weights[0][2] != 0 && weights[2][2] == 0)
    multiply((Kind){3, 3, true}, matrix, lines, to, count);
  else if (n_results == 3)
    multiply((Kind){3, 3, false}, matrix, lines, to, count);
  else if (n_results == 2)
    multiply((Kind){3, 2, false}, matrix, lines, to, count);
  else if (n_inputs == 3)
    multiply((Kind){3, 1, false}, matrix, lines, to, count);
  else
    multiply((Kind){2, 1, false}, matrix, lines, to, count);
}
