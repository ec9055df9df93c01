/* core/math/light.h on lines. */
#include "cpu/vector/lanes.h"

#include "core/math/light.h"
#include "cpu/kernels/convert/matrix.h"

void ISA(apply_light)(const CifLight *light, const Value *const from[3], Value *const to[3],
                      int count) {
  CifLightSteps steps = light->steps;
  MatrixRow rows[3];
  const Value *lines[] = {from[0], from[1], from[2]};
  for (int i = 0; i < 3; i++)
    rows[i] = matrix_row_new(&steps.to_signal, i);
  for (int x = 0; x < count; x += CIF_LIGHT_BATCH / 2 * VALUES) {
    int n_pairs = cif_min(cif_divide_up(count - x, VALUES), CIF_LIGHT_BATCH / 2);
    Vec signals[CIF_LIGHT_BATCH][3];
    for (int pair = 0; pair < n_pairs; pair++) {
      int at = x + pair * VALUES;
      Vec inputs[] = {load_values(lines[0] + at), load_values(lines[1] + at),
                      load_values(lines[2] + at)};
      UNROLL
      for (int i = 0; i < 6; i++)
        signals[2 * pair + i / 3][i % 3] = matrix_row_apply(rows[i % 3], input_pairs(inputs, i / 3),
                                                            true, true, steps.to_signal.shift);
    }
    cif_light_apply(cif_light_tables(light), &steps, signals, 2 * n_pairs);
    for (int pair = 0; pair < n_pairs; pair++) {
      UNROLL
      for (int i = 0; i < 3; i++)
        store_values(to[i] + x + pair * VALUES,
                     vec_pack_unsigned_parts(signals[2 * pair][i], signals[2 * pair + 1][i]) ^
                         PAIR_SIGNS);
    }
  }
}
