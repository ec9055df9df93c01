/* A conversion, one sample at a time, straight from the definitions in core/math. */
#include "core/math/demosaic.h"
#include "core/math/light.h"
#include "tests/backends/oracle.h"

typedef struct {
  const CifPass *pass;
  CifRows sources[CIF_MAX_PLANES];
} Converter;

static int mosaic_sample(const Converter *self, int x, int y) {
  CifSurface source = self->pass->source;
  return cif_sample_load(source.layout, self->sources->data +
                                            cif_mirrored(y, source.height) * self->sources->stride +
                                            cif_mirrored(x, source.width) * source.layout.bytes);
}

static int demosaiced(const Converter *self, int component, int x, int y) {
#define AT(dx, dy) mosaic_sample(self, x + (dx), y + (dy))
  CifNeighbours n = {.centre = AT(0, 0),
                     .near_across = AT(-1, 0) + AT(1, 0),
                     .near_down = AT(0, -1) + AT(0, 1),
                     .corners = AT(-1, -1) + AT(1, -1) + AT(-1, 1) + AT(1, 1),
                     .far_across = AT(-2, 0) + AT(2, 0),
                     .far_down = AT(0, -2) + AT(0, 2)};
  int off_x = (x ^ self->pass->conversion->red_x) & 1;
  int off_y = (y ^ self->pass->conversion->red_y) & 1;
  int own = off_x + off_y, sum = 16 * n.centre;
  if (component != own && own == 1)
    sum = component / 2 == off_y ? cif_demosaic_beside(n) : cif_demosaic_above(n);
  else if (component != own)
    sum = component == 1 ? cif_demosaic_green(n) : cif_demosaic_opposite(n);
  CifLayout layout = self->pass->source.layout;
  return cif_demosaic_result(sum, cif_sample_max(layout)) << (CIF_VALUE_BITS - layout.depth);
}

/* At a place in the flipped picture. */
static int component_value(const Converter *self, int component, int x, int y) {
  const CifPass *pass = self->pass;
  CifComponentSource from = pass->conversion->components[component];
  CifRect picture = pass->pictures[from.source];
  CifRows rows = self->sources[from.source];
  x = picture.x + (pass->orientation.flip_x ? picture.width - 1 - x : x);
  y = picture.y + (pass->orientation.flip_y ? picture.height - 1 - y : y);
  return cif_levels_apply(from.levels,
                          pass->conversion->is_mosaic
                              ? demosaiced(self, component, x, y)
                              : cif_value_load(pass->sources[from.source].layout,
                                               rows.data + y * rows.stride, x, from.channel));
}

static int resampled(const Converter *self, CifMixInput input, int x, int y) {
  CifRect picture =
      self->pass->pictures[self->pass->conversion->components[input.component].source];
  CifTriangle across = cif_triangle(input.x, x), down = cif_triangle(input.y, y);
  unsigned sum = 0, weights = 0;
  for (int j = 0; j < down.count; j++)
    for (int i = 0; i < across.count; i++) {
      unsigned weight = cif_triangle_weight(across, i, picture.width) *
                        cif_triangle_weight(down, j, picture.height);
      weights += weight;
      if (weight)
        sum += weight * component_value(self, input.component,
                                        cif_triangle_sample(across, i, picture.width),
                                        cif_triangle_sample(down, j, picture.height));
    }
  g_assert_true(weights > 0);
  return cif_resampled(sum, weights);
}

static int channel_value(const Converter *self, CifChannelSource channel, int x, int y) {
  const CifConversion *conversion = self->pass->conversion;
  const CifMix *mix = &conversion->mixes[channel.mix];
  CifRect window = mix->window;
  x = MIN(x, mix->width - 1);
  if (x < window.x || x >= window.x + window.width || y < window.y || y >= window.y + window.height)
    return channel.fill;
  int v[3] = {0};
  for (int i = 0; i < mix->n_inputs; i++)
    v[i] = resampled(self, mix->inputs[i], x, y);
  if (mix->through_light)
    cif_light_pass(conversion->light, &conversion->light->steps, v);
  return cif_clamp(cif_matrix_row(&mix->matrix, channel.result, v[0], v[1], v[2]), 0,
                   CIF_VALUE_MAX);
}

/* Sample `index` of a row. Those that share a word come in order. */
static void store(CifLayout layout, uint8_t *row, int index, int sample) {
  if (layout.packing == CIF_PACKING_BYTES) {
    cif_sample_store(layout, row + index * layout.bytes, sample);
    return;
  }
  int per_word = layout.packing == CIF_PACKING_THREES ? 3 : 4;
  uint32_t word = 0;
  if (index % per_word)
    memcpy(&word, row + index / per_word * 4, sizeof word);
  word |= (uint32_t)sample << index % per_word * 10;
  memcpy(row + index / per_word * 4, &word, sizeof word);
}

static void write_target(const Converter *self, int target, CifRows rows, int column_step) {
  CifSurface surface = self->pass->targets[target];
  CifLayout layout = surface.layout;
  bool is_grouped = layout.packing == CIF_PACKING_THREES;
  for (int y = 0; y < surface.height; y++) {
    uint8_t *row = rows.data + y * rows.stride;
    if (is_grouped)
      memset(row, 0, cif_row_bytes(layout, surface.width));
    for (int x = 0; x < surface.width; x += is_grouped ? 1 : column_step)
      for (int channel = 0; channel < layout.channels; channel++) {
        int value =
            channel_value(self, self->pass->conversion->channels[target][channel],
                          cif_channel_is_paired(layout, channel) ? 2 * x + channel / 2 : x, y);
        store(layout, row, x * layout.channels + channel, cif_value_sample(layout, channel, value));
      }
  }
}

void oracle_convert(const CifPass *pass, const CifJob *job, uint8_t *scratch, int column_step) {
  Converter self = {.pass = pass};
  for (int i = 0; i < pass->n_sources; i++)
    self.sources[i] = cif_surface_rows(pass->sources[i], &job->input, &job->output, scratch);
  for (int i = 0; i < pass->n_targets; i++)
    write_target(&self, i, cif_surface_rows(pass->targets[i], &job->input, &job->output, scratch),
                 column_step);
}
