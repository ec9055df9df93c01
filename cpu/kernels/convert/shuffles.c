/* Works out whether a target is a shuffle of bytes, and which. */
#include "cpu/kernels/convert/shuffles.h"

enum { CONSTANT = -1, NO_PICK = 0x80 };

/* Where a byte of a target's row comes from. */
typedef struct {
  int source; /* or CONSTANT */
  int offset; /* in the source's row, or the constant */
  int advance;
} Origin;

static const Origin ZERO = {CONSTANT, 0, 0};

static bool is_whole_bytes(CifLayout layout) {
  return layout.packing == CIF_PACKING_BYTES && layout.depth == 8 * layout.bytes;
}

static bool is_shuffled(const CifPass *pass, int target, int channel) {
  const CifConversion *conversion = pass->conversion;
  CifSurface surface = pass->targets[target];
  const CifMix *mix = &conversion->mixes[conversion->channels[target][channel].mix];
  if (mix->window.width < mix->width || mix->window.height < surface.height ||
      surface.layout.packing != CIF_PACKING_BYTES || conversion->is_mosaic)
    return false;
  if (mix->n_inputs == 0)
    return true;
  CifComponentSource from = conversion->components[mix->inputs->component];
  CifRect picture = pass->pictures[from.source];
  int x = cif_triangle(mix->inputs->x, 0).first, y = cif_triangle(mix->inputs->y, 0).first;
  return mix->copies && !from.levels.apply && is_whole_bytes(pass->sources[from.source].layout) &&
         surface.layout.depth + surface.layout.shift == 8 * surface.layout.bytes && x >= 0 &&
         y >= 0 && x + mix->width <= picture.width && y + surface.height <= picture.height;
}

/* A sample's place among its bytes, from the most significant. It is its own inverse. */
static int rank_of(CifLayout layout, int byte) {
  return layout.big_endian ? byte : layout.bytes - 1 - byte;
}

static Origin origin_of(const CifPass *pass, int target, int x, int byte) {
  const CifConversion *conversion = pass->conversion;
  CifLayout layout = pass->targets[target].layout;
  int channel = byte / layout.bytes;
  if (channel == layout.channels)
    return ZERO;
  CifChannelSource to = conversion->channels[target][channel];
  const CifMix *mix = &conversion->mixes[to.mix];
  if (mix->n_inputs == 0) {

    uint8_t stored[2] = {0};
    cif_sample_store(layout, stored,
                     cif_value_sample(layout, channel, constant_of(mix, to.result)));
    return (Origin){CONSTANT, stored[byte % layout.bytes], 0};
  }
  CifComponentSource from = conversion->components[mix->inputs->component];
  CifLayout stored = pass->sources[from.source].layout;
  CifRect picture = pass->pictures[from.source];
  int rank = rank_of(layout, byte % layout.bytes), size = cif_pixel_bytes(stored);
  if (rank >= stored.bytes)
    return ZERO;
  bool is_paired = cif_channel_is_paired(layout, channel), mirrors = pass->orientation.flip_x;
  x = cif_min(is_paired ? 2 * x + channel / 2 : x, mix->width - 1);
  x = cif_triangle(mix->inputs->x, x).first;
  x = picture.x + (mirrors ? picture.width - 1 - x : x);
  return (Origin){from.source, x * size + from.channel * stored.bytes + rank_of(stored, rank),
                  (mirrors ? -size : size) * (is_paired ? 2 : 1)};
}

/* Two views of a plane have the same rows, and so can share their loads. */
static int first_view(const CifPass *pass, int source) {
  int i = 0;
  while (pass->sources[i].store != pass->sources[source].store ||
         pass->sources[i].plane != pass->sources[source].plane)
    i++;
  return i;
}

static int source_bytes(const CifPass *pass, int source) {
  return cif_row_bytes(pass->sources[source].layout, pass->sources[source].width);
}

static bool can_share(const CifPass *pass, Origin origin, const Term *term) {
  return origin.source != CONSTANT && first_view(pass, origin.source) == term->source &&
         origin.advance == term->advance;
}

