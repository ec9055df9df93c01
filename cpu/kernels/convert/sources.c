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
  Range taps = taps_of(input.x, samples, width);
  source->columns.first = cif_min(source->columns.first, taps.first & -VALUES);
  source->columns.end = cif_max(source->columns.end, taps.end);
  source->pads |= left.first < 0 || right.first + (copies ? 0 : 1) >= width;
  source->adjusts |= from->levels.apply;
  int rows = cif_divide_up(strip->batch, mix->sub_y);
  if (!cif_siting_copies(input.y))
    rows = cif_divide_up((rows - 1) * input.y.step, CIF_SITE_ONE) + cif_triangle(input.y, 0).count;
  source->held.most = cif_max(source->held.most, ring_size(rows));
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
  source->stored = picture_lines(strip, index);
  source->stored_columns = (Range){x, x + range_length(columns)};
  for (int i = 0; i < CIF_MAX_COMPONENTS; i++) {
    ComponentState *component = &strip->components[i];
    int channel = strip->conversion->is_mosaic ? i : strip->conversion->components[i].channel;
    if (!comes_from(strip, i, index))
      continue;
    component->lines = ring_new(strip, source->held.most, range_length(columns));
    component->lines.last = picture.height - 1;
    if (source->adjusts)
      component->unadjusted = ring_new(strip, source->held.most, range_length(columns));
    source->channels.lines[channel] = source->adjusts ? component->unadjusted : component->lines;
    source->channels.signs[channel] = source->adjusts ? 0 : component->sign;
  }
  if (strip->conversion->is_mosaic) {
    strip->mosaic_held = (Held){.most = ring_size(source->held.most + 2 * CIF_DEMOSAIC_REACH)};
    strip->mosaic = ring_new(strip, strip->mosaic_held.most, range_length(columns));
  }
}

