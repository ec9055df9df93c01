/* Finds where alpha is even, and so needs no weighting. */
#include "cpu/kernels/alpha/alpha.h"
#include "cpu/kernels/pixels.h"

static int stored_channel(const CifPass *pass) {
  return pass->alpha_channel % pass->target.layout.channels;
}

int ISA(alpha_at)(const CifSweep *sweep, int x, int y) {
  CifLayout layout = sweep->pass->target.layout;
  return cif_sample_load(layout, cif_rows_from(sweep->alpha, layout, x, y).data +
                                     stored_channel(sweep->pass));
}

/* A vector of pixels with this alpha as it is stored, and no other bits. */
static Vec stored_alpha(const CifPass *pass, int value) {
  CifLayout layout = pass->target.layout;
  int32_t lane = 0;
  for (int at = stored_channel(pass); at < 4; at += cif_pixel_bytes(layout))
    cif_sample_store(layout, (uint8_t *)&lane + at, value);
  return vec_splat(lane);
}

bool ISA(alpha_is)(const CifSweep *sweep, CifRect part, int value) {
  CifLayout layout = sweep->pass->target.layout;
  CifRows rows = cif_rows_from(sweep->alpha, layout, part.x, part.y);
  Vec wanted = stored_alpha(sweep->pass, value), changes = {0};
  Vec mask = stored_alpha(sweep->pass, cif_sample_max(layout));
  int bytes = part.width * cif_pixel_bytes(layout);
  for (int y = 0; y < part.height; y++) {
    const uint8_t *row = cif_row(rows, y);
    if (bytes < VEC_BYTES) {
      changes |= vec_load(row, bytes) ^ vec_load((const uint8_t *)&wanted, bytes);
      continue;
    }
#pragma GCC unroll 4
    for (int x = 0; x + VEC_BYTES < bytes; x += VEC_BYTES)
      changes |= vec_load(row + x, VEC_BYTES) ^ wanted;
    changes |= vec_load(row + bytes - VEC_BYTES, VEC_BYTES) ^ wanted;
  }
  return !vec_any((VecI64)(changes & mask) != 0);
}
