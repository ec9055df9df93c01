#include "core/plan/convert.h"

#include "core/plan/mixes.h"

static bool is_chroma(const CifFormat *format, int component) {
  return format->family == CIF_FAMILY_YUV && (component == 1 || component == 2);
}

static CifGrid grid_of(const CifConvertRequest *request, const CifConvertSide *side,
                       int component) {
  return is_chroma(side->format, component) ? side->chroma
                                            : cif_grid_of_pixels(request->width, request->height);
}

/* Of a plane's first `rows`, those in a field. */
static int rows_in(CifField field, int rows) {
  return field == CIF_FIELD_BOTH ? rows : (rows + (field == CIF_FIELD_TOP)) / 2;
}

static CifSurface field_of(CifSurface surface, CifField field) {
  surface.field = field;
  surface.height = rows_in(field, surface.height);
  return surface;
}

/* A plane whose pixels hold one sample of the channel each. */
static CifSurface view_for(CifSurface plane, int channel) {
  if (cif_channel_is_paired(plane.layout, channel)) {
    plane.layout.channels /= 2;
    plane.width *= 2;
  }
  plane.layout.paired = 0;
  return plane;
}

static bool is_same_view(CifSurface a, CifSurface b) {
  return a.store == b.store && a.plane == b.plane && a.layout.channels == b.layout.channels;
}

static void add_source(CifPass *pass, CifComponentSource *source, const CifConvertRequest *request,
                       int component, CifField field) {
  const CifFormat *format = request->from.format;
  CifPlace place = cif_format_find(format, format->is_mosaic ? 0 : component);
  CifSurface view = field_of(view_for(request->from.planes[place.plane], place.channel), field);
  int i = 0;
  while (i < pass->n_sources && !is_same_view(pass->sources[i], view))
    i++;
  pass->n_sources = MAX(pass->n_sources, i + 1);
  pass->sources[i] = view;
  pass->pictures[i] = request->pictures[component];
  pass->pictures[i].height = rows_in(field, pass->pictures[i].height);
  source->source = i;
  source->channel = place.channel;
}

/* `first` is the target's sample at which `to` starts. A field has every other sample of both. */
static CifSiting siting_of(CifGridAxis from, CifGridAxis to, int first, CifField field) {
  int half_pixels = to.site - 2 * to.sub * first - from.site;
  if (field == CIF_FIELD_BOTTOM)
    half_pixels += 2 * (to.sub - from.sub);
  int spacing = (field == CIF_FIELD_BOTH ? 2 : 4) * from.sub;
  return (CifSiting){half_pixels * CIF_SITE_ONE / spacing, CIF_SITE_ONE * to.sub / from.sub};
}

/* `component` is the output's that the mix makes first. */
static void place_mix(CifMix *mix, const CifConvertRequest *request, int component,
                      CifField field) {
  CifGrid to = grid_of(request, &request->to, component);
  CifPlace place = cif_format_find(request->to.format, component);
  CifSurface plane = request->to.planes[place.plane];
  int x = cif_grid_sample(to.x, request->x), y = cif_grid_sample(to.y, request->y);
  mix->sub_x = to.x.sub;
  mix->sub_y = to.y.sub;
  mix->width =
      cif_channel_is_paired(plane.layout, place.channel) ? request->frame_width : plane.width;
  mix->window = cif_rect_intersect((CifRect){x, y, to.x.count, rows_in(field, to.y.count)},
                                   (CifRect){0, 0, mix->width, rows_in(field, plane.height)});
  for (CifMixInput *input = mix->inputs; input < mix->inputs + mix->n_inputs; input++) {
    CifGrid from = grid_of(request, &request->from, input->component);
    input->x = siting_of(from.x, to.x, x, CIF_FIELD_BOTH);
    input->y = siting_of(from.y, to.y, y, field);
    mix->copies = mix->copies && cif_siting_copies(input->x) && cif_siting_copies(input->y);
  }
}

static void add_targets(CifPass *pass, CifConversion *conversion, const CifConvertRequest *request,
                        const CifResult *results, CifField field) {
  const CifFormat *format = request->to.format;
  pass->n_targets = format->n_planes;
  for (int i = 0; i < format->n_planes; i++) {
    const CifPlane *plane = &format->planes[i];
    CifSurface target = pass->targets[i] = field_of(request->to.planes[i], field);
    int fill[CIF_MAX_CHANNELS];
    cif_format_fill(format, plane, request->fill_color, request->white_level, fill);
    for (int channel = 0; channel < plane->layout.channels; channel++) {
      CifResult result = results[plane->component[channel]];
      const CifMix *mix = &conversion->mixes[result.mix];
      int shift = CIF_VALUE_BITS - cif_channel_depth(plane->layout, channel);
      conversion->channels[i][channel] =
          (CifChannelSource){result.mix, result.result, fill[channel] << shift};
      pass->window.width = MAX(pass->window.width, (mix->width - 1) * mix->sub_x + 1);
      pass->window.height = MAX(pass->window.height, (target.height - 1) * mix->sub_y + 1);
    }
  }
}

