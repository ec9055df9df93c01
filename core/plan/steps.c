#include "core/plan/steps.h"

#include "core/plan/mesh.h"
#include "core/plan/weights.h"

#include <math.h>

/* Chroma keeps every sample that a visible pixel touches. Its rows alternate between fields. */
static CifRect samples_of(CifRect pixels, CifGrid grid, bool is_interlaced) {
  int rows = is_interlaced && grid.y.sub > 1 ? 2 : 1;
  int x = pixels.x / grid.x.sub, y = GST_ROUND_DOWN_N(pixels.y / grid.y.sub, rows);
  int right = cif_divide_up(pixels.x + pixels.width, grid.x.sub);
  int bottom = GST_ROUND_UP_N(cif_divide_up(pixels.y + pixels.height, grid.y.sub), rows);
  return (CifRect){x, y, right - x, MIN(bottom, grid.y.count) - y};
}

void cif_step_hide(CifDraft *draft) {
  CifRect visible = draft->geometry->visible;
  if (visible.width == draft->width && visible.height == draft->height)
    return;
  cif_draft_unpack(draft);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    CifSurface whole = chain->surface;
    chain->picture = samples_of(visible, cif_draft_grid(draft, chain), draft->is_interlaced);
    cif_chain_write(chain,
                    cif_plan_add_scratch(draft->plan, whole.layout, whole.width, whole.height),
                    chain->picture.x, chain->picture.y);
  }
}

static bool has_translucent_fill(const CifDraft *draft) {
  return draft->geometry->output_format.has_alpha && draft->settings->fill_color >> 24 != 0xff;
}

void cif_step_rectify(CifDraft *draft) {
  CifShape size = draft->geometry->rectified;
  if (has_translucent_fill(draft) && !draft->format.has_alpha)
    cif_draft_convert(draft);
  cif_draft_unpack(draft);
  draft->may_be_translucent |= has_translucent_fill(draft);
  CifWeights weights = cif_weights_before(draft, false);
  CifGrid chroma = {cif_grid_axis(draft->chroma.x.sub, draft->format.cosited_x, size.width),
                    cif_grid_axis(draft->chroma.y.sub, draft->format.cosited_y, size.height)};
  CifMesh meshes[2] = {0}; /* for the pixels, and for subsampled chroma */
  CIF_FOR_EACH_CHAIN (chain, draft) {
    bool is_subsampled = cif_draft_is_chroma(draft, chain) && chroma.x.sub * chroma.y.sub > 1;
    CifGrid to = is_subsampled ? chroma : cif_grid_of_pixels(size.width, size.height);
    CifMesh *mesh = &meshes[is_subsampled];
    if (!mesh->nodes)
      *mesh = cif_mesh_new(draft->plan, &draft->geometry->optics, cif_draft_grid(draft, chain), to);
    cif_chain_mesh(chain, draft->settings->interpolation, *mesh, to.x.count, to.y.count);
    cif_draft_fill(draft, &draft->format.planes[chain - draft->chains], draft->settings->fill_color,
                   chain->held.fill);
    cif_weights_apply(&weights, draft, chain);
  }
  draft->width = size.width;
  draft->height = size.height;
  draft->chroma = chroma;
  draft->may_overshoot |= draft->settings->interpolation >= CIF_INTERPOLATION_CUBIC;
}

/* Unless it moves whole, chroma keeps every sample that the picture touches. */
static CifGridAxis cropped(const CifDraft *draft, CifGridAxis axis, int start, int length) {
  start = draft->moves_whole_chroma ? 0 : start % axis.sub;
  axis.count = cif_divide_up(start + length, axis.sub);
  return cif_grid_shifted(axis, start);
}

void cif_step_crop(CifDraft *draft) {
  CifRect crop = draft->geometry->crop;
  draft->width = crop.width;
  draft->height = crop.height;
  draft->chroma = (CifGrid){cropped(draft, draft->chroma.x, crop.x, crop.width),
                            cropped(draft, draft->chroma.y, crop.y, crop.height)};
  CIF_FOR_EACH_CHAIN (chain, draft) {
    CifGrid grid = cif_draft_grid(draft, chain);
    chain->picture =
        (CifRect){crop.x / grid.x.sub, crop.y / grid.y.sub, grid.x.count, grid.y.count};
  }
}

