/* A mix's matrix, on lines. */
#include "cpu/kernels/convert/matrix.h"

/* What the loops are compiled for. */
typedef struct {
  int n_inputs, n_results;
  bool is_sparse;
} Kind;

CIF_INLINE void multiply(Kind kind, const CifMatrix *matrix, const Lines from[3], const Lines to[3],
                         int count, Range rows) {
  MatrixRow weights[3];
  int shift = matrix->shift;
  UNROLL
  for (int i = 0; i < kind.n_results; i++)
    weights[i] = matrix_row_new(matrix, i);
  for (int y = rows.first; y < rows.end; y++) {
    const Value *lines[] = {line_at(from, y), line_at(from + 1, y), line_at(from + 2, y)};
    Value *results[3];
    UNROLL
    for (int i = 0; i < kind.n_results; i++)
      results[i] = line_at(to + i, y);
    for (ptrdiff_t x = 0; x < count; x += VALUES) {
      Vec inputs[] = {load_values(lines[0] + x), load_values(lines[1] + x),
                      load_values(lines[2] + x)};
      UNROLL
      for (int i = 0; i < kind.n_results; i++) {
        bool has_second = !kind.is_sparse || i != 0;
        bool has_third = kind.n_inputs == 3 && (!kind.is_sparse || i != 2);
        store_values(results[i] + x,
                     matrix_result(weights[i], inputs, has_second, has_third, shift));
      }
    }
  }
}

static void add(const Lines *from, Vec addend, const Lines *to, int count, Range rows) {
  for (int y = rows.first; y < rows.end; y++) {
    const Value *line = line_at(from, y);
    Value *results = line_at(to, y);
    for (ptrdiff_t x = 0; x < count; x += VALUES)
      store_values(results + x, vec_add_to_top(load_values(line + x) ^ PAIR_SIGNS, addend));
  }
}

void ISA(apply_matrix)(const CifMatrix *matrix, const Lines from[3], int n_inputs,
                       const Lines to[3], int n_results, int count, Range rows) {
  if (n_inputs == 1 && n_results == 1 && matrix_only_adds(matrix))
    add(from, matrix_addend(matrix), to, count, rows);
  else if (n_results == 3 && matrix_is_sparse(matrix))
    multiply((Kind){3, 3, true}, matrix, from, to, count, rows);
  else if (n_results == 3)
    multiply((Kind){3, 3, false}, matrix, from, to, count, rows);
  else if (n_results == 2)
    multiply((Kind){3, 2, false}, matrix, from, to, count, rows);
  else if (n_inputs == 3)
    multiply((Kind){3, 1, false}, matrix, from, to, count, rows);
  else
    multiply((Kind){2, 1, false}, matrix, from, to, count, rows);
}
