/* Finds the loop of fused.h, if there is one, that makes a strip of a target. */
#include "cpu/kernels/convert/strip.h"

/* The bytes of the source's pixels, if the input's samples are there as they are wanted; else 0. */
static int size_in_source(const Strip *strip, int index, int input) {
  const MixState *state = &strip->mixes[index];
  CifMixInput in = strip->conversion->mixes[index].inputs[input];
  const CifComponentSource *from = source_of(strip, in);
  CifLayout layout = strip->pass->sources[from->source].layout;
  int first = cif_triangle(in.x, state->samples.first).first;
  bool is_there = state->inputs[input].route != INPUT_RESAMPLED && !from->levels.apply &&
                  !strip->pass->orientation.flip_x && !strip->conversion->is_mosaic && first >= 0 &&
                  first + range_length(state->samples) <= strip->pass->pictures[from->source].width;
  bool is_simple = layout.packing == CIF_PACKING_BYTES && !layout.big_endian &&
                   (layout.bytes == 1 || layout.channels == 1);
  return is_there && is_simple ? cif_pixel_bytes(layout) : 0;
}

static void feed_from_source(Strip *strip, int mix, int input) {
  int size = size_in_source(strip, mix, input);
  if (size == 1 || size == 2)
    strip->mixes[mix].inputs[input].route = INPUT_FROM_SOURCE;
}

/* Whether a mix's other results go to planes of their own too, and so need no lines. */
static bool goes_to_planes(const Strip *strip, int mix) {
  for (int i = 0; i < strip->pass->n_targets; i++)
    if (strip->conversion->channels[i][0].mix == mix && strip->pass->targets[i].layout.channels > 1)
      return false;
  return true;
}

/* Chroma that shrinks down the picture reads each row first, with little to do while it waits. */
static ptrdiff_t bytes_ahead(const Strip *strip, int source) {
  enum { ROWS = 3 }; /* just beyond its filter */
  bool shrinks = strip->pass->n_targets > 1 && cif_target_mix(strip->pass, 1)->sub_y > 1;
  return (shrinks ? ROWS : 1) * picture_lines(strip, source).stride;
}

static bool try_from_pixels(Strip *strip, TargetState *target) {
  const CifMix *mix = &strip->conversion->mixes[target->fused_mixes[0]];
  Fused *fused = &target->fused;
  if (target->to.layout.bytes != 1 || mix->matrix.shift < 8 ||
      !goes_to_planes(strip, target->fused_mixes[0]))
    return false;
  for (int i = 0; i < mix->n_inputs; i++) {
    fused->source_size = size_in_source(strip, target->fused_mixes[0], i);
    fused->channels[i] = source_of(strip, mix->inputs[i])->channel;
    if (fused->source_size < 3 ||
        source_of(strip, mix->inputs[i])->source != source_of(strip, mix->inputs[0])->source)
      return false;
  }
  for (int i = 0; i < mix->n_inputs; i++)
    strip->mixes[target->fused_mixes[0]].inputs[i].route = INPUT_FROM_SOURCE;
  fused->ahead = bytes_ahead(strip, source_of(strip, mix->inputs[0])->source);
  return true;
}

static bool try_to_plane(Strip *strip, const TargetState *target) {
  const CifMix *mix = &strip->conversion->mixes[target->fused_mixes[0]];
  if (mix->n_inputs != 1 || mix->n_results != 1)
    return false;
  feed_from_source(strip, target->fused_mixes[0], 0);
  return true;
}

static bool try_to_pixels(Strip *strip, TargetState *target, const CifChannelSource *channels) {
  int index = target->fused_mixes[0];
  const CifMix *mix = &strip->conversion->mixes[index];
  Fused *fused = &target->fused;
  fused->alpha_is_first = channels[0].mix != index;
  channels += fused->alpha_is_first;
  fused->result = channels[0].result;
  if (target->to.layout.bytes != 1 || mix->n_results != 3 || !matrix_is_sparse(&mix->matrix) ||
      channels[1].result != 1)
    return false;
  bool all_bytes = true;
  for (int i = 0; i < 3; i++)
    all_bytes = all_bytes && size_in_source(strip, index, i) == 1;
  for (int i = 0; i < (all_bytes ? 3 : 1); i++)
    feed_from_source(strip, index, i);
  return true;
}

/* Whether a mix makes all `count` samples of the strip, in a way that a loop can take over. */
static bool can_fuse(const Strip *strip, int index, int count) {
  const CifMix *mix = &strip->conversion->mixes[index];
  return range_length(strip->mixes[index].samples) == count && mix->n_inputs > 0 &&
         !mix->through_light;
}

static bool only_adds(const Strip *strip, int index, int count, CifRect window) {
  const CifMix *mix = &strip->conversion->mixes[index];
  return can_fuse(strip, index, count) && mix->n_inputs == 1 && mix->n_results == 1 &&
         matrix_only_adds(&mix->matrix) && mix->window.y == window.y &&
         mix->window.height == window.height;
}

static bool try_to_pairs(Strip *strip, TargetState *target, const CifChannelSource *channels) {
  CifLayout layout = target->to.layout;
  int first = cif_channel_is_paired(layout, 0), count = target->to.count;
  int *mixes = target->fused_mixes, luma = channels[!first].mix;
  mixes[0] = channels[first].mix;
  mixes[1] = channels[first + layout.channels / 2].mix;
  mixes[2] = luma;
  CifRect window = strip->conversion->mixes[mixes[0]].window;
  if (!only_adds(strip, mixes[0], count, window) || !only_adds(strip, mixes[1], count, window) ||
      (layout.paired &&
       !(only_adds(strip, luma, 2 * count, window) && strip->conversion->mixes[luma].copies &&
         size_in_source(strip, luma, 0) == 1)))
    return false;
  target->n_fused_mixes = layout.paired ? 3 : 2;
  target->fused.feeds = strip->mixes[luma].feeds;
  for (int i = 0; i < 2; i++) {
    target->fused.chroma[i].matrix = &strip->conversion->mixes[mixes[i]].matrix;
    target->fused.chroma[i].feed = strip->mixes[mixes[i]].feeds;
    if (size_in_source(strip, mixes[i], 0) == 2)
      feed_from_source(strip, mixes[i], 0);
  }
  if (layout.paired)
    feed_from_source(strip, luma, 0);
  return true;
}

void ISA(choose_loop)(Strip *strip, int index) {
  TargetState *target = &strip->targets[index];
  CifLayout layout = target->to.layout;
  const CifChannelSource *channels = strip->conversion->channels[index];
  int mix = target->fused_mixes[0] = channels[layout.channels / 2].mix;
  target->n_fused_mixes = 1;
  target->fused = (Fused){&strip->conversion->mixes[mix].matrix, strip->mixes[mix].feeds,
                          .result = channels->result};
  target->fused_loop = NULL;
  int count = target->to.count;
  bool is_pairs = layout.channels == 2 || layout.paired;
  if (count < (is_pairs ? VALUES : FUSED_STEP) || layout.packing != CIF_PACKING_BYTES)
    return;
  if (is_pairs)
    target->fused_loop = try_to_pairs(strip, target, channels) ? ISA(to_pairs) : NULL;
  else if (!can_fuse(strip, mix, count))
    return;
  else if (layout.channels > 1)
    target->fused_loop = try_to_pixels(strip, target, channels) ? ISA(to_pixels) : NULL;
  else if (try_from_pixels(strip, target))
    target->fused_loop = ISA(from_pixels);
  else if (try_to_plane(strip, target))
    target->fused_loop = ISA(to_plane);
}