static void add_field(CifPlan *plan, const CifConvertRequest *request, CifField field) {
  const CifFormat *from = request->from.format, *to = request->to.format;
  CifConversion *conversion = cif_plan_keep(plan, g_new0(CifConversion, 1));
  CifPass pass = {.kind = CIF_PASS_CONVERT,
                  .stage = request->stage,
                  .orientation = request->flips,
                  .conversion = conversion};
  CifRecolouring recolouring = {from,
                                to,
                                request->to.chroma.x.sub * request->to.chroma.y.sub > 1,
                                request->black,
                                request->white,
                                request->swaps_black_and_white,
                                request->adjustment,
                                request->grey_white,
                                request->pivots,
                                request->ceiling};
  CifResult results[CIF_MAX_COMPONENTS] = {0};
  cif_mixes_choose(conversion, &recolouring, results);
  cif_plan_keep(plan, (gpointer)conversion->light);
  conversion->is_mosaic = from->is_mosaic;
  conversion->red_x = from->red_x;
  conversion->red_y = from->red_y;

  for (int component = 0; component < CIF_MAX_COMPONENTS; component++) {
    conversion->components[component].source = CIF_UNUSED;
    if (cif_format_find(to, component).plane >= 0 && results[component].result == 0)
      place_mix(&conversion->mixes[results[component].mix], request, component, field);
  }
  for (const CifMix *mix = conversion->mixes; mix < conversion->mixes + conversion->n_mixes; mix++)
    for (const CifMixInput *input = mix->inputs; input < mix->inputs + mix->n_inputs; input++)
      add_source(&pass, &conversion->components[input->component], request, input->component,
                 field);
  add_targets(&pass, conversion, request, results, field);
  g_array_append_val(plan->passes, pass);
}

/* Fields matter only where rows are mixed, and each needs a row of chroma of its own. */
static bool goes_by_fields(const CifConvertRequest *request) {
  return request->is_interlaced && request->height > 2 && !request->from.format->is_mosaic &&
         (request->from.chroma.y.sub > 1 || request->to.chroma.y.sub > 1);
}

void cif_plan_add_conversion(CifPlan *plan, const CifConvertRequest *request) {
  if (goes_by_fields(request)) {
    add_field(plan, request, CIF_FIELD_TOP);
    add_field(plan, request, CIF_FIELD_BOTTOM);
  } else {
    add_field(plan, request, CIF_FIELD_BOTH);
  }
}

void cif_plan_add_repacking(CifPlan *plan, int stage, const CifConvertSide *from,
                            const CifConvertSide *to, int width, int height) {
  CifConvertRequest request = {.stage = stage,
                               .from = *from,
                               .to = *to,
                               .width = width,
                               .height = height,
                               .frame_width = width,
                               .frame_height = height};
  for (int component = 0; component < CIF_MAX_COMPONENTS; component++) {
    CifGrid grid = grid_of(&request, from, component);
    request.pictures[component] = (CifRect){0, 0, grid.x.count, grid.y.count};
  }
  cif_plan_add_conversion(plan, &request);
}

CifConvertSide cif_convert_side_of_frame(CifStore store, const CifFormat *format, int width,
                                         int height) {
  CifConvertSide side = {.format = format, .chroma = cif_grid_of_chroma(format, width, height)};
  for (int i = 0; i < format->n_planes; i++)
    side.planes[i] = cif_frame_surface(store, format, i, width, height);
  return side;
}

CifConvertSide cif_convert_side_in_scratch(CifPlan *plan, const CifFormat *format, int width,
                                           int height, CifGrid chroma) {
  CifConvertSide side = {.format = format, .chroma = chroma};
  for (int i = 0; i < format->n_planes; i++) {
    const CifPlane *plane = &format->planes[i];
    CifGrid grid = cif_plane_is_chroma(format, plane) ? chroma : cif_grid_of_pixels(width, height);
    side.planes[i] = cif_plan_add_scratch(plan, plane->layout, grid.x.count, grid.y.count);
  }
  return side;
}
