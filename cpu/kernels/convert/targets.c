/* The rows of a strip's targets. */
#include "cpu/kernels/convert/strip.h"

void ISA(start_target)(Strip *strip, int target, Range pixels) {
  CifSurface surface = strip->pass->targets[target];
  TargetState *state = &strip->targets[target];
  int sub = cif_target_mix(strip->pass, target)->sub_x << cif_channel_is_paired(surface.layout, 0);
  Range columns = samples_in(pixels, sub, surface.width);
  CifRows rows = strip->sweep->targets[target];
  Lines lines = {rows.data + cif_row_bytes(surface.layout, columns.first), rows.stride, 0,
                 surface.height - 1, -1};
  state->first = columns.first;
  state->to = (Destination){surface.layout, lines, range_length(columns), strip->sweep->streams};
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

/* For rows that are all within the mix's window, or all outside it. */
static Lines channel_lines(Strip *strip, int target, int channel, Range rows) {
  const CifChannelSource *from = &strip->conversion->channels[target][channel];
  const CifMix *mix = &strip->conversion->mixes[from->mix];
  const MixState *state = &strip->mixes[from->mix];
  const TargetState *own = &strip->targets[target];
  int each = cif_channel_is_paired(own->to.layout, channel) ? 2 : 1;
  Range samples = {each * own->first, each * (own->first + own->to.count)}, made = state->samples;
  const Lines *filled = &strip->filled[channel], *results = &state->results[from->result];
  if (made.first >= made.end || !has_row(mix, rows.first)) {
    fill_values(line_at(filled, 0), (Value)from->fill, range_length(samples));
    return one_line(line_at(filled, 0));
  }
  ISA(make_mix)(strip, from->mix, rows);
  if (range_length(made) == range_length(samples))
    return *results;
  for (int y = rows.first; y < rows.end; y++)
    surround(line_at(results, y), made, mix, (Value)from->fill, samples, line_at(filled, y));
  return *filled;
}

static void write_alike(Strip *strip, int target, Range rows) {
  TargetState *state = &strip->targets[target];
  const CifLayout *layout = &state->to.layout;
  if (state->fused_loop && has_row(&strip->conversion->mixes[state->fused_mixes[0]], rows.first)) {
    for (int i = 0; i < state->n_fused_mixes; i++)
      ISA(feed_mix)(strip, state->fused_mixes[i], rows);
    if (layout->channels == 4 && !layout->paired)
      state->fused.alpha = channel_lines(strip, target, state->fused.alpha_is_first ? 0 : 3, rows);
    state->fused_loop(&state->fused, &state->to, rows);
    return;
  }
  Lines lines[CIF_MAX_CHANNELS];
  for (int i = 0; i < layout->channels; i++)
    if (i < 2 || !cif_channel_is_paired(*layout, i))
      lines[i] = channel_lines(strip, target, i, rows);
  ISA(write_values)(lines, &state->to, rows, &strip->spare);
}

/* The first of the rows, up to where a channel's window starts or ends. */
static Range rows_alike(const Strip *strip, int target, Range rows) {
  for (int i = 0; i < strip->targets[target].to.layout.channels; i++) {
    CifRect window = strip->conversion->mixes[strip->conversion->channels[target][i].mix].window;
    int edge = rows.first < window.y ? window.y : window.y + window.height;
    rows.end = edge > rows.first ? cif_min(rows.end, edge) : rows.end;
  }
  return rows;
}

void ISA(write_target)(Strip *strip, int target, Range rows) {
  for (Range alike; rows.first < rows.end; rows.first = alike.end) {
    alike = rows_alike(strip, target, rows);
    write_alike(strip, target, alike);
  }
}
