/* Makes the rows of a target that is a shuffle of bytes. */
#include "cpu/kernels/convert/shuffle.h"

static void fill_bytes(const Shuffle *shuffle, uint8_t *to, int count) {
  enum { SIZE = sizeof shuffle->fill };
  for (; count >= SIZE; count -= SIZE, to += SIZE)
    memcpy(to, shuffle->fill, SIZE);
  if (count > 0)
    memcpy(to, shuffle->fill, count);
}

CIF_INLINE int edge_byte(const Slab *slab, Origin origin, int y) {
  if (origin.source == CONSTANT)
    return origin.offset;
  if (!slab->blend.takes[origin.source])
    return cif_levels_apply(origin.levels, *byte_at(slab, origin, y) << 8) >> 8;
  if (slab->blend.siting.step < CIF_SITE_ONE) {
    DoubledRows rows = doubled_rows(slab, y);
    return cif_resampled((CIF_SITE_ONE - rows.next_weight) * *byte_at(slab, origin, rows.nearest) +
                             rows.next_weight * *byte_at(slab, origin, rows.next),
                         CIF_SITE_ONE);
  }
  BlendTaps taps = blend_taps(slab, y);
  int sum = 0;
  for (int k = 0; k < MAX_TRIANGLE_TAPS; k++)
    sum += taps.weights[k] * *byte_at(slab, origin, taps.rows[k]);
  return cif_resampled(sum, taps.total);
}

static void write_edge(const Slab *slab, const Origin *origins, int y, uint8_t *to) {
  for (int i = 0; i < slab->size; i++)
    to[i] = (uint8_t)edge_byte(slab, origins[i], y);
}

static void write_sides(const Shuffle *shuffle, const Slab *slab, int width) {
  int size = slab->size, left = shuffle->columns.first - 1, right = shuffle->columns.end;
  for (int y = 0; y < slab->count && left >= 0; y++) {
    fill_bytes(shuffle, cif_row(slab->target, y), left * size);
    write_edge(slab, shuffle->edges[0], y, cif_row(slab->target, y) + left * size);
  }
  for (int y = 0; y < slab->count && right < width; y++) {
    write_edge(slab, shuffle->edges[1], y, cif_row(slab->target, y) + right * size);
    fill_bytes(shuffle, cif_row(slab->target, y) + (right + 1) * size, (width - right - 1) * size);
  }
}

static CifRows rows_from(CifRows rows, int y, int direction) {
  return (CifRows){cif_row(rows, y), direction * rows.stride};
}

void ISA(shuffle_rows)(const CifSweep *sweep, int target, const Shuffle *shuffle, Range rows) {
  if (shuffle->form == SHUFFLE_DOUBLED) {
    ISA(double_rows)(sweep, target, shuffle, rows);
    return;
  }
  const CifPass *pass = sweep->pass;
  int size = cif_pixel_bytes(pass->targets[target].layout), width = pass->targets[target].width;
  for (int y = rows.first; y < rows.end; y++)
    if (y < shuffle->rows.first || y >= shuffle->rows.end)
      fill_bytes(shuffle, cif_row(sweep->targets[target], y), width * size);
  rows = (Range){cif_max(rows.first, shuffle->rows.first), cif_min(rows.end, shuffle->rows.end)};
  if (rows.first >= rows.end)
    return;

  Slab slab = {.target = rows_from(sweep->targets[target], rows.first, 1),
               .blend = shuffle->blend,
               .first = rows.first,
               .count = range_length(rows),
               .size = size,
               .streams = sweep->streams};
  if (shuffle->other != CIF_UNUSED)
    slab.other = rows_from(sweep->targets[shuffle->other], rows.first, 1);
  int direction = pass->orientation.flip_y ? -1 : 1;
  int y = direction * (rows.first - shuffle->rows.first);
  for (int i = 0; i < pass->n_sources; i++)
    if (shuffle->first_rows[i] != CIF_UNUSED)
      slab.sources[i] = rows_from(
          sweep->sources[i], shuffle->first_rows[i] + (slab.blend.takes[i] ? 0 : y), direction);

  if (shuffle->form == SHUFFLE_PICKED)
    for (int i = 0; i < shuffle->n_runs; i++)
      ISA(pick_run)(&shuffle->runs[i], &slab);
  else
    ISA(move_strands)(shuffle, &slab);
  write_sides(shuffle, &slab, width);
}
