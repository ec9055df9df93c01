/* Works out which targets are shuffles of bytes, and of what form. */
#include "cpu/kernels/convert/matrix.h"
#include "cpu/kernels/convert/shuffle.h"
#include "cpu/kernels/convert/storage.h"

static const CifMix *mix_of(const CifPass *pass, int target, int channel) {
  return &pass->conversion->mixes[pass->conversion->channels[target][channel].mix];
}

static CifLayout source_layout(const CifPass *pass, const CifMix *mix) {
  return pass->sources[pass->conversion->components[mix->inputs->component].source].layout;
}

static bool covers(const CifPass *pass, const CifMix *mix, int target) {
  return mix->window.width == pass->targets[target].width &&
         mix->window.height == pass->targets[target].height;
}

/* It acts on all of a row, so that must have no fill or constants. A frame's planes have one depth.
 */
static Realignment realignment_of(const CifPass *pass, int target) {
  CifLayout to = pass->targets[target].layout;
  for (int channel = 0; channel < to.channels; channel++) {
    const CifMix *mix = mix_of(pass, target, channel);
    if (!mix->copies || !covers(pass, mix, target))
      return (Realignment){0};
  }
  CifLayout from = source_layout(pass, mix_of(pass, target, 0));
  if (from.bytes != 2 || from.depth == CIF_VALUE_BITS || to.bytes != 2 || to.depth < from.depth ||
      to.big_endian)
    return (Realignment){0};
  return (Realignment){from.shift, to.shift + to.depth - from.depth, (Value)cif_sample_max(from)};
}

/* A negation of the whole range flips bits, and so can be done to each byte alone. */
static bool only_flips_bits(CifLevels levels, int depth) {
  return levels.invert == depth_mask(depth) && levels.top == levels.invert && levels.cut == 0 &&
         levels.scale == 1 && levels.lift == 0;
}

static CifLevels levels_of(const CifPass *pass, const CifMix *mix) {
  return pass->conversion->components[mix->inputs->component].levels;
}

/* For a target that keeps words. */
static CifLevels levels_of_byte(const CifPass *pass, int target, int byte) {
  CifLayout layout = pass->targets[target].layout;
  uint32_t flipped = 0;
  for (int i = 0; i < layout.channels; i++)
    if (levels_of(pass, mix_of(pass, target, i)).apply)
      flipped |= (uint32_t)cif_sample_max(layout) << i * layout.depth;
  Value invert = (Value)((flipped >> 8 * byte & 0xff) << 8);
  return (CifLevels){.apply = invert != 0, .invert = invert, .top = depth_mask(8), .scale = 1};
}

/* Whether pixels whose samples share bytes move whole, so that each byte can count as a channel. */
static bool keeps_words(const CifPass *pass, int target) {
  CifLayout to = pass->targets[target].layout;
  bool keeps = to.packing == CIF_PACKING_10_10_10_2;
  for (int channel = 0; channel < to.channels && keeps; channel++) {
    const CifMix *mix = mix_of(pass, target, channel);
    keeps = mix->copies && source_layout(pass, mix).packing == to.packing &&
            pass->conversion->components[mix->inputs->component].channel == channel &&
            (!levels_of(pass, mix).apply || only_flips_bits(levels_of(pass, mix), to.depth));
  }
  return keeps;
}

/* Samples must fill their bytes, unless the shuffle `minds_bits` in another way. */
static bool copies_bytes(const CifPass *pass, const CifMix *mix, CifLayout to, bool minds_bits) {
  CifComponentSource from = pass->conversion->components[mix->inputs->component];
  CifLayout layout = pass->sources[from.source].layout;
  CifRect picture = pass->pictures[from.source], window = mix->window;
  int x = cif_triangle(mix->inputs->x, window.x).first;
  int y = cif_triangle(mix->inputs->y, window.y).first;
  CifLevels levels = from.levels;
  /* keeps_words() has looked at the levels of other packings. */
  bool negates_bytes = to.packing != CIF_PACKING_BYTES || only_flips_bits(levels, CIF_VALUE_BITS) ||
                       (layout.bytes == 1 && to.bytes == 1 && levels.scale == 1 &&
                        levels.top + levels.lift == depth_mask(8));
  return mix->copies && (!levels.apply || negates_bytes) && !pass->conversion->is_mosaic &&
         (minds_bits ||
          (layout.depth == 8 * layout.bytes && to.depth + to.shift == 8 * to.bytes)) &&
         x >= 0 && y >= 0 && x + window.width <= picture.width &&
         y + window.height <= picture.height;
}

static bool only_resamples_bytes(const CifPass *pass, const CifMix *mix, CifLayout to) {
  return mix->n_inputs == 1 && mix->n_results == 1 && !mix->through_light &&
         matrix_only_adds(&mix->matrix) && mix->matrix.offsets[0] >> mix->matrix.shift == 0x80 &&
         !levels_of(pass, mix).apply && !pass->conversion->is_mosaic &&
         source_layout(pass, mix).depth == 8 && to.depth == 8;
}

