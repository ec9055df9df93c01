/* A mix's matrix, on lines. */
#include "cpu/kernels/convert/matrix.h"

/* What the loops are compiled for. */
typedef struct {
  int n_inputs, n_results;
  bool is_sparse;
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

    UNROLL
    for (int i = 0; i < kind.n_results; i++) {
      bool has_second = !kind.is_sparse || i != 0;
      bool has_third = kind.n_inputs == 3 && (!kind.is_sparse || i != 2);
      store_values(results[i] + x, matrix_result(rows[i], inputs, has_second, has_third, shift));
    }
  }
}

static void add(const Value *from, Vec addend, Value *to, int count) {
  for (int x = 0; x < count; x += VALUES)
    store_values(to + x, vec_add_to_top(load_values(from + x) ^ PAIR_SIGNS, addend));
}

void ISA(apply_matrix)(const CifMatrix *matrix, const Value *const from[3], int n_inputs,
                       Value *const to[3], int n_results, int count) {

  if (n_inputs == 1 && n_results == 1 && matrix_only_adds(matrix))
    add(from[0], matrix_addend(matrix), to[0], count);
  else if (n_results == 3 && matrix_is_sparse(matrix))
    multiply((Kind){3, 3, true}, matrix, from, to, count);
  else if (n_results == 3)
    multiply((Kind){3, 3, false}, matrix, from, to, count);
  else if (n_results == 2)
    multiply((Kind){3, 2, false}, matrix, from, to, count);
  else if (n_inputs == 3)
    multiply((Kind){3, 1, false}, matrix, from, to, count);
  else
    multiply((Kind){2, 1, false}, matrix, from, to, count);
}
