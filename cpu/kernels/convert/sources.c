/* The rows of a strip's components: read, demosaiced, mirrored and with their levels. */
#include "cpu/kernels/convert/strip.h"

static void note_input(Strip *strip, const CifMix *mix, Range samples, CifMixInput input) {
  const CifComponentSource *from = source_of(strip, input);
  ComponentState *component = &strip->components[input.component];
  SourceState *source = &strip->sources[from->source];
  component->is_wanted = true;
  component->sign |= mix->copies ? 0 : CENTRED;

  int width = strip->pass->pictures[from->source].width;
  CifTriangle left = cif_triangle(input.x, samples.first);
  CifTriangle right = cif_triangle(input.x, samples.end - 1);
  bool copies = cif_siting_copies(input.x);
  /* From a whole vector on, so that inputs which are not resampled stay aligned. */
  int first = cif_triangle_sample(left, 0, width) & -VALUES;
  int last = cif_triangle_sample(right, copies ? 0 : right.count - 1, width);
  source->columns.first = cif_min(source->columns.first, first);
  source->columns.end = cif_max(source->columns.end, last + 1);
  source->pads |= left.first < 0 || right.first + (copies ? 0 : 1) >= width;
  source->adjusts |= from->levels.apply;
  if (!cif_siting_copies(input.y))
    source->ring_size = cif_max(source->ring_size, cif_triangle(input.y, 0).count);
}

static bool comes_from(const Strip *strip, int component, int source) {
  return strip->components[component].is_wanted &&
         strip->conversion->components[component].source == source;
}

static void start_source(Strip *strip, int index) {
  SourceState *source = &strip->sources[index];
  CifRect picture = strip->pass->pictures[index];
  Range columns = source->columns;
  int x =
      picture.x + (strip->pass->orientation.flip_x ? picture.width - columns.end : columns.first);
  source->stored_columns = (Range){x, x + range_length(columns)};
  for (int i = 0; i < CIF_MAX_COMPONENTS; i++) {
    ComponentState *component = &strip->components[i];
    int channel = strip->conversion->is_mosaic ? i : strip->conversion->components[i].channel;
    for (int slot = 0; slot < source->ring_size && comes_from(strip, i, index); slot++) {
      Line *line = source->adjusts ? &component->unadjusted : &component->ring[slot];
      source->channels[slot].lines[channel] = line->values;
      source->channels[slot].signs[channel] = source->adjusts ? 0 : component->sign;
    }
  }
}

void ISA(start_sources)(Strip *strip) {
  for (int i = 0; i < CIF_MAX_PLANES; i++)
    strip->sources[i] = (SourceState){.columns = {INT32_MAX, 0},
                                      .ring_size = 1,
                                      .rows = {NO_ROW, NO_ROW, NO_ROW, NO_ROW},
                                      .adjusts = strip->pass->orientation.flip_x};
  for (int i = 0; i < CIF_MAX_COMPONENTS; i++) {
    strip->components[i].is_wanted = false;
    strip->components[i].sign = 0;
  }
  for (int i = 0; i < MOSAIC_ROWS; i++)
    strip->mosaic_rows[i] = NO_ROW;
  for (int i = 0; i < strip->conversion->n_mixes; i++) {
    const CifMix *mix = &strip->conversion->mixes[i];
    for (int k = 0; k < mix->n_inputs && range_length(strip->mixes[i].samples) > 0; k++)
      if (strip->mixes[i].inputs[k].route != INPUT_FROM_SOURCE)
        note_input(strip, mix, strip->mixes[i].samples, mix->inputs[k]);
  }
  for (int i = 0; i < strip->pass->n_sources; i++)
    if (strip->sources[i].columns.end > 0)
      start_source(strip, i);
}

