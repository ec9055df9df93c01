/* The rows of a strip's mixes. */
#include "cpu/kernels/convert/strip.h"

void ISA(reset_mixes)(Strip *strip) {
  for (int i = 0; i < strip->conversion->n_mixes; i++) {
    const CifMix *mix = &strip->conversion->mixes[i];
    MixState *state = &strip->mixes[i];
    state->samples = state->rows = (Range){0};
    for (int k = 0; k < mix->n_inputs; k++) {
      bool copies = cif_siting_copies(mix->inputs[k].x) && cif_siting_copies(mix->inputs[k].y);
      state->inputs[k].route = copies ? INPUT_FROM_LINE : INPUT_RESAMPLED;
    }
  }
}

static Feed source_feed(Lines lines, CifLayout layout, int channel) {
  int shift = layout.bytes == 2 ? CIF_VALUE_BITS - layout.depth - layout.shift : channel ? 0 : 8;
  return (Feed){lines, cif_pixel_bytes(layout) == 1, shift, depth_mask(layout.depth), CENTRED};
}

static void start_input(const Strip *strip, CifMixInput input, MixState *mix, int index) {
  const CifComponentSource *from = source_of(strip, input);
  const ComponentState *component = &strip->components[input.component];
  InputState *state = &mix->inputs[index];
  Feed *feed = &mix->feeds[index];
  CifRect picture = strip->pass->pictures[from->source];
  CifLayout layout = strip->pass->sources[from->source].layout;
  int origin = strip->sources[from->source].columns.first;
  int column = cif_triangle(input.x, mix->samples.first).first;
  *feed = (Feed){mix->lines[index], .mask = CIF_VALUE_MAX, .sign = component->sign ^ CENTRED};
  if (state->route == INPUT_RESAMPLED) {
    state->resampling = (Resampling){component->lines, feed->lines, input.y,
                                     ISA(plan_across)(input.x, mix->samples, origin, picture.width),
                                     layout.depth <= EXACT_DEPTH && from->levels.scale <= 1};
    return;
  }
  if (state->route == INPUT_FROM_LINE) {
    feed->lines = lines_from(component->lines, column - origin);
  } else {
    *feed = source_feed(picture_lines(strip, from->source), layout, from->channel);
    feed->lines.data += (picture.x + column) * cif_pixel_bytes(layout);
  }
  feed->lines.first = cif_triangle(input.y, 0).first;
}

static bool only_passes_on(const CifMix *mix, const MixState *state) {
  return mix->copies && state->feeds->sign == CENTRED;
}

static void start_mix(Strip *strip, const CifMix *mix, MixState *state) {
  int count = range_length(state->samples);
  int rows = mix->n_inputs == 0 ? 1 : cif_divide_up(strip->batch, mix->sub_y);
  int n_lines = mix->through_light ? 3 : cif_max(mix->n_inputs, mix->n_results);
  for (int k = 0; k < n_lines; k++)
    state->results[k] = state->lines[k] = ring_new(strip, rows, count);
  for (int k = 0; k < mix->n_inputs; k++)
    start_input(strip, mix->inputs[k], state, k);
  for (int k = 0; k < mix->n_results && mix->n_inputs == 0; k++)
    fill_values(line_at(&state->lines[k], 0), constant_of(mix, k), count);
  if (only_passes_on(mix, state))
    state->results[0] = state->feeds->lines;
}

void ISA(start_mixes)(Strip *strip) {
  for (int i = 0; i < strip->conversion->n_mixes; i++)
    if (range_length(strip->mixes[i].samples) > 0)
      start_mix(strip, &strip->conversion->mixes[i], &strip->mixes[i]);
}

static bool has_rows(const MixState *state, Range rows) {
  return state->rows.first == rows.first && state->rows.end == rows.end;
}

void ISA(feed_mix)(Strip *strip, int index, Range rows) {
  const CifMix *mix = &strip->conversion->mixes[index];
  MixState *state = &strip->mixes[index];
  if (has_rows(state, rows))
    return;
  state->rows = rows;
  for (int i = 0; i < mix->n_inputs; i++) {
    int source = source_of(strip, mix->inputs[i])->source;
    Range taps = taps_of(mix->inputs[i].y, rows, strip->pass->pictures[source].height);
    if (state->inputs[i].route != INPUT_FROM_SOURCE)
      ISA(fetch_rows)(strip, source, taps);
    if (state->inputs[i].route == INPUT_RESAMPLED)
      ISA(resample)(&state->inputs[i].resampling, rows);
  }
}

static void apply_light(const CifLight *light, const Lines from[3], const Lines to[3], int count,
                        Range rows) {
  for (int y = rows.first; y < rows.end; y++) {
    const Value *inputs[] = {line_at(from, y), line_at(from + 1, y), line_at(from + 2, y)};
    Value *results[] = {line_at(to, y), line_at(to + 1, y), line_at(to + 2, y)};
    ISA(apply_light)(light, inputs, results, count);
  }
}

void ISA(make_mix)(Strip *strip, int index, Range rows) {
  const CifMix *mix = &strip->conversion->mixes[index];
  MixState *state = &strip->mixes[index];
  if (has_rows(state, rows) || mix->n_inputs == 0)
    return;
  ISA(feed_mix)(strip, index, rows);
  if (only_passes_on(mix, state))
    return;
  Lines inputs[3];
  int n_inputs = mix->n_inputs, count = range_length(state->samples);
  for (int i = 0; i < 3; i++)
    inputs[i] = state->feeds[i < n_inputs ? i : 0].lines;
  const MixTable *table = &((const Tables *)strip->sweep->tables)->mixes[index];
  if (table->bits) {
    for (int i = 0; i < mix->n_results; i++)
      for (int y = rows.first; y < rows.end; y++)
        ISA(look_up)(table, i, line_at(inputs, y), line_at(&state->lines[i], y), count);
    return;
  }
  if (mix->through_light) {
    apply_light(strip->conversion->light, inputs, state->lines, count, rows);
    memcpy(inputs, state->lines, sizeof inputs);
    n_inputs = 3;
  }
  ISA(apply_matrix)(&mix->matrix, inputs, n_inputs, state->lines, mix->n_results, count, rows);
}
