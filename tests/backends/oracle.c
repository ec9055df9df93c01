/* Every pass, one sample at a time, straight from the definitions in core/. */
#include "tests/backends/oracle.h"

#include "core/plan/boxes.h"
#include "core/plan/samples.h"
#include "core/tensor/items.h"

typedef struct {
  const CifPass *pass;
  CifRows source, alpha, target;
  int column_step;
} Sweep;

static uint8_t *pixel_at(CifRows rows, CifLayout layout, int x, int y) {
  return rows.data + y * rows.stride + x * cif_pixel_bytes(layout);
}

static int picture_sample(const Sweep *sweep, int64_t x, int64_t y, int channel) {
  const CifPass *pass = sweep->pass;
  CifLayout layout = pass->target.layout;
  if (x < 0 || x >= pass->picture.width || y < 0 || y >= pass->picture.height)
    return pass->fill[channel];
  const uint8_t *pixel =
      pixel_at(sweep->source, layout, pass->picture.x + (int)x, pass->picture.y + (int)y);
  return cif_negate(layout, pass->pivot[channel],
                    cif_sample_load(layout, pixel + channel * layout.bytes));
}

static uint8_t *window_sample(const Sweep *sweep, int x, int y, int channel) {
  const CifPass *pass = sweep->pass;
  return pixel_at(sweep->target, pass->target.layout, pass->window.x + x, pass->window.y + y) +
         channel * pass->target.layout.bytes;
}

static int flipped(bool flip, int index, int length) {
  return flip ? length - 1 - index : index;
}

static bool in_window(const CifPass *pass, int x, int y) {
  CifRect window = pass->window;
  return x >= window.x && x < window.x + window.width && y >= window.y &&
         y < window.y + window.height;
}

static void fill(const Sweep *sweep) {
  const CifPass *pass = sweep->pass;
  CifLayout layout = pass->target.layout;
  for (int y = 0; y < pass->target.height; y++)
    for (int x = 0; x < pass->target.width; x++)
      for (int channel = 0; channel < layout.channels && !in_window(pass, x, y); channel++)
        cif_sample_store(layout, pixel_at(sweep->target, layout, x, y) + channel * layout.bytes,
                         pass->fill[channel]);
}

static void move_sample(const Sweep *sweep, int x, int y, int channel) {
  const CifPass *pass = sweep->pass;
  CifLayout layout = pass->target.layout;
  CifOrientation orientation = pass->orientation;
  uint8_t *to = window_sample(sweep, x, y, channel);
  x = flipped(orientation.flip_x, x, pass->window.width);
  y = flipped(orientation.flip_y, y, pass->window.height);
  int from_x = orientation.transpose ? y : x, from_y = orientation.transpose ? x : y;
  if (orientation.flip_x && cif_channel_is_paired(layout, channel))
    channel ^= 2;
  const uint8_t *from =
      pixel_at(sweep->source, layout, pass->picture.x + from_x, pass->picture.y + from_y);
  if (pass->negates)
    cif_sample_store(layout, to, picture_sample(sweep, from_x, from_y, channel));
  else
    memcpy(to, from + channel * layout.bytes, layout.bytes);
}

static void filter_channel(const Sweep *sweep, int channel) {
  const CifPass *pass = sweep->pass;
  const CifTaps *across = pass->separable.across, *down = pass->separable.down;
  g_autofree int *between = g_new0(int, pass->picture.height);
  for (int x = 0; x < across->length; x += sweep->column_step) {
    for (int y = 0; y < pass->picture.height; y++) {
      int64_t sum = 0;
      for (int k = 0; k < across->count; k++)
        sum += (int64_t)across->weights[across->row[x] * across->count + k] *
               picture_sample(sweep, across->first[x] + k, y, channel);
      between[y] = cif_separable_between(pass->target.layout, across->bits, sum);
    }
    for (int y = 0; y < down->length; y++) {
      int64_t sum = 0;
      for (int k = 0; k < down->count; k++)
        sum += (int64_t)down->weights[down->row[y] * down->count + k] * between[down->first[y] + k];
      uint8_t *to = window_sample(sweep, flipped(pass->orientation.flip_x, x, across->length),
                                  flipped(pass->orientation.flip_y, y, down->length), channel);
      cif_sample_store(pass->target.layout, to,
                       cif_separable_result(pass->target.layout, down->bits, sum));
    }
  }
}

static CifPictures pictures_of(const Sweep *sweep) {
  return cif_pictures_of(sweep->pass, (CifRows[]){sweep->source, sweep->alpha});
}

