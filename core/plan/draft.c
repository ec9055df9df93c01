#include "core/plan/draft.h"

#include "core/plan/convert.h"
#include "core/plan/shortcut.h"

#include <math.h>

bool cif_draft_is_chroma(const CifDraft *draft, const CifChain *chain) {
  return cif_plane_is_chroma(&draft->format, &draft->format.planes[chain - draft->chains]);
}

CifGrid cif_draft_grid(const CifDraft *draft, const CifChain *chain) {
  return cif_draft_is_chroma(draft, chain) ? draft->chroma
                                           : cif_grid_of_pixels(draft->width, draft->height);
}

CifGrid cif_draft_placed_grid(const CifDraft *draft, CifGrid grid) {
  CifRect placed = cif_geometry_placed(draft->geometry);
  return draft->moves_whole_chroma
             ? grid
             : (CifGrid){cif_grid_shifted(grid.x, placed.x), cif_grid_shifted(grid.y, placed.y)};
}

CifGrid cif_draft_output_chroma(const CifDraft *draft, int width, int height) {
  return cif_draft_placed_grid(draft,
                               cif_grid_of_chroma(&draft->geometry->output_format, width, height));
}

/* Only grey that stays as it is keeps a sensor's white. */
static guint fill_white_level(const CifDraft *draft) {
  const CifFormat *input = &draft->geometry->input_format;
  bool keeps_white = input->family == CIF_FAMILY_GREY &&
                     !cif_format_uses_levels(input, &draft->geometry->output_format);
  return keeps_white ? draft->settings->white_level : 0;
}

void cif_draft_fill(const CifDraft *draft, const CifPlane *plane, guint32 argb,
                    int fill[CIF_MAX_CHANNELS]) {
  const CifSettings *settings = draft->settings;
  const CifFormat *format = &draft->format;
  cif_format_fill(format, plane, argb, fill_white_level(draft), fill);
  if (!draft->awaits_levels)
    return;
  int max = cif_format_white(format, 0), white = cif_format_white(format, settings->white_level);
  double black = MIN(settings->black_level, (guint)max);
  for (int channel = 0; channel < plane->layout.channels; channel++)
    if (plane->component[channel] != CIF_COMPONENT_ALPHA)
      fill[channel] = (int)lround(black + (white - black) * fill[channel] / max);
}

static void start_chain(CifDraft *draft, CifChain *chain, const CifFormat *format, int plane,
                        CifSurface surface, int stage) {
  cif_chain_init(chain, draft->plan, surface, stage);
  cif_format_fill(format, &format->planes[plane], draft->settings->fill_color,
                  fill_white_level(draft), chain->fill);
  cif_format_pivots(format, &format->planes[plane], fill_white_level(draft), chain->pivot);
}

static void continue_from(CifDraft *draft, const CifConvertSide *side, int stage) {
  draft->format = *side->format;
  draft->chroma = side->chroma;
  for (int i = 0; i < draft->format.n_planes; i++)
    start_chain(draft, &draft->chains[i], &draft->format, i, side->planes[i], stage);
}

static CifConvertSide input_side(const CifGeometry *geometry) {
  return cif_convert_side_of_frame(CIF_STORE_INPUT, &geometry->input_format, geometry->input.width,
                                   geometry->input.height);
}

static CifConvertSide output_side(const CifGeometry *geometry) {
  return cif_convert_side_of_frame(CIF_STORE_OUTPUT, &geometry->output_format,
                                   geometry->output.width, geometry->output.height);
}

static bool resamples_chroma(const CifGeometry *geometry) {
  const CifFormat *input = &geometry->input_format;
  return !cif_format_sites_alike(input, &geometry->output_format) || geometry->angle != 0 ||
         cif_geometry_scales(geometry) || cif_optics_act(&geometry->optics) ||
         (geometry->orientation.transpose && input->sub_x != input->sub_y);
}

void cif_draft_start(CifDraft *draft) {
  const CifGeometry *geometry = draft->geometry;
  const CifFormat *input = &geometry->input_format, *output = &geometry->output_format;
  CifFormat plain = cif_format_plain(input);
  draft->width = geometry->input.width;
  draft->height = geometry->input.height;
  draft->is_packed = !cif_format_is_plain(input);
  draft->awaits_levels = cif_format_uses_levels(input, output);
  draft->may_convert_early = cif_format_converts(input, output);
  draft->may_be_translucent = input->has_alpha && output->has_alpha;
  draft->moves_whole_chroma = !resamples_chroma(geometry);
  CifConvertSide side =
      cif_convert_side_of_frame(CIF_STORE_INPUT, &plain, draft->width, draft->height);
  continue_from(draft, &side, 0);
}