void ISA(start_sources)(Strip *strip) {
  for (int i = 0; i < strip->pass->n_sources; i++)
    strip->sources[i] =
        (SourceState){.columns = {INT32_MAX, 0}, .adjusts = strip->pass->orientation.flip_x};
  for (int i = 0; i < CIF_MAX_COMPONENTS; i++) {
    strip->components[i].is_wanted = false;
    strip->components[i].sign = 0;
  }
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

/* Finds some of the wanted rows that are missing, and counts them as held. Fails if none are. */
static bool take_missing(Held *held, Range wanted, Range *missing) {
  Range *rows = &held->rows;
  if (wanted.end < rows->first || wanted.first > rows->end)
    *rows = (Range){wanted.first, wanted.first};
  if (wanted.first < rows->first) {
    *missing = (Range){wanted.first, rows->first};
    *rows = (Range){wanted.first, cif_min(rows->end, wanted.first + held->most)};
  } else if (wanted.end > rows->end) {
    *missing = (Range){rows->end, wanted.end};
    *rows = (Range){cif_max(rows->first, wanted.end - held->most), wanted.end};
  } else {
    return false;
  }
  return true;
}

static Range within_reach(Range range, int length) {
  return (Range){cif_max(range.first - CIF_DEMOSAIC_REACH, 0),
                 cif_min(range.end + CIF_DEMOSAIC_REACH, length)};
}

/* Reads the columns, and those within reach of them. */
static void read_mosaic(Strip *strip, Range columns, Range rows) {
  CifSurface source = strip->pass->source;
  CifRows stored = strip->sweep->sources[0];
  Range read = within_reach(columns, source.width);
  Channels to = {.lines = {lines_from(strip->mosaic, read.first - columns.first)}};
  Lines from = {stored.data, stored.stride, 0, source.height - 1, -1};
  ISA(read_values)(&source.layout, &from, read, &to, rows);
  int beyond[2 * CIF_DEMOSAIC_REACH], mirrored[2 * CIF_DEMOSAIC_REACH];
  for (int i = 0; i < 2 * CIF_DEMOSAIC_REACH; i++) {
    beyond[i] = i % 2 ? range_length(columns) + i / 2 : -1 - i / 2;
    mirrored[i] = cif_mirrored(columns.first + beyond[i], source.width) - columns.first;
  }
  for (int y = rows.first; y < rows.end; y++) {
    Value *line = line_at(&strip->mosaic, y);
    for (int i = 0; i < 2 * CIF_DEMOSAIC_REACH; i++)
      line[beyond[i]] = line[mirrored[i]];
  }
}

static __attribute__((noinline)) void demosaic(Strip *strip, Range columns, const Channels *to,
                                               Range rows) {
  CifSurface source = strip->pass->source;
  int first = stored_row(strip->pass, 0, rows.first),
      last = stored_row(strip->pass, 0, rows.end - 1);
  Range stored = {cif_min(first, last), cif_max(first, last) + 1}, missing;
  while (take_missing(&strip->mosaic_held, within_reach(stored, source.height), &missing))
    read_mosaic(strip, columns, missing);
  int red_x = (strip->conversion->red_x ^ columns.first) & 1;
  for (int y = rows.first; y < rows.end; y++) {
    int own = stored_row(strip->pass, 0, y), red_y = (strip->conversion->red_y ^ own) & 1;
    const Value *around[2 * CIF_DEMOSAIC_REACH + 1];
    UNROLL
    for (int i = 0; i <= 2 * CIF_DEMOSAIC_REACH; i++)
      around[i] =
          line_at(&strip->mosaic, cif_mirrored(own - CIF_DEMOSAIC_REACH + i, source.height));
    ISA(demosaic)(around, source.layout.depth, red_x, red_y, to, y, range_length(columns));
  }
}

/* cif_levels_apply(). */
CIF_INLINE Vec apply_levels(CifLevels levels, Vec v) {
  v = vec_subtract_to_zero(v ^ vec_splat_words(levels.invert), vec_splat_words(levels.cut), 2);
  return (Vec)((VecU16)limit_samples(v, vec_splat_words(levels.top), 2) * levels.scale +
               levels.lift);
}

static __attribute__((noinline)) void adjust(const ComponentState *component, bool mirrors,
                                             CifLevels levels, int count, Range rows) {
  Vec sign = vec_splat_words(component->sign);
  for (int y = rows.first; y < rows.end; y++) {
    const Value *from = line_at(&component->unadjusted, y);
    Value *to = line_at(&component->lines, y);
    for (int x = 0; x < count; x += VALUES) {
      Vec v = mirrors ? vec_reverse(load_values(from + (count - VALUES - x)), 2)
                      : load_values(from + x);
      store_values(to + x, (levels.apply ? apply_levels(levels, v) : v) ^ sign);
    }
  }
}

/* No filter reaches further than a part of a vector. */
static void pad(Lines lines, int count, Range rows) {
  for (int y = rows.first; y < rows.end; y++) {
    Value *line = line_at(&lines, y);
    vec_store((uint8_t *)line - PART_BYTES, vec_splat_words(line[0]), PART_BYTES);
    vec_store((uint8_t *)(line + count), vec_splat_words(line[count - 1]), PART_BYTES);
  }
}

static void read_rows(Strip *strip, int index, Range rows) {
  const SourceState *source = &strip->sources[index];
  const CifLayout *layout = &strip->pass->sources[index].layout;
  Range columns = source->stored_columns;
  if (strip->conversion->is_mosaic)
    demosaic(strip, columns, &source->channels, rows);
  else
    ISA(read_values)(layout, &source->stored, columns, &source->channels, rows);
  for (int i = 0; i < CIF_MAX_COMPONENTS; i++) {
    if (source->adjusts && comes_from(strip, i, index))
      adjust(&strip->components[i], strip->pass->orientation.flip_x,
             strip->conversion->components[i].levels, range_length(columns), rows);
    if (source->pads && comes_from(strip, i, index))
      pad(strip->components[i].lines, range_length(columns), rows);
  }
}

void ISA(fetch_rows)(Strip *strip, int source, Range rows) {
  for (Range missing; take_missing(&strip->sources[source].held, rows, &missing);)
    read_rows(strip, source, missing);
}