void cif_step_negate(CifDraft *draft) {
  draft->levels_negate = draft->awaits_levels;
  CIF_FOR_EACH_CHAIN (chain, draft) {
    chain->negates = !draft->awaits_levels;
  }
}

void cif_step_adjust(CifDraft *draft) {
  draft->awaits_adjustment = draft->may_overshoot = true;
  /* Gamma takes the place that light has in a conversion. */
  if (draft->settings->adjustment.gamma != 1 &&
      cif_colour_needs_light(&draft->format, &draft->geometry->output_format))
    cif_draft_adjust(draft);
}

void cif_step_blur(CifDraft *draft) {
  double sigma = draft->settings->sigma;
  cif_draft_adjust(draft);
  cif_draft_unpack(draft);
  CifWeights weights = cif_weights_before(draft, true);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    CifGrid grid = cif_draft_grid(draft, chain);
    cif_chain_separable(chain, cif_axis_blur(grid.x.count, sigma / grid.x.sub),
                        cif_axis_blur(grid.y.count, sigma / grid.y.sub));
    cif_weights_apply(&weights, draft, chain);
  }
}

/* A bit for each of a plane's channels: luma in YUV, and never alpha. */
static int sharpened_channels(const CifFormat *format, const CifPlane *plane) {
  int channels = 0, last_component = format->family == CIF_FAMILY_RGB ? 2 : 0;
  for (int i = 0; i < plane->layout.channels; i++)
    channels |= (plane->component[i] <= last_component) << i;
  return channels;
}

void cif_step_sharpen(CifDraft *draft) {
  double sigma = draft->settings->sharpen_sigma;
  cif_draft_adjust(draft);
  cif_draft_unpack(draft);
  CifWeights weights = cif_weights_before(draft, true);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    int channels = sharpened_channels(&draft->format, &draft->format.planes[chain - draft->chains]);
    if (!channels)
      continue;
    cif_chain_separable(chain, cif_axis_blur(draft->width, sigma),
                        cif_axis_blur(draft->height, sigma));
    chain->held.separable.sharpening =
        (int)lround(ldexp(draft->settings->sharpen_amount, CIF_SHARPEN_BITS));
    chain->held.separable.sharpened_channels = channels;
    cif_weights_apply(&weights, draft, chain);
  }
  draft->may_overshoot = true;
}

/* Takes this view of the planes that it changes to a picture of this size, with chroma on this
 * grid. */
static void resample(CifDraft *draft, CifInterpolation interpolation, CifSpan view_x,
                     CifSpan view_y, int width, int height, CifGrid chroma) {
  bool keeps_pixels = width == draft->width && height == draft->height &&
                      cif_span_is(view_x, width) && cif_span_is(view_y, height);
  cif_draft_adjust(draft);
  cif_draft_unpack(draft);
  CifWeights weights = cif_weights_before(draft, true);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    bool is_chroma = cif_draft_is_chroma(draft, chain);
    CifGrid from = cif_draft_grid(draft, chain);
    CifGrid to = is_chroma ? chroma : cif_grid_of_pixels(width, height);
    if (!is_chroma && keeps_pixels)
      continue;
    cif_chain_separable(chain, cif_axis_scale(interpolation, from.x, view_x, to.x, width),
                        cif_axis_scale(interpolation, from.y, view_y, to.y, height));
    cif_weights_apply(&weights, draft, chain);
  }
  draft->width = width;
  draft->height = height;
  draft->chroma = chroma;
}

/* After a transpose, 4:2:2 chroma is subsampled down the frame instead of across it. A scale or a
 * conversion that comes next takes it from there. */
