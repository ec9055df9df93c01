/* A filter's or a warp's samples one at a time, for the kernels that take any layout. */
#pragma once

#include "core/math/alpha.h"
#include "core/math/interpolation.h"
#include "core/plan/pass.h"

/* Negated, and the fill beyond the picture. */
CIF_INLINE int cif_picture_value(const CifPass *pass, CifPictures pictures, int x, int y,
                                 int channel) {
  CifLayout layout = pass->target.layout;
  if ((unsigned)x >= (unsigned)pass->picture.width || (unsigned)y >= (unsigned)pass->picture.height)
    return pass->fill[channel];
  const uint8_t *sample =
      channel < layout.channels
          ? cif_rows_from(pictures.colour, layout, x, y).data + channel * layout.bytes
          : cif_rows_from(pictures.alpha, layout, x, y).data;
  return cif_negate(layout, pass->pivot[channel], cif_sample_load(layout, sample));
}

CIF_INLINE int64_t cif_picture_product(const CifPass *pass, CifPictures pictures, int x, int y,
                                       int channel) {
  return (int64_t)cif_picture_value(pass, pictures, x, y, pass->alpha_channel) *
         (channel == pass->alpha_channel ? cif_sample_max(pass->target.layout)
                                         : cif_picture_value(pass, pictures, x, y, channel));
}

/* Where a warp reads for a pixel of its window. */
typedef struct {
  int x, y; /* of the first tap */
  int fraction_x, fraction_y;
} CifWarpSite;

CIF_INLINE CifWarpSite cif_warp_site(const CifPass *pass, int column, int row) {
  int64_t x = cif_warp_column_part(pass->warp.x, column) + cif_warp_row_part(pass->warp.x, row);
  int64_t y = cif_warp_column_part(pass->warp.y, column) + cif_warp_row_part(pass->warp.y, row);
  const CifMesh *mesh = &pass->warp.mesh;
  if (mesh->nodes) {
    CifMeshCell cell =
        cif_mesh_cell(mesh, cif_mesh_cell_of(mesh, column), cif_mesh_cell_of(mesh, row));
    CifMeshLine line = cif_mesh_line(mesh, &cell, row);
    x = cif_parabola_at(line.x, cif_mesh_offset_of(mesh, column));
    y = cif_parabola_at(line.y, cif_mesh_offset_of(mesh, column));
  }
  CifWarpSite site = {mesh->centre_x + cif_warp_first_tap(x, cif_warp_taps(pass)),
                      mesh->centre_y + cif_warp_first_tap(y, cif_warp_taps(pass)),
                      (int)(x & (CIF_POSITION_ONE - 1)), (int)(y & (CIF_POSITION_ONE - 1))};
  return site;
}

/* A warp's sum of one channel's products. */
CIF_INLINE int cif_warp_product_sum(const CifPass *pass, CifPictures pictures, CifWarpSite site,
                                    int channel) {
  CifLayout layout = pass->target.layout;
  int64_t sum = 0;
  if (pass->warp.interpolation == CIF_INTERPOLATION_LINEAR) {
    CifLinearWeights at = cif_linear_weights(site.fraction_x, site.fraction_y);
    int weights[] = {at.top_left, at.top_right, at.bottom_left, at.bottom_right};
    for (int i = 0; i < 4; i++)
      sum +=
          weights[i] * cif_picture_product(pass, pictures, site.x + i % 2, site.y + i / 2, channel);
    return cif_product_linear_sum(layout, CIF_LINEAR_BITS, sum);
  }
  int bits = cif_cubic_bits(layout);
  CifCubicWeights across = cif_cubic_weights(site.fraction_x, bits);
  CifCubicWeights down = cif_cubic_weights(site.fraction_y, bits);
  for (int j = 0; j < 4; j++) {
    int64_t row = 0;
    for (int i = 0; i < 4; i++)
      row += across.at[i] * cif_picture_product(pass, pictures, site.x + i, site.y + j, channel);
    sum += (int64_t)down.at[j] * cif_product_between(layout, bits, row);
  }
  return cif_product_sum(bits, sum);
}

/* Turns a plain pixel into the weighted one, given a sum for each channel and for alpha. */
CIF_INLINE void cif_weigh_pixel(const CifPass *pass, const int *sums, uint8_t *pixel) {
  CifLayout layout = pass->target.layout;
  CifCoverage coverage = cif_coverage(layout, sums[pass->alpha_channel]);
  for (int channel = 0; channel < layout.channels; channel++, pixel += layout.bytes)
    if (channel != pass->alpha_channel)
      cif_sample_store(
          layout, pixel,
          cif_weighted_colour(coverage, sums[channel], cif_sample_load(layout, pixel)) & 0xffff);
}

CIF_INLINE void cif_weigh_warped_pixel(const CifPass *pass, CifPictures pictures, CifWarpSite site,
                                       uint8_t *pixel) {
  int taps = cif_warp_taps(pass), sums[CIF_MAX_CHANNELS] = {0};
  int first = cif_picture_value(pass, pictures, site.x, site.y, pass->alpha_channel);
  bool is_even = true;
  for (int i = 1; i < taps * taps && is_even; i++)
    is_even = first == cif_picture_value(pass, pictures, site.x + i % taps, site.y + i / taps,
                                         pass->alpha_channel);
  if (is_even)
    return;
  for (int channel = 0; channel < cif_weighed_channels(pass); channel++)
    sums[channel] = cif_warp_product_sum(pass, pictures, site, channel);
  cif_weigh_pixel(pass, sums, pixel);
}