void cif_draft_unpack(CifDraft *draft) {
  if (!draft->is_packed)
    return;
  CifShape size = draft->geometry->input;
  CifConvertSide from = input_side(draft->geometry);
  CifConvertSide to = cif_convert_side_in_scratch(draft->plan, &draft->format, size.width,
                                                  size.height, from.chroma);
  cif_plan_add_repacking(draft->plan, 0, &from, &to, size.width, size.height);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    chain->surface = to.planes[chain - draft->chains];
    chain->stage = 1;
  }
  draft->is_packed = false;
}

static int next_stage(CifDraft *draft) {
  int stage = 0;
  CIF_FOR_EACH_CHAIN (chain, draft) {
    stage = MAX(stage, chain->stage);
  }
  return stage;
}

static void unpack_to_transpose(CifDraft *draft) {
  if (draft->chains[0].orientation.transpose)
    cif_draft_unpack(draft);
}

/* A conversion takes flips along if all planes have the same. */
static void settle_chains(CifDraft *draft) {
  unpack_to_transpose(draft);
  CifOrientation first = draft->chains[0].orientation;
  bool can_wait = true;
  CIF_FOR_EACH_CHAIN (chain, draft) {
    CifOrientation own = chain->orientation;
    can_wait =
        can_wait && !own.transpose && own.flip_x == first.flip_x && own.flip_y == first.flip_y;
  }
  CIF_FOR_EACH_CHAIN (chain, draft) {
    if (!can_wait)
      cif_chain_orient(chain);
    cif_chain_settle(chain);
  }
}

/* A conversion of all that is waiting, still without its target. */
static CifConvertRequest start_conversion(CifDraft *draft) {
  const CifSettings *settings = draft->settings;
  settle_chains(draft);
  CifConvertRequest request = {.stage = next_stage(draft),
                               .from.format = &draft->format,
                               .width = draft->width,
                               .height = draft->height,
                               .flips = draft->chains[0].orientation,
                               .is_interlaced = draft->is_interlaced,
                               .frame_width = draft->width,
                               .frame_height = draft->height,
                               .fill_color = settings->fill_color,
                               .white_level = fill_white_level(draft)};
  for (int component = 0; component < CIF_MAX_COMPONENTS; component++) {
    CifPlace place = cif_format_find(&draft->format, component);
    if (place.plane < 0)
      continue;
    const CifChain *chain = &draft->chains[place.plane];
    request.from.planes[place.plane] = chain->surface;
    request.pictures[component] = chain->picture;
    request.pivots[component] = chain->negates ? chain->pivot[place.channel] : 0;
  }
  if (draft->is_packed)
    request.from = input_side(draft->geometry);
  request.from.chroma = draft->chroma;
  if (draft->awaits_levels) {
    request.black = (int)settings->black_level;
    request.white = cif_format_white(&draft->format, settings->white_level);
    request.swaps_black_and_white = draft->levels_negate;
  }
  if (draft->awaits_adjustment) {
    request.adjustment = &settings->adjustment;
    request.grey_white = (double)cif_format_white(&draft->format, fill_white_level(draft)) /
                         cif_format_white(&draft->format, 0);
  }
  return request;
}

/* Chroma stays where it is unless the output wants more of it, so that a scale can take it straight
 * to the output's sites. */
static CifGrid early_chroma(const CifDraft *draft) {
  const CifGeometry *geometry = draft->geometry;
  const CifFormat *output = &geometry->output_format;
  CifGrid wanted = cif_grid_of_chroma(output, draft->width, draft->height), grid = draft->chroma;
  if (draft->format.family == CIF_FAMILY_GREY)
    return wanted;
  bool transposes = geometry->orientation.transpose;
  if ((transposes ? output->sub_y : output->sub_x) < grid.x.sub)
    grid.x = cif_grid_axis(1, false, draft->width);
  if ((transposes ? output->sub_x : output->sub_y) < grid.y.sub)
    grid.y = cif_grid_axis(1, false, draft->height);
  /* Only a conversion can resample fields. */
  grid.y = draft->is_interlaced ? wanted.y : grid.y;
  return grid;
}