static void stand_chroma_up(CifDraft *draft) {
  const CifGeometry *geometry = draft->geometry;
  int width = draft->width, height = draft->height;
  const CifFormat *input = &geometry->input_format, *output = &geometry->output_format;
  bool rotates = geometry->angle != 0;
  bool can_wait = !rotates && (cif_geometry_scales(geometry) || cif_format_converts(input, output));
  if (can_wait || !cif_format_sites_alike(input, output) ||
      draft->chroma.x.sub == draft->format.sub_x)
    return;
  resample(draft, CIF_INTERPOLATION_LINEAR, cif_span_of_pixels(width), cif_span_of_pixels(height),
           width, height,
           rotates ? cif_grid_of_chroma(&draft->format, width, height)
                   : cif_draft_output_chroma(draft, width, height));
}

void cif_step_orient(CifDraft *draft) {
  CifOrientation orientation = draft->geometry->orientation;
  cif_draft_convert_early(draft);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    chain->orientation = orientation;
  }
  int width = draft->width = draft->geometry->oriented.width;
  int height = draft->height = draft->geometry->oriented.height;
  CifGrid grid =
      orientation.transpose ? (CifGrid){draft->chroma.y, draft->chroma.x} : draft->chroma;
  draft->chroma = (CifGrid){orientation.flip_x ? cif_grid_flipped(grid.x, width) : grid.x,
                            orientation.flip_y ? cif_grid_flipped(grid.y, height) : grid.y};
  if (draft->moves_whole_chroma)
    draft->chroma = cif_grid_of_chroma(&draft->format, width, height);
  else
    stand_chroma_up(draft);
}

static CifAffine to_pixels(CifGrid grid) {
  return (CifAffine){.xx = grid.x.sub,
                     .x0 = (grid.x.site - grid.x.sub) / 2.0,
                     .yy = grid.y.sub,
                     .y0 = (grid.y.site - grid.y.sub) / 2.0};
}

void cif_step_rotate(CifDraft *draft) {
  CifShape size = draft->geometry->rotated;
  cif_draft_convert_early(draft);
  cif_draft_adjust(draft);
  draft->may_overshoot |= draft->settings->interpolation >= CIF_INTERPOLATION_CUBIC;
  cif_draft_unpack(draft);
  CifGrid chroma = {cif_grid_axis(draft->chroma.x.sub, draft->format.cosited_x, size.width),
                    cif_grid_axis(draft->chroma.y.sub, draft->format.cosited_y, size.height)};
  if (!cif_geometry_scales(draft->geometry))
    chroma = cif_draft_placed_grid(draft, chroma);
  draft->may_be_translucent |= has_translucent_fill(draft);
  CifWeights weights = cif_weights_before(draft, false);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    CifGrid to =
        cif_draft_is_chroma(draft, chain) ? chroma : cif_grid_of_pixels(size.width, size.height);
    CifAffine source =
        cif_affine_then(to_pixels(to), cif_geometry_rotation_source(draft->geometry));
    source = cif_affine_then(source, cif_affine_invert(to_pixels(cif_draft_grid(draft, chain))));
    cif_chain_warp(chain, draft->settings->interpolation, source, to.x.count, to.y.count);
    cif_weights_apply(&weights, draft, chain);
  }
  draft->width = size.width;
  draft->height = size.height;
  draft->chroma = chroma;
}

void cif_step_scale(CifDraft *draft) {
  CifRect size = draft->geometry->scaled;
  if (!cif_geometry_scales(draft->geometry))
    return;
  cif_draft_convert_early(draft);
  draft->may_overshoot |= draft->settings->interpolation >= CIF_INTERPOLATION_CUBIC;
  bool has_chroma_planes =
      draft->format.n_planes > 1 && cif_draft_is_chroma(draft, &draft->chains[1]);
  CifGrid chroma = has_chroma_planes ? cif_draft_output_chroma(draft, size.width, size.height)
                                     : cif_grid_of_pixels(size.width, size.height);
  /* Only a conversion can resample fields. */
  chroma.y = draft->is_interlaced ? draft->chroma.y : chroma.y;
  resample(draft, draft->settings->interpolation, draft->geometry->view_x, draft->geometry->view_y,
           size.width, size.height, chroma);
}
