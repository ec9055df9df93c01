/* The rows of a strip's targets. */
#include "cpu/kernels/convert/strip.h"

void ISA(start_target)(Strip *strip, int target, Range pixels) {
  CifSurface surface = strip->pass->targets[target];
  TargetState *state = &strip->targets[target];
  int sub = cif_target_mix(strip->pass, target)->sub_x << cif_channel_is_paired(surface.layout, 0);
  state->columns = samples_in(pixels, sub, surface.width);
  state->rows = strip->sweep->targets[target];
  state->rows.data += cif_row_bytes(surface.layout, state->columns.first);
  state->writer = (Writer){.layout = surface.layout};
  for (int i = 0; i < surface.layout.channels; i++) {
    int index = strip->conversion->channels[target][i].mix;
    const CifMix *mix = &strip->conversion->mixes[index];
    Range samples = samples_in(pixels, mix->sub_x, mix->window.x + mix->window.width);
    strip->mixes[index].samples = (Range){cif_max(samples.first, mix->window.x), samples.end};
  }
}

static bool has_row(const CifMix *mix, int y) {
  return y >= mix->window.y && y < mix->window.y + mix->window.height;
}

/* The results, with the fill or a repeated sample wherever they do not cover `samples`. */
static void surround(const Value *results, Range made, const CifMix *mix, Value fill, Range samples,
                     Value *to) {
  fill_values(to, fill, made.first - samples.first);
  to += made.first - samples.first;
  for (int x = 0; x < range_length(made); x += VALUES)
    store_values(to + x, load_values(results + x));
  fill_values(to + range_length(made),
              made.end == mix->width ? results[range_length(made) - 1] : fill,
              samples.end - made.end);
}

static const Value *channel_line(Strip *strip, int target, int channel, int y) {
  const CifChannelSource *from = &strip->conversion->channels[target][channel];
  const CifMix *mix = &strip->conversion->mixes[from->mix];
  const MixState *state = &strip->mixes[from->mix];
  const TargetState *to = &strip->targets[target];
  int each = cif_channel_is_paired(to->writer.layout, channel) ? 2 : 1;
  Range samples = {each * to->columns.first, each * to->columns.end}, made = state->samples;
  Value *filled = strip->filled[channel].values;
  if (made.first >= made.end || !has_row(mix, y)) {
    fill_values(filled, (Value)from->fill, range_length(samples));
    return filled;
  }
  ISA(make_mix)(strip, from->mix, y);
  if (range_length(made) == range_length(samples))
    return state->results[from->result];
  surround(state->results[from->result], made, mix, (Value)from->fill, samples, filled);
  return filled;
}

void ISA(write_target)(Strip *strip, int target, int y) {
  TargetState *state = &strip->targets[target];
  const CifLayout *layout = &state->writer.layout;
  uint8_t *row = cif_row(state->rows, y);
  int count = range_length(state->columns);
  if (state->fused_loop && has_row(&strip->conversion->mixes[state->fused_mixes[0]], y)) {
    for (int i = 0; i < state->n_fused_mixes; i++)
      ISA(feed_mix)(strip, state->fused_mixes[i], y);
    if (layout->channels == 4 && !layout->paired)
      state->fused.alpha = channel_line(strip, target, state->fused.alpha_is_first ? 0 : 3, y);
    state->fused_loop(&state->fused, row, count, strip->sweep->streams);
    return;
  }
  for (int i = 0; i < layout->channels; i++)
    if (i < 2 || !cif_channel_is_paired(*layout, i))
      state->writer.lines[i] = channel_line(strip, target, i, y);
  ISA(write_values)(&state->writer, row, count, strip->sweep->streams, &strip->spare);
}