static bool is_better_early(const CifDraft *draft) {
  const CifGeometry *geometry = draft->geometry;
  const CifFormat *from = &draft->format, *to = &geometry->output_format;
  bool scales = cif_geometry_scales(geometry);
  /* A warp blends with the fill, which only the output's format can hold. */
  if (geometry->angle != 0)
    return true;
  /* Light is not linear, so it keeps its documented place. */
  if ((!scales && !geometry->orientation.transpose) || cif_colour_needs_light(from, to))
    return false;
  /* A transpose may resample chroma, which must not have been clamped by then. */
  if (!scales && from->family == CIF_FAMILY_YUV && to->family == CIF_FAMILY_YUV &&
      !cif_colour_is_alike(from, to))
    return false;
  bool has_chroma_with_luma =
      from->family != CIF_FAMILY_GREY &&
      !cif_plane_is_chroma(from, &from->planes[cif_format_find(from, 1).plane]);
  if (scales && has_chroma_with_luma && to->sub_x > 1)
    return true;
  CifGrid early = early_chroma(draft);
  bool resamples = from->family == CIF_FAMILY_YUV && to->family != CIF_FAMILY_GREY &&
                   (early.x.sub != draft->chroma.x.sub || early.y.sub != draft->chroma.y.sub);
  bool enlarges = (gint64)geometry->scaled.width * geometry->scaled.height >
                  (gint64)draft->width * draft->height;
  /* Not if the steps after it would have far more bytes to work on. */
  return !resamples && (enlarges || draft->is_packed) &&
         cif_format_bytes_per_pixel(to) <= 2 * cif_format_bytes_per_pixel(from);
}

static void convert_in_scratch(CifDraft *draft, CifFormat plain, CifGrid chroma) {
  CifConvertRequest request = start_conversion(draft);
  request.to =
      cif_convert_side_in_scratch(draft->plan, &plain, draft->width, draft->height, chroma);
  cif_plan_add_conversion(draft->plan, &request);
  continue_from(draft, &request.to, request.stage + 1);
  draft->is_packed = draft->awaits_levels = draft->awaits_adjustment = false;
}

void cif_draft_adjust(CifDraft *draft) {
  if (draft->awaits_adjustment)
    convert_in_scratch(draft, draft->format, draft->chroma);
}

void cif_draft_convert(CifDraft *draft) {
  draft->may_convert_early = false;
  convert_in_scratch(draft, cif_format_plain(&draft->geometry->output_format), early_chroma(draft));
}

void cif_draft_convert_early(CifDraft *draft) {
  if (draft->may_convert_early && is_better_early(draft))
    cif_draft_convert(draft);
  draft->may_convert_early = false;
}

/* Only a conversion can hold samples to a sensor's white. 0 if there is no need. */
static int ceiling_of(const CifDraft *draft) {
  int white = cif_format_white(&draft->format, fill_white_level(draft));
  return draft->may_overshoot && white < cif_format_white(&draft->format, 0) ? white : 0;
}

static void convert_to_output(CifDraft *draft) {
  const CifGeometry *geometry = draft->geometry;
  CifConvertRequest request = start_conversion(draft);
  request.ceiling = ceiling_of(draft);
  request.to = output_side(geometry);
  request.to.chroma = cif_draft_output_chroma(draft, draft->width, draft->height);
  request.x = cif_geometry_placed(geometry).x;
  request.y = cif_geometry_placed(geometry).y;
  request.frame_width = geometry->output.width;
  request.frame_height = geometry->output.height;
  cif_plan_add_conversion(draft->plan, &request);
}

static void write_chains(CifDraft *draft, const CifSurface *targets) {
  CifRect placed = cif_geometry_placed(draft->geometry);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    CifGrid grid = cif_draft_grid(draft, chain);
    cif_chain_write(chain, targets[chain - draft->chains], cif_grid_sample(grid.x, placed.x),
                    cif_grid_sample(grid.y, placed.y));
  }
}

