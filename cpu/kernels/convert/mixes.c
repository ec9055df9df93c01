/* The rows of a strip's mixes. */
#include "cpu/kernels/convert/strip.h"

void ISA(start_mixes)(Strip *strip) {
  for (int i = 0; i < strip->conversion->n_mixes; i++) {
    const CifMix *mix = &strip->conversion->mixes[i];
    MixState *state = &strip->mixes[i];
    state->row = NO_ROW;
    for (int k = 0; k < mix->n_results; k++) {
      state->results[k] = state->lines[k].values;
      int constant = cif_clamp(cif_matrix_row(&mix->matrix, k, 0, 0, 0), 0, CIF_VALUE_MAX);
      if (mix->n_inputs == 0)
        fill_values(state->lines[k].values, (Value)constant, range_length(state->samples));
    }
  }
}

/* Returns a component's own line if that will do, else `spare`. */
static const Value *input_line(Strip *strip, CifMixInput input, int y, Range samples,
                               Value *spare) {
  int source = strip->conversion->components[input.component].source;
  CifRect picture = strip->pass->pictures[source];
  int origin = strip->sources[source].columns.first;
  CifTriangle down = cif_triangle(input.y, y);
  if (cif_siting_copies(input.x) && cif_siting_copies(input.y))
    return ISA(component_line)(strip, input.component,
                               cif_triangle_sample(down, 0, picture.height)) +
           (cif_triangle(input.x, samples.first).first - origin);

  WeightedLines from = {.origin = origin, .width = picture.width};
  for (int k = 0; k < down.count; k++) {
    int weight = cif_triangle_weight(down, k, picture.height);
    if (weight == 0)
      continue;
    from.weights[from.count] = weight;
    from.lines[from.count++] =
        ISA(component_line)(strip, input.component, cif_triangle_sample(down, k, picture.height));
  }
  ISA(resample)(&from, input.x, samples, spare);
  return spare;
}

void ISA(make_mix)(Strip *strip, int index, int y) {
  const CifMix *mix = &strip->conversion->mixes[index];
  MixState *state = &strip->mixes[index];
  if (state->row == y || mix->n_inputs == 0)
    return;
  state->row = y;
  Value *lines[] = {state->lines[0].values, state->lines[1].values, state->lines[2].values};
  const Value *inputs[3];
  int n_inputs = mix->n_inputs, count = range_length(state->samples);
  for (int i = 0; i < n_inputs; i++)
    inputs[i] = input_line(strip, mix->inputs[i], y, state->samples, lines[i]);
  if (mix->copies && !strip->components[mix->inputs->component].sign) {
    state->results[0] = inputs[0];
    return;
  }
  if (mix->through_light) {
    ISA(apply_light)(strip->conversion->light, inputs, n_inputs, lines, count);
    memcpy(inputs, lines, sizeof inputs);
    n_inputs = 3;
  }
  ISA(apply_matrix)(&mix->matrix, inputs, n_inputs, lines, mix->n_results, count);
}