/* Whether a mix only filters bytes down the picture: to twice the rows for packed 4:2:2, and
 * otherwise to half the rows. */
static bool blends_bytes(const CifPass *pass, const CifMix *mix, CifLayout to) {
  const CifMixInput *input = mix->inputs;
  CifComponentSource from = pass->conversion->components[input->component];
  int x = cif_triangle(input->x, mix->window.x).first;
  bool suits = to.paired ? input->y.step < CIF_SITE_ONE : input->y.step > CIF_SITE_ONE;
  return only_resamples_bytes(pass, mix, to) && suits && cif_siting_copies(input->x) && x >= 0 &&
         x + mix->window.width <= pass->pictures[from.source].width;
}

/* A byte's place in its sample, from the most significant. It is its own inverse. */
static int rank_of(CifLayout layout, int byte) {
  return layout.big_endian ? byte : layout.bytes - 1 - byte;
}

static Origin constant_byte(CifLayout layout, int value, int byte) {
  uint8_t stored[2] = {0};
  cif_sample_store(layout, stored, cif_value_sample(layout, byte / layout.bytes, value));
  return (Origin){CONSTANT, .offset = stored[byte % layout.bytes]};
}

static Origin fill_byte(const CifPass *pass, int target, int byte) {
  CifLayout layout = pass->targets[target].layout;
  const CifChannelSource *channels = pass->conversion->channels[target];
  if (layout.packing == CIF_PACKING_BYTES)
    return constant_byte(layout, channels[byte / layout.bytes].fill, byte);
  uint32_t word = 0;
  for (int i = 0; i < layout.channels; i++)
    word |= (uint32_t)cif_value_sample(layout, i, channels[i].fill) << i * layout.depth;
  return (Origin){CONSTANT, .offset = (uint8_t)(word >> 8 * byte)};
}

Origin ISA(origin_of)(const CifPass *pass, int target, int x, int byte) {
  CifLayout layout = pass->targets[target].layout;
  int channel = byte / layout.bytes;
  if (channel == layout.channels)
    return constant_byte(layout, 0, 0);
  CifChannelSource to = pass->conversion->channels[target][channel];
  const CifMix *mix = mix_of(pass, target, channel);
  int each = cif_channel_is_paired(layout, channel) ? 2 : 1;
  x = cif_min(each == 2 ? 2 * x + channel / 2 : x, mix->width - 1);
  if (x < mix->window.x || x >= mix->window.x + mix->window.width)
    return fill_byte(pass, target, byte);
  if (mix->n_inputs == 0)
    return constant_byte(layout, constant_of(mix, to.result), byte);

  CifComponentSource from = pass->conversion->components[mix->inputs->component];
  CifLayout stored = pass->sources[from.source].layout;
  CifRect picture = pass->pictures[from.source];
  int rank = rank_of(layout, byte % layout.bytes), size = cif_pixel_bytes(stored);
  if (rank >= stored.bytes)
    return constant_byte(layout, 0, 0);
  bool mirrors = pass->orientation.flip_x;
  x = cif_triangle(mix->inputs->x, x).first;
  x = picture.x + (mirrors ? picture.width - 1 - x : x);
  return (Origin){
      first_view(pass, from.source), x * size + from.channel * stored.bytes + rank_of(stored, rank),
      (mirrors ? -size : size) * each,
      layout.packing == CIF_PACKING_BYTES ? from.levels : levels_of_byte(pass, target, byte)};
}

/* Fails unless all that one source gives to a row of the target is in one of its rows, or is
 * blended from them. Only chroma is ever blended, and both kinds lie on one grid. */
static bool find_rows(const CifPass *pass, int target, Shuffle *shuffle) {
  CifLayout layout = pass->targets[target].layout;
  CifRect window = mix_of(pass, target, 0)->window;
  bool minds_bits = shuffle->realignment.max || keeps_words(pass, target);
  shuffle->rows = (Range){window.y, window.y + window.height};
  for (int channel = 0; channel < layout.channels; channel++) {
    const CifMix *mix = mix_of(pass, target, channel);
    if (mix->window.y != window.y || mix->window.height != window.height)
      return false;
    if (mix->n_inputs == 0)
      continue;
    int source = pass->conversion->components[mix->inputs->component].source;
    bool blends = blends_bytes(pass, mix, layout);
    int y = stored_row(pass, source, blends ? 0 : cif_triangle(mix->inputs->y, window.y).first);
    int *row = &shuffle->first_rows[first_view(pass, source)];
    if (!(blends || copies_bytes(pass, mix, layout, minds_bits)) ||
        (*row != CIF_UNUSED && *row != y))
      return false;
    *row = y;
    if (blends) {
      shuffle->blend.takes[first_view(pass, source)] = true;
      shuffle->blend.siting = mix->inputs->y;
      shuffle->blend.height = pass->pictures[source].height;
    }
  }
  return true;
}