/* Takes the lowest bytes that a stretch can reach, which become constants of 0. */
static void fill_stretch(const CifPass *pass, Term *term, int stretch, Origin *origins) {
  int start = source_bytes(pass, term->source) - STRETCH_BYTES, lowest = INT32_MAX;
  origins += stretch * STRETCH_BYTES;
  for (int i = 0; i < STRETCH_BYTES; i++)
    lowest = can_share(pass, origins[i], term) ? cif_min(lowest, origins[i].offset) : lowest;
  /* From the start of a pixel, which keeps loads aligned. */
  int pixel_bytes = term->advance < 0 ? -term->advance : term->advance;
  start = lowest == INT32_MAX && stretch > 0 ? term->starts[stretch - 1]
                                             : cif_min(start, lowest - lowest % pixel_bytes);
  term->starts[stretch] = start;
  uint8_t *picks = (uint8_t *)&term->picks + stretch * STRETCH_BYTES;
  for (int i = 0; i < STRETCH_BYTES; i++) {
    bool takes = can_share(pass, origins[i], term) && origins[i].offset < start + STRETCH_BYTES;
    picks[i] = takes ? (uint8_t)(origins[i].offset - start) : NO_PICK;
    origins[i] = takes ? ZERO : origins[i];
  }
}

/* For how many more pixels the term's stretches stay within their row. */
static int room_of(const CifPass *pass, const Term *term) {
  int room = INT32_MAX, latest = source_bytes(pass, term->source) - STRETCH_BYTES;
  for (int i = 0; i < STRETCHES; i++)
    room = cif_min(room, ((term->advance < 0 ? 0 : latest) - term->starts[i]) / term->advance);
  return room;
}

static bool is_copy(const Run *run) {
  const Term *term = run->terms;
  bool is_copy = run->n_terms == 1;
  for (int i = 0; is_copy && i < VEC_BYTES; i++)
    is_copy =
        ((VecU8)term->picks)[i] == i % STRETCH_BYTES &&
        term->starts[i / STRETCH_BYTES] == term->starts[0] + i / STRETCH_BYTES * STRETCH_BYTES;
  return is_copy;
}

/* Makes the recipe for the run's first vector, and ends the run where that stops working. */
static bool find_run(const CifPass *pass, int target, Run *run) {
  int size = shuffled_size(pass->targets[target].layout);
  Origin origins[VEC_BYTES];
  for (int i = 0; i < VEC_BYTES; i++)
    origins[i] = origin_of(pass, target, run->first + i / size, i % size);
  for (int i = 0; i < VEC_BYTES; i++) {
    while (origins[i].source != CONSTANT) {
      int source = first_view(pass, origins[i].source);
      if (run->n_terms == MAX_TERMS || source_bytes(pass, source) < STRETCH_BYTES)
        return false;
      Term *term = &run->terms[run->n_terms++];
      *term = (Term){.source = source, .advance = origins[i].advance};
      for (int stretch = 0; stretch < STRETCHES; stretch++)
        fill_stretch(pass, term, stretch, origins);
      run->last = cif_min(run->last, run->first + room_of(pass, term));
    }
    ((uint8_t *)&run->constants)[i] = (uint8_t)origins[i].offset;
  }
  run->is_copy = is_copy(run);
  return VEC_PICKS_QUICKLY || run->is_copy || run->n_terms == 0;
}

/* Fails unless all that one source gives to a row of the target is in one of its rows. */
static bool find_rows(const CifPass *pass, int target, int first_rows[CIF_MAX_PLANES]) {
  const CifConversion *conversion = pass->conversion;
  memset(first_rows, -1, CIF_MAX_PLANES * sizeof *first_rows);
  for (int channel = 0; channel < pass->targets[target].layout.channels; channel++) {
    const CifMix *mix = &conversion->mixes[conversion->channels[target][channel].mix];
    if (!is_shuffled(pass, target, channel))
      return false;
    if (mix->n_inputs == 0)
      continue;
    int source = conversion->components[mix->inputs->component].source;
    int y = stored_row(pass, source, cif_triangle(mix->inputs->y, 0).first);
    int *row = &first_rows[first_view(pass, source)];
    if (*row >= 0 && *row != y)
      return false;
    *row = y;
  }
  return true;
}

void ISA(find_shuffle)(const CifPass *pass, int target, Shuffle *shuffle) {
  CifSurface surface = pass->targets[target];
  int step = VEC_BYTES / shuffled_size(surface.layout), last = surface.width - step;
  /* The last pair of an odd width repeats a sample, which no other does. */
  int last_alike = surface.layout.paired && pass->window.width % 2 ? last - 1 : last;
  shuffle->n_runs = 0;
  if (last < 0 || !find_rows(pass, target, shuffle->first_rows))
    return;
  for (int i = 0, x = 0; i < MAX_RUNS; i++) {
    Run *run = &shuffle->runs[i];
    *run = (Run){.first = x, .last = cif_max(x, last_alike)};
    if (!find_run(pass, target, run))
      return;
    if (run->last == last) {
      shuffle->n_runs = i + 1;
      return;
    }
    x = cif_min(run->last + step, last);
  }
}