/* It skips nothing, so it shows that the back ends may. */
static void weigh_filtered(const Sweep *sweep) {
  const CifPass *pass = sweep->pass;
  const CifTaps *across = pass->separable.across, *down = pass->separable.down;
  int channels = cif_weighed_channels(pass);
  g_autofree int *between = g_new0(int, (gsize)pass->picture.height *channels);
  for (int x = 0; x < across->length; x += sweep->column_step) {
    for (int i = 0; i < pass->picture.height * channels; i++) {
      int64_t sum = 0;
      for (int k = 0; k < across->count; k++)
        sum += across->weights[across->row[x] * across->count + k] *
               cif_picture_product(pass, pictures_of(sweep), across->first[x] + k, i / channels,
                                   i % channels);
      between[i] = cif_product_between(pass->target.layout, across->bits, sum);
    }
    for (int y = 0; y < down->length; y++) {
      int sums[CIF_MAX_CHANNELS] = {0};
      for (int channel = 0; channel < channels; channel++) {
        int64_t sum = 0;
        for (int k = 0; k < down->count; k++)
          sum += (int64_t)down->weights[down->row[y] * down->count + k] *
                 between[(down->first[y] + k) * channels + channel];
        sums[channel] = cif_product_sum(down->bits, sum);
      }
      cif_weigh_pixel(pass, sums,
                      window_sample(sweep, flipped(pass->orientation.flip_x, x, across->length),
                                    flipped(pass->orientation.flip_y, y, down->length), 0));
    }
  }
}

static void weigh_warped(const Sweep *sweep) {
  const CifPass *pass = sweep->pass;
  for (int y = 0; y < pass->window.height; y++)
    for (int x = 0; x < pass->window.width; x += sweep->column_step) {
      int sums[CIF_MAX_CHANNELS] = {0};
      for (int channel = 0; channel < cif_weighed_channels(pass); channel++)
        sums[channel] =
            cif_warp_product_sum(pass, pictures_of(sweep), cif_warp_site(pass, x, y), channel);
      cif_weigh_pixel(pass, sums, window_sample(sweep, x, y, 0));
    }
}

static int linear_value(const Sweep *sweep, CifWarpSite at, int channel) {
  CifLinearWeights weights = cif_linear_weights(at.fraction_x, at.fraction_y);
  return cif_round_shift(weights.top_left * picture_sample(sweep, at.x, at.y, channel) +
                             weights.top_right * picture_sample(sweep, at.x + 1, at.y, channel) +
                             weights.bottom_left * picture_sample(sweep, at.x, at.y + 1, channel) +
                             weights.bottom_right *
                                 picture_sample(sweep, at.x + 1, at.y + 1, channel),
                         CIF_LINEAR_BITS);
}

static int cubic_value(const Sweep *sweep, CifWarpSite at, int channel) {
  CifLayout layout = sweep->pass->target.layout;
  int bits = cif_cubic_bits(layout);
  int64_t sum = 0;
  CifCubicWeights across = cif_cubic_weights(at.fraction_x, bits);
  CifCubicWeights down = cif_cubic_weights(at.fraction_y, bits);
  for (int j = 0; j < 4; j++) {
    int64_t row = 0;
    for (int i = 0; i < 4; i++)
      row += (int64_t)across.at[i] * picture_sample(sweep, at.x + i, at.y + j, channel);
    sum += (int64_t)down.at[j] * cif_separable_between(layout, bits, row);
  }
  return cif_separable_result(layout, bits, sum);
}

static void warp_sample(const Sweep *sweep, int x, int y, int channel) {
  const CifPass *pass = sweep->pass;
  CifWarpSite at = cif_warp_site(pass, x, y);
  int value;
  if (pass->warp.interpolation == CIF_INTERPOLATION_NEAREST)
    value = picture_sample(sweep, at.x, at.y, channel);
  else if (pass->warp.interpolation == CIF_INTERPOLATION_LINEAR)
    value = linear_value(sweep, at, channel);
  else
    value = cubic_value(sweep, at, channel);
  cif_sample_store(pass->target.layout, window_sample(sweep, x, y, channel), value);
}

static void sharpen_sample(const Sweep *sweep, int x, int y, int channel) {
  const CifPass *pass = sweep->pass;
  CifLayout layout = pass->target.layout;
  uint8_t *sample = window_sample(sweep, x, y, channel);
  int amount = pass->separable.sharpened_channels >> channel & 1 ? pass->separable.sharpening : 0;
  cif_sample_store(layout, sample,
                   cif_sharpened(layout, amount, picture_sample(sweep, x, y, channel),
                                 cif_sample_load(layout, sample)));
}

static void mandelbrot_sample(const Sweep *sweep, int x, int y, int channel) {
  const CifPass *pass = sweep->pass;
  *window_sample(sweep, x, y, channel) =
      pass->mandelbrot.palette[cif_mandelbrot_entry(pass->mandelbrot.view, x, y)][channel];
}

static void each_sample(const Sweep *sweep, void (*make)(const Sweep *, int, int, int)) {
  for (int y = 0; y < sweep->pass->window.height; y++)
    for (int x = 0; x < sweep->pass->window.width; x += sweep->column_step)
      for (int channel = 0; channel < sweep->pass->target.layout.channels; channel++)
        make(sweep, x, y, channel);
}