/* The last passes place the picture themselves, so that they can be joined to a shortcut. */
static void write_and_pack(CifDraft *draft) {
  CifShape size = draft->geometry->output;
  CifConvertSide to = output_side(draft->geometry);
  CifConvertSide from =
      cif_convert_side_in_scratch(draft->plan, &draft->format, size.width, size.height, to.chroma);
  write_chains(draft, from.planes);
  cif_plan_add_repacking(draft->plan, next_stage(draft), &from, &to, size.width, size.height);
  if (!cif_format_converts(&draft->geometry->input_format, to.format))
    cif_plan_find_shortcut(draft->plan, input_side(draft->geometry).planes[0], to.planes[0]);
}

/* Packed 4:2:2 that no step has unpacked is a plane of pairs, if they stay together. */
static bool move_pairs(CifDraft *draft) {
  const CifGeometry *geometry = draft->geometry;
  CifSurface source = input_side(geometry).planes[0];
  CifRect placed = cif_geometry_placed(geometry);
  const CifChain *luma = &draft->chains[0], *chroma = &draft->chains[1];
  if (!source.layout.paired || source.layout.packing != CIF_PACKING_BYTES ||
      luma->orientation.transpose ||
      (luma->picture.x | luma->picture.width | placed.x | geometry->output.width) % 2 != 0)
    return false;
  CifChain pairs;
  start_chain(draft, &pairs, &geometry->input_format, 0, source, 0);
  pairs.picture = chroma->picture;
  pairs.negates = chroma->negates;
  pairs.orientation = chroma->orientation;
  cif_chain_write(&pairs, output_side(geometry).planes[0], placed.x / 2, placed.y);
  return true;
}

/* To a move that does not negate, a pixel of 10-10-10-2 is any four bytes. */
static bool move_words(CifDraft *draft) {
  const CifGeometry *geometry = draft->geometry;
  CifSurface source = input_side(geometry).planes[0], target = output_side(geometry).planes[0];
  if (source.layout.packing != CIF_PACKING_10_10_10_2 || draft->chains[0].negates)
    return false;
  source.layout = target.layout = (CifLayout){.channels = 4, .bytes = 1, .depth = 8};
  CifChain words;
  start_chain(draft, &words, &geometry->input_format, 0, source, 0);
  guint32 fill = 0;
  for (int channel = 0; channel < CIF_MAX_CHANNELS; channel++)
    fill |= (guint32)words.fill[channel] << 10 * channel;
  for (int byte = 0; byte < CIF_MAX_CHANNELS; byte++)
    words.fill[byte] = (int)(fill >> 8 * byte & 0xff);
  words.picture = draft->chains[0].picture;
  words.orientation = draft->chains[0].orientation;
  CifRect placed = cif_geometry_placed(geometry);
  cif_chain_write(&words, target, placed.x, placed.y);
  return true;
}

static bool move_packed(CifDraft *draft) {
  return draft->is_packed && !draft->awaits_adjustment &&
         !cif_format_converts(&draft->geometry->input_format, &draft->geometry->output_format) &&
         (move_pairs(draft) || move_words(draft));
}

static bool has_output_samples(const CifDraft *draft) {
  CifFormat plain = cif_format_plain(&draft->geometry->output_format);
  CifGrid wanted = cif_draft_output_chroma(draft, draft->width, draft->height);
  return !draft->awaits_levels && !draft->awaits_adjustment &&
         cif_format_stores_alike(&draft->format, &plain) &&
         cif_colour_is_alike(&draft->format, &plain) &&
         (plain.family != CIF_FAMILY_YUV || (cif_grid_axes_equal(draft->chroma.x, wanted.x) &&
                                             cif_grid_axes_equal(draft->chroma.y, wanted.y)));
}

void cif_draft_finish(CifDraft *draft) {
  if (draft->chains[0].surface.store == CIF_STORE_OUTPUT || move_packed(draft))
    return;
  unpack_to_transpose(draft);
  /* A ceiling acts on what a conversion reads, so an adjustment must be made by then. */
  if (ceiling_of(draft))
    cif_draft_adjust(draft);
  bool is_ready = !draft->is_packed && has_output_samples(draft) && !ceiling_of(draft);
  if (is_ready && cif_format_is_plain(&draft->geometry->output_format))
    write_chains(draft, output_side(draft->geometry).planes);
  else if (is_ready && draft->chains[0].has_held_pass)
    write_and_pack(draft);
  else
    convert_to_output(draft);
}