/* The columns of the mosaic's row y, and those within reach of them. */
static const Value *mosaic_line(Strip *strip, int y, Range columns) {
  CifSurface source = strip->pass->source;
  y = cif_mirrored(y, source.height);
  Value *line = strip->mosaic[y % MOSAIC_ROWS].values;
  if (strip->mosaic_rows[y % MOSAIC_ROWS] == y)
    return line;
  strip->mosaic_rows[y % MOSAIC_ROWS] = y;
  const uint8_t *row = cif_row(strip->sweep->sources[0], y);
  ISA(read_values)(&source.layout, row, columns, &(Channels){.lines = {line}});
  for (int i = 0; i < 2 * CIF_DEMOSAIC_REACH; i++) {
    int x = i % 2 ? columns.end + i / 2 : columns.first - 1 - i / 2;
    line[x - columns.first] =
        (Value)cif_value_load(source.layout, row, cif_mirrored(x, source.width), 0);
  }
  return line;
}

static void demosaic(Strip *strip, int y, Range columns, const Channels *to) {
  const Value *rows[MOSAIC_ROWS];
  for (int i = 0; i < MOSAIC_ROWS; i++)
    rows[i] = mosaic_line(strip, y - CIF_DEMOSAIC_REACH + i, columns);
  int red_x = (strip->conversion->red_x ^ columns.first) & 1;
  int red_y = (strip->conversion->red_y ^ y) & 1, depth = strip->pass->source.layout.depth;
  ISA(demosaic)(rows, depth, red_x, red_y, to, range_length(columns));
}

/* cif_levels_apply(). */
CIF_INLINE Vec apply_levels(CifLevels levels, Vec v) {
  v = vec_subtract_to_zero(v ^ vec_splat_words(levels.invert), vec_splat_words(levels.cut), 2);
  return (Vec)((VecU16)limit_samples(v, vec_splat_words(levels.top), 2) * levels.scale +
               levels.lift);
}

static void adjust(const Value *from, bool mirrors, CifLevels levels, Value sign, Value *to,
                   int count) {
  for (int x = 0; x < count; x += VALUES) {
    Vec v =
        mirrors ? vec_reverse(load_values(from + (count - VALUES - x)), 2) : load_values(from + x);
    store_values(to + x, (levels.apply ? apply_levels(levels, v) : v) ^ vec_splat_words(sign));
  }
}

static void read_row(Strip *strip, int index, int y, int slot) {
  const SourceState *source = &strip->sources[index];
  const CifLayout *layout = &strip->pass->sources[index].layout;
  const Channels *to = &source->channels[slot];
  y = stored_row(strip->pass, index, y);
  const uint8_t *row = cif_row(strip->sweep->sources[index], y);
  if (strip->conversion->is_mosaic)
    demosaic(strip, y, source->stored_columns, to);
  else
    ISA(read_values)(layout, row, source->stored_columns, to);
}

static void finish_line(Strip *strip, const SourceState *source, int index, int slot) {
  ComponentState *component = &strip->components[index];
  Value *line = component->ring[slot].values;
  int count = range_length(source->columns);
  if (source->adjusts)
    adjust(component->unadjusted.values, strip->pass->orientation.flip_x,
           strip->conversion->components[index].levels, component->sign, line, count);
  if (source->pads) {
    Line *padded = &component->ring[slot];
    fill_values(padded->margin + sizeof padded->margin / sizeof(Value) - VALUES, line[0], VALUES);
    fill_values(line + count, line[count - 1], VALUES);
  }
}

const Value *ISA(component_line)(Strip *strip, int component, int y) {
  int index = strip->conversion->components[component].source;
  SourceState *source = &strip->sources[index];
  int slot = y & (source->ring_size - 1);
  if (source->rows[slot] != y) {
    source->rows[slot] = y;
    read_row(strip, index, y, slot);
    for (int i = 0; i < CIF_MAX_COMPONENTS && (source->adjusts || source->pads); i++)
      if (comes_from(strip, i, index))
        finish_line(strip, source, i, slot);
  }
  return strip->components[component].ring[slot].values;
}
