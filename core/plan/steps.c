#include "core/plan/steps.h"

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
  CIF_FOR_EACH_CHAIN (chain, draft) {
    chain->negates = !draft->awaits_levels;
  }
}

void cif_step_blur(CifDraft *draft) {
  double sigma = draft->settings->sigma;
  cif_draft_unpack(draft);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    CifGrid grid = cif_draft_grid(draft, chain);
    cif_chain_separable(chain, cif_axis_blur(grid.x.count, sigma / grid.x.sub),
                        cif_axis_blur(grid.y.count, sigma / grid.y.sub));
  }
}

/* Takes the planes that it changes to a picture of this size, with chroma on this grid. */
static void resample(CifDraft *draft, CifInterpolation interpolation, int width, int height,
                     CifGrid chroma) {
  cif_draft_unpack(draft);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    bool is_chroma = cif_draft_is_chroma(draft, chain);
    CifGrid from = cif_draft_grid(draft, chain);
    CifGrid to = is_chroma ? chroma : cif_grid_of_pixels(width, height);
    if (is_chroma || width != draft->width || height != draft->height)
      cif_chain_separable(chain, cif_axis_scale(interpolation, from.x, draft->width, to.x, width),
                          cif_axis_scale(interpolation, from.y, draft->height, to.y, height));
  }
  draft->width = width;
  draft->height = height;
  draft->chroma = chroma;
}

void cif_step_orient(CifDraft *draft) {
  CifOrientation orientation = draft->geometry->orientation;
  cif_draft_convert_early(draft);
  if (orientation.transpose)
    cif_draft_unpack(draft);
  CIF_FOR_EACH_CHAIN (chain, draft) {
    chain->orientation = orientation;
  }
  int width = draft->width = draft->geometry->oriented.width;
  int height = draft->height = draft->geometry->oriented.height;
  CifGrid grid =
      orientation.transpose ? (CifGrid){draft->chroma.y, draft->chroma.x} : draft->chroma;
  draft->chroma = (CifGrid){orientation.flip_x ? cif_grid_flipped(grid.x, width) : grid.x,
                            orientation.flip_y ? cif_grid_flipped(grid.y, height) : grid.y};
  if (!draft->moves_whole_chroma)
    return;
  /* After a transpose, 4:2:2 chroma is subsampled down the frame instead of across it. */
  CifGrid sited = cif_grid_of_chroma(&draft->format, width, height);
  if (grid.x.sub != sited.x.sub)
    resample(draft, CIF_INTERPOLATION_LINEAR, width, height, sited);
  draft->chroma = sited;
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
  cif_draft_unpack(draft);
  CifGrid chroma = {cif_grid_axis(draft->chroma.x.sub, draft->format.cosited_x, size.width),
                    cif_grid_axis(draft->chroma.y.sub, draft->format.cosited_y, size.height)};
  CIF_FOR_EACH_CHAIN (chain, draft) {
    CifGrid to =
        cif_draft_is_chroma(draft, chain) ? chroma : cif_grid_of_pixels(size.width, size.height);
    CifAffine source =
        cif_affine_then(to_pixels(to), cif_geometry_rotation_source(draft->geometry));
    source = cif_affine_then(source, cif_affine_invert(to_pixels(cif_draft_grid(draft, chain))));
    cif_chain_warp(chain, draft->settings->interpolation, source, to.x.count, to.y.count);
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
  bool has_chroma_planes =
      draft->format.n_planes > 1 && cif_draft_is_chroma(draft, &draft->chains[1]);
  CifGrid chroma = has_chroma_planes ? cif_draft_output_chroma(draft, size.width, size.height)
                                     : cif_grid_of_pixels(size.width, size.height);
  /* Only a conversion can resample fields. */
  chroma.y = draft->is_interlaced ? draft->chroma.y : chroma.y;
  resample(draft, draft->settings->interpolation, size.width, size.height, chroma);
}