/* Fails if more than one pixel on a side is only partly in the window. */
static bool find_columns(const CifPass *pass, int target, Shuffle *shuffle) {
  CifLayout layout = pass->targets[target].layout;
  Range inner = {0, INT32_MAX}, outer = {INT32_MAX, 0};
  for (int channel = 0; channel < layout.channels; channel++) {
    CifRect window = mix_of(pass, target, channel)->window;
    int each = cif_channel_is_paired(layout, channel) ? 2 : 1, end = window.x + window.width;
    inner = (Range){cif_max(inner.first, cif_divide_up(window.x, each)),
                    cif_min(inner.end, end / each)};
    outer = (Range){cif_min(outer.first, window.x / each),
                    cif_max(outer.end, cif_divide_up(end, each))};
  }
  shuffle->columns = inner;
  return range_length(inner) > 0 && outer.first >= inner.first - 1 && outer.end <= inner.end + 1;
}

static void find_surroundings(const CifPass *pass, int target, Shuffle *shuffle) {
  CifLayout layout = pass->targets[target].layout;
  int size = cif_pixel_bytes(layout);
  for (int i = 0; i < size; i++) {
    shuffle->edges[0][i] = ISA(origin_of)(pass, target, shuffle->columns.first - 1, i);
    shuffle->edges[1][i] = ISA(origin_of)(pass, target, shuffle->columns.end, i);
  }
  for (int i = 0; i < (int)sizeof shuffle->fill; i++)
    shuffle->fill[i] = (uint8_t)fill_byte(pass, target, i % size).offset;
}

/* Whether every `period`-th byte of the target, from `first` on, comes from one strand, `step`
 * bytes after the one before. */
static bool is_strand(const CifPass *pass, int target, const Shuffle *shuffle, int first,
                      int period, int step) {
  int size = cif_pixel_bytes(pass->targets[target].layout);
  Origin strand = shuffle->strands[first];
  for (int i = first; i < size; i += period) {
    Origin origin = ISA(origin_of)(pass, target, shuffle->columns.first, i);
    if (origin.source == CONSTANT || origin.levels.apply || origin.source != strand.source ||
        origin.offset != strand.offset + i / period * step ||
        origin.advance * period != size * step)
      return false;
  }
  return size % period == 0 && range_length(shuffle->columns) * size > period * VEC_BYTES;
}

static bool find_doubling(const CifPass *pass, int target, Shuffle *shuffle) {
  CifLayout layout = pass->targets[target].layout;
  const CifMix *mix = mix_of(pass, target, 0);
  CifSiting across = mix->inputs->x;
  if (layout.channels != 1 || !only_resamples_bytes(pass, mix, layout) ||
      !covers(pass, mix, target) || pass->orientation.flip_x || across.step >= CIF_SITE_ONE ||
      mix->inputs->y.step > CIF_SITE_ONE || source_layout(pass, mix).channels > 2)
    return false;
  int source = pass->conversion->components[mix->inputs->component].source, first = 0;
  while (cif_triangle(across, first).first < 0 ||
         cif_triangle(across, first).first != cif_triangle(across, first + 1).first)
    first++;
  int pairs = cif_min((mix->window.width - first) / 2,
                      pass->pictures[source].width - 1 - cif_triangle(across, first).first);
  shuffle->columns = (Range){first, first + 2 * pairs};
  shuffle->strands->source = source;
  return range_length(shuffle->columns) >= VEC_BYTES;
}

static ShuffleForm picked_form(const CifPass *pass, int target, Shuffle *shuffle) {
  return VEC_PICKS_QUICKLY && ISA(find_runs)(pass, target, shuffle) ? SHUFFLE_PICKED : SHUFFLE_NONE;
}

