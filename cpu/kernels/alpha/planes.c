/* Weights a plane of colour by a plane of alpha, at any depth. */
#include "core/plan/samples.h"
#include "cpu/kernels/alpha/alpha.h"

/* Of a filter, a strip at a time. */
enum { STRIP = 64 };

/* A pixel's colour, and its alpha. */
enum { CHANNELS = 2 };

static CifPictures pictures_of(const CifSweep *sweep) {
  return (CifPictures){sweep->source, sweep->alpha};
}

void ISA(weigh_warped_plane)(const CifSweep *sweep, CifRect tile) {
  const CifPass *pass = sweep->pass;
  for (int y = tile.y; y < tile.y + tile.height; y++)
    for (int x = tile.x; x < tile.x + tile.width; x++)
      cif_weigh_warped_pixel(pass, pictures_of(sweep), cif_warp_site(pass, x, y),
                             cif_rows_from(sweep->target, pass->target.layout, x, y).data);
}

/* A source row, filtered across. A ring holds as many as there are taps down. */
typedef int32_t Line[STRIP][CHANNELS];

size_t ISA(weigh_filtered_plane_bytes)(const CifPass *pass) {
  return cif_whole_lines(sizeof(Line) * pass->separable.down->count +
                         sizeof(uint32_t[CHANNELS]) * pass->picture.width);
}

static const int32_t *weights_of(const CifTaps *taps, int entry) {
  return taps->weights + (ptrdiff_t)taps->row[entry] * taps->count;
}

static int entry_of(const CifPass *pass, int x) {
  return pass->orientation.flip_x ? pass->window.width - 1 - x : x;
}

static void filter_across(const CifSweep *sweep, CifRect strip, int y,
                          uint32_t (*products)[CHANNELS], Line line) {
  const CifPass *pass = sweep->pass;
  const CifTaps *taps = pass->separable.across;
  int one = taps->first[entry_of(pass, strip.x)];
  int other = taps->first[entry_of(pass, strip.x + strip.width - 1)];
  for (int x = cif_min(one, other); x < cif_max(one, other) + taps->count; x++)
    for (int channel = 0; channel < CHANNELS; channel++)
      products[x][channel] = cif_picture_product(pass, pictures_of(sweep), x, y, channel);
  for (int x = 0; x < strip.width; x++) {
    int entry = entry_of(pass, strip.x + x);
    const int32_t *weights = weights_of(taps, entry);
    int64_t sums[CHANNELS] = {0};
    for (int k = 0; k < taps->count; k++)
      for (int channel = 0; channel < CHANNELS; channel++)
        sums[channel] += (int64_t)weights[k] * products[taps->first[entry] + k][channel];
    for (int channel = 0; channel < CHANNELS; channel++)
      line[x][channel] = cif_product_between(pass->target.layout, taps->bits, sums[channel]);
  }
}

static void filter_down(const CifSweep *sweep, CifRect strip, int y, const Line *ring) {
  const CifPass *pass = sweep->pass;
  const CifTaps *taps = pass->separable.down;
  const int32_t *weights = weights_of(taps, y);
  int64_t sums[STRIP][CHANNELS] = {0};
  for (int k = 0; k < taps->count; k++) {
    const Line *line = &ring[(taps->first[y] + k) % taps->count];
    for (int x = 0; x < strip.width; x++)
      for (int channel = 0; channel < CHANNELS; channel++)
        sums[x][channel] += (int64_t)weights[k] * (*line)[x][channel];
  }
  for (int x = 0; x < strip.width; x++)
    cif_weigh_pixel(pass,
                    (int[CIF_MAX_CHANNELS]){cif_product_sum(taps->bits, sums[x][0]),
                                            cif_product_sum(taps->bits, sums[x][1])},
                    cif_rows_from(sweep->target, pass->target.layout, strip.x + x, y).data);
}

void ISA(weigh_filtered_plane)(const CifSweep *sweep, CifRect tile, void *work) {
  const CifTaps *down = sweep->pass->separable.down;
  Line *ring = work;
  for (int x = 0; x < tile.width; x += STRIP) {
    CifRect strip = {.x = tile.x + x, .width = cif_min(STRIP, tile.width - x)};
    for (int y = tile.y, row = 0; y < tile.y + tile.height; y++) {
      for (row = cif_max(row, down->first[y]); row < down->first[y] + down->count; row++)
        filter_across(sweep, strip, row, (void *)(ring + down->count), ring[row % down->count]);
      filter_down(sweep, strip, y, ring);
    }
  }
}
