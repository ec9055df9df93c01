/* The rows of a strip's mixes. */
#include "cpu/kernels/convert/strip.h"

void ISA(reset_mixes)(Strip *strip) {
  for (int i = 0; i < strip->conversion->n_mixes; i++) {
    const CifMix *mix = &strip->conversion->mixes[i];
    MixState *state = &strip->mixes[i];
    state->samples = (Range){0};
    state->row = NO_ROW;
    for (int k = 0; k < mix->n_inputs; k++) {
      bool copies = cif_siting_copies(mix->inputs[k].x) && cif_siting_copies(mix->inputs[k].y);
      state->inputs[k].route = copies ? INPUT_FROM_LINE : INPUT_RESAMPLED;
    }
  }
}

static Feed source_feed(CifLayout layout, int channel) {
  int shift = layout.bytes == 2 ? CIF_VALUE_BITS - layout.depth - layout.shift : channel ? 0 : 8;
  return (Feed){NULL, cif_pixel_bytes(layout) == 1, shift, depth_mask(layout.depth), CENTRED};
}

static void start_input(const Strip *strip, CifMixInput input, Range samples, InputState *state,
                        Feed *feed) {
  const CifComponentSource *from = source_of(strip, input);
  CifRect picture = strip->pass->pictures[from->source];
  CifLayout layout = strip->pass->sources[from->source].layout;
  int origin = strip->sources[from->source].columns.first;
  int column = cif_triangle(input.x, samples.first).first;
  state->first_row = cif_triangle(input.y, 0).first;
  *feed = (Feed){.mask = CIF_VALUE_MAX, .sign = strip->components[input.component].sign ^ CENTRED};
  if (state->route == INPUT_RESAMPLED) {
    state->across = ISA(plan_across)(input.x, samples, origin, picture.width);
    state->is_shallow = layout.depth <= EXACT_DEPTH && from->levels.scale <= 1;
  } else if (state->route == INPUT_FROM_LINE) {
    state->offset = column - origin;
  } else {
    state->offset = (picture.x + column) * cif_pixel_bytes(layout);
    *feed = source_feed(layout, from->channel);
  }
}

void ISA(start_mixes)(Strip *strip) {
  for (int i = 0; i < strip->conversion->n_mixes; i++) {
    const CifMix *mix = &strip->conversion->mixes[i];
    MixState *state = &strip->mixes[i];
    if (range_length(state->samples) <= 0)
      continue;
    for (int k = 0; k < mix->n_inputs; k++)
      start_input(strip, mix->inputs[k], state->samples, &state->inputs[k], &state->feeds[k]);
    for (int k = 0; k < mix->n_results; k++) {
      state->results[k] = state->lines[k].values;
      if (mix->n_inputs == 0)
        fill_values(state->lines[k].values, constant_of(mix, k), range_length(state->samples));
    }
  }
}

static void resample(Strip *strip, const CifMixInput *input, int height, const InputState *state,
                     int y, Value *to) {
  CifTriangle down = cif_triangle(input->y, y);
  WeightedLines from;
  from.count = from.total = 0;
  UNROLL
  for (int k = 0; k < MAX_TRIANGLE_TAPS; k++) {
    int weight = cif_triangle_weight(down, k, height);
    if (weight == 0)
      continue;
    from.total += weight;
    from.weights[from.count] = weight;
    from.lines[from.count++] =
        ISA(component_line)(strip, input->component, cif_triangle_sample(down, k, height));
  }
  if (!state->is_shallow || !ISA(blend)(&from, &state->across, to))
    ISA(resample)(&from, &state->across, to);
}

static const void *input_data(Strip *strip, const CifMixInput *input, const InputState *state,
                              int y, Value *spare) {
  int source = source_of(strip, *input)->source, height = strip->pass->pictures[source].height;
  if (state->route == INPUT_RESAMPLED) {
    resample(strip, input, height, state, y, spare);
    return spare;
  }
  y = cif_clamp(state->first_row + y, 0, height - 1);
  if (state->route == INPUT_FROM_LINE)
    return ISA(component_line)(strip, input->component, y) + state->offset;
  return cif_row(strip->sweep->sources[source], stored_row(strip->pass, source, y)) + state->offset;
}

void ISA(feed_mix)(Strip *strip, int index, int y) {
  const CifMix *mix = &strip->conversion->mixes[index];
  MixState *state = &strip->mixes[index];
  if (state->row == y)
    return;
  state->row = y;
  for (int i = 0; i < mix->n_inputs; i++)
    state->feeds[i].data =
        input_data(strip, &mix->inputs[i], &state->inputs[i], y, state->lines[i].values);
}

void ISA(make_mix)(Strip *strip, int index, int y) {
  const CifMix *mix = &strip->conversion->mixes[index];
  MixState *state = &strip->mixes[index];
  if (state->row == y || mix->n_inputs == 0)
    return;
  ISA(feed_mix)(strip, index, y);
  if (mix->copies && state->feeds->sign == CENTRED) {
    state->results[0] = (const Value *)state->feeds->data;
    return;
  }
  Value *lines[3];
  const Value *inputs[3];
  int n_inputs = mix->n_inputs, count = range_length(state->samples);
  for (int i = 0; i < 3; i++) {
    lines[i] = state->lines[i].values;
    inputs[i] = (const Value *)state->feeds[i < n_inputs ? i : 0].data;
  }
  const MixTable *table = &((const Tables *)strip->sweep->tables)->mixes[index];
  if (table->bits) {
    for (int i = 0; i < mix->n_results; i++)
      ISA(look_up)(table, i, inputs[0], state->lines[i].values, count);
    return;
  }
  if (mix->through_light) {
    ISA(apply_light)(strip->conversion->light, inputs, lines, count);
    memcpy(inputs, lines, sizeof inputs);
    n_inputs = 3;
  }
  ISA(apply_matrix)(&mix->matrix, inputs, n_inputs, lines, mix->n_results, count);
}