static ShuffleForm form_of(const CifPass *pass, int target, Shuffle *shuffle) {
  CifLayout layout = pass->targets[target].layout;
  if (find_doubling(pass, target, shuffle))
    return SHUFFLE_DOUBLED;
  shuffle->realignment = realignment_of(pass, target);
  if ((layout.packing != CIF_PACKING_BYTES && !keeps_words(pass, target)) ||
      !find_rows(pass, target, shuffle) || !find_columns(pass, target, shuffle))
    return SHUFFLE_NONE;
  find_surroundings(pass, target, shuffle);
  if (shuffle->realignment.max)
    return picked_form(pass, target, shuffle);
  for (int i = 0; i < 4; i++)
    shuffle->strands[i] =
        ISA(origin_of)(pass, target, shuffle->columns.first, i % cif_pixel_bytes(layout));
  if (is_strand(pass, target, shuffle, 0, 1, 1))
    return SHUFFLE_COPIED;
  if (is_strand(pass, target, shuffle, 0, 2, 1) && is_strand(pass, target, shuffle, 1, 2, 1))
    return SHUFFLE_ZIPPED;
  int whole = cif_channel_is_paired(layout, 1);
  if (layout.paired && is_strand(pass, target, shuffle, whole, 2, 1) &&
      is_strand(pass, target, shuffle, !whole, 4, 1) &&
      is_strand(pass, target, shuffle, !whole + 2, 4, 1))
    return SHUFFLE_ZIPPED_TWICE;
  if (is_strand(pass, target, shuffle, 0, 1, 2))
    return SHUFFLE_UNZIPPED;
  if (is_strand(pass, target, shuffle, 0, 1, 4))
    return SHUFFLE_UNZIPPED_TWICE;
  return picked_form(pass, target, shuffle);
}

/* Whether the loops of the shuffle's form blend just the strands that need it. */
static bool can_blend(const Shuffle *shuffle, CifLayout layout) {
  if (!layout.paired)
    return shuffle->form == (layout.channels == 2 ? SHUFFLE_UNZIPPED : SHUFFLE_UNZIPPED_TWICE);
  bool can = shuffle->form == SHUFFLE_ZIPPED || shuffle->form == SHUFFLE_ZIPPED_TWICE;
  for (int i = 0; i < layout.channels; i++)
    can =
        can && shuffle->blend.takes[shuffle->strands[i].source] != cif_channel_is_paired(layout, i);
  return can;
}

static int row_bytes(const CifPass *pass, int target) {
  return cif_row_bytes(pass->targets[target].layout, pass->targets[target].width);
}

/* Without the last pixel. */
static int inner_bytes(const CifPass *pass, int target) {
  return cif_row_bytes(pass->targets[target].layout, pass->targets[target].width - 1);
}

static bool is_whole(const CifPass *pass, const Shuffle shuffles[], int target) {
  return range_length(shuffles[target].columns) == pass->targets[target].width;
}

/* Of an odd width, luma has one byte less than chroma. Each then leaves its last pixel to its edge.
 */
static void end_together(const CifPass *pass, Shuffle shuffles[], const int targets[2]) {
  for (int i = 0; i < 2 && row_bytes(pass, targets[0]) != row_bytes(pass, targets[1]); i++) {
    shuffles[targets[i]].columns.end--;
    find_surroundings(pass, targets[i], &shuffles[targets[i]]);
  }
}

static bool are_halves(const CifPass *pass, const Shuffle shuffles[], int even, int odd) {
  const Shuffle *a = &shuffles[even], *b = &shuffles[odd];
  if (a->form != b->form || (a->form != SHUFFLE_UNZIPPED && a->form != SHUFFLE_UNZIPPED_TWICE))
    return false;

  int source = a->strands->source, half = a->form == SHUFFLE_UNZIPPED ? 1 : 2;
  return b->strands->source == source && (a->strands->offset & half) == 0 &&
         b->strands->offset == a->strands->offset + half &&
         a->first_rows[source] == b->first_rows[source] && a->rows.first == b->rows.first &&
         a->rows.end == b->rows.end && is_whole(pass, shuffles, even) &&
         is_whole(pass, shuffles, odd) &&
         (row_bytes(pass, even) == row_bytes(pass, odd) ||
          inner_bytes(pass, even) == inner_bytes(pass, odd)) &&
         cif_target_mix(pass, even)->sub_y == cif_target_mix(pass, odd)->sub_y;
}

void ISA(find_shuffles)(const CifPass *pass, Shuffle shuffles[]) {
  for (int i = 0; i < pass->n_targets; i++) {
    Shuffle *shuffle = &shuffles[i];
    shuffle->n_runs = 0;
    shuffle->other = CIF_UNUSED;
    for (int source = 0; source < CIF_MAX_PLANES; source++)
      shuffle->first_rows[source] = CIF_UNUSED;
    shuffle->blend = (Blend){0};
    shuffle->form = form_of(pass, i, shuffle);
    if (shuffle->blend.height && !can_blend(shuffle, pass->targets[i].layout))
      shuffle->form = SHUFFLE_NONE;
  }
  for (int even = 0; even < pass->n_targets; even++)
    for (int odd = 0; odd < pass->n_targets; odd++)
      if (shuffles[even].other == CIF_UNUSED && shuffles[odd].other == CIF_UNUSED &&
          are_halves(pass, shuffles, even, odd)) {
        shuffles[even].other = odd;
        shuffles[odd].form = SHUFFLE_BY_OTHER;
        end_together(pass, shuffles, (int[]){even, odd});
      }
}
