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
  for (int x = 0; x < count; x += VALUES) {
    Vec inputs[] = {load_values(lines[0] + x), load_values(lines[1] + x),
                    load_values(lines[2] + x)};
    Vec signals[2][3];
    UNROLL
    for (int half = 0; half < 2; half++) {
      UNROLL
      for (int i = 0; i < 3; i++)
        signals[half][i] =
            matrix_row_apply(rows[i], input_pairs(inputs, half), true, true, steps.to_signal.shift);
      cif_light_apply(light, &steps, signals[half]);
    }
    UNROLL
    for (int i = 0; i < 3; i++)
      store_values(to[i] + x, vec_pack_unsigned_parts(signals[0][i], signals[1][i]) ^ PAIR_SIGNS);
  }
}