static Sweep sweep_of(const CifPass *pass, const CifJob *job, uint8_t *scratch, int column_step) {
  return (Sweep){.pass = pass,
                 .column_step = pass->target.store == CIF_STORE_OUTPUT ? column_step : 1,
                 .source = cif_surface_rows(pass->source, &job->input, &job->output, scratch),
                 .alpha = cif_surface_rows(pass->sources[1], &job->input, &job->output, scratch),
                 .target = cif_surface_rows(pass->target, &job->input, &job->output, scratch)};
}

static void filter_window(const Sweep *sweep) {
  for (int channel = 0; channel < sweep->pass->target.layout.channels; channel++)
    filter_channel(sweep, channel);
}

static void fill_box(const CifPass *pass, const CifJob *job, uint8_t *scratch, CifRect box) {
  CifLayout layout = pass->target.layout;
  CifRows rows = cif_surface_rows(pass->target, &job->input, &job->output, scratch);
  for (int y = box.y; y < box.y + box.height; y++)
    for (int x = box.x; x < box.x + box.width; x++)
      for (int c = 0; c < layout.channels; c++)
        cif_sample_store(layout,
                         rows.data + y * rows.stride + (x * layout.channels + c) * layout.bytes,
                         pass->fill[c]);
}

static void blur_box(const CifPass *pass, const CifJob *job, uint8_t *scratch, CifRect box) {
  for (CifBoxStep step = 0; step < CIF_N_BOX_STEPS && box.width > 0; step++) {
    CifTaps *across = NULL, *down = NULL;
    cif_taps_new_pair(cif_box_axis(step, box.width), cif_box_axis(step, box.height),
                      pass->target.layout, false, &across, &down);
    CifPass filter = cif_box_pass(pass, step, box, across, down);
    Sweep sweep = sweep_of(&filter, job, scratch, 1);
    filter_window(&sweep);
    cif_taps_free(across);
    cif_taps_free(down);
  }
}

static void make_item(const CifPass *pass, const CifJob *job, uint8_t *scratch, int index) {
  g_auto(CifItemPasses) item = {0};
  cif_item_passes_init(&item, pass, job->boxes.at[index]);
  for (int i = 0; i < item.n_passes - 1; i++) {
    Sweep sweep = sweep_of(&item.passes[i], job, scratch, 1);
    filter_window(&sweep);
  }
  oracle_tensor(&item.passes[item.n_passes - 1], job, scratch, index);
}

static void run_pass(const CifPass *pass, const CifJob *job, uint8_t *scratch, int column_step) {
  Sweep sweep = sweep_of(pass, job, scratch, column_step);
  switch (pass->kind) {
  case CIF_PASS_MOVE:
  case CIF_PASS_WARP:
    fill(&sweep);
    each_sample(&sweep, pass->kind == CIF_PASS_MOVE ? move_sample : warp_sample);
    break;
  case CIF_PASS_SEPARABLE:
    fill(&sweep);
    filter_window(&sweep);
    break;
  case CIF_PASS_CONVERT:
    oracle_convert(pass, job, scratch, sweep.column_step);
    break;
  case CIF_PASS_REDACT:
    for (guint i = 0; i < job->boxes.count; i++)
      (cif_boxes_are_filled(pass) ? fill_box : blur_box)(pass, job, scratch,
                                                         cif_box_in_plane(pass, job->boxes.at[i]));
    break;
  case CIF_PASS_MANDELBROT:
    each_sample(&sweep, mandelbrot_sample);
    break;
  case CIF_PASS_TENSOR:
    oracle_tensor(pass, job, scratch, 0);
    break;
  case CIF_PASS_ITEMS:
    for (guint i = 0; i < job->boxes.count; i++)
      make_item(pass, job, scratch, (int)i);
    break;
  }
  if (pass->weighs)
    (pass->kind == CIF_PASS_WARP ? weigh_warped : weigh_filtered)(&sweep);
  if (cif_sharpens(pass))
    each_sample(&sweep, sharpen_sample);
}

static CifComponentStats measure(CifComponent component, const CifRows *planes) {
  CifRows rows = planes[component.plane];
  CifComponentStats stats = {.min = G_MAXINT};
  for (int y = 0; y < component.height; y++)
    for (int x = 0; x < component.width; x++) {
      int value = cif_sample_load(component.layout, rows.data + y * rows.stride + component.offset +
                                                        x * component.step);
      stats = (CifComponentStats){stats.sum + value, MIN(stats.min, value), MAX(stats.max, value)};
    }
  return stats;
}

void oracle_run(CifJob *job, int column_step) {
  const CifPlan *plan = job->plan;
  g_autofree uint8_t *scratch = g_malloc0(plan->scratch_bytes + 1);
  for (guint i = 0; i < plan->passes->len; i++)
    run_pass(&g_array_index(plan->passes, CifPass, i), job, scratch, column_step);
  CifRows planes[CIF_MAX_PLANES];
  cif_measured_rows(plan, &job->input, &job->output, scratch, planes);
  for (int i = 0; i < plan->n_measured; i++)
    job->stats[i] = measure(plan->measured[i], planes);
}
