/* Plans that draw the Mandelbrot set: a view and a palette for each plane. */
#include "core/plan/plan.h"

#include <math.h>

/* Three cosines out of phase. They never dip together, so only the set is black. */
static guint32 loop_colour(int position) {
  static const double phases[] = {0.50, 0.60, 0.72}; /* of red, green and blue, in turns */
  guint32 argb = 0xff;
  for (int i = 0; i < 3; i++) {
    double wave = cos(2 * G_PI * ((double)position / CIF_PALETTE_LOOP + phases[i] - 0.12));
    argb = argb << 8 | (guint32)lround(135 + 120 * wave);
  }
  return argb;
}

static gpointer palettes_new(const CifFormat *format) {
  uint8_t(*palettes)[4] =
      g_atomic_rc_box_alloc0(sizeof *palettes * CIF_PALETTE_SIZE * format->n_planes);
  for (int entry = 0; entry < CIF_PALETTE_SIZE; entry++) {
    guint32 argb = entry == 0 ? 0xff000000 : loop_colour(entry - 1);
    for (int plane = 0; plane < format->n_planes; plane++) {
      int values[CIF_MAX_CHANNELS] = {0};
      cif_format_fill(format, &format->planes[plane], argb, 0, values);
      for (int channel = 0; channel < CIF_MAX_CHANNELS; channel++)
        palettes[plane * CIF_PALETTE_SIZE + entry][channel] = (uint8_t)values[channel];
    }
  }
  return palettes;
}

CifPlan *cif_plan_new_mandelbrot(const CifMandelbrotSettings *settings, const CifFormat *format,
                                 int width, int height, const CifPlan *previous) {
  CifPlan *plan = cif_plan_new_empty();
  plan->output = cif_frame_size(format, width, height);
  plan->palette = previous ? g_atomic_rc_box_acquire(previous->palette) : palettes_new(format);
  plan->may_be_abandoned = settings->is_abandoned && settings->max_iterations > CIF_FIRST_LOOK;
  double step = settings->span / width;
  for (int i = 0; i < format->n_planes; i++) {
    const CifPlane *plane = &format->planes[i];
    double site_x = format->cosited_x ? 0.5 : plane->sub_x / 2.0;
    double site_y = format->cosited_y ? 0.5 : plane->sub_y / 2.0;
    CifPass pass = {
        .kind = CIF_PASS_MANDELBROT,
        .n_targets = 1,
        .target = cif_frame_surface(CIF_STORE_OUTPUT, format, i, width, height),
        .mandelbrot.view = {.left = settings->center_x + (site_x - width / 2.0) * step,
                            .top = settings->center_y - (site_y - height / 2.0) * step,
                            .step = step * plane->sub_x,
                            .max_iterations = settings->max_iterations,
                            .smooth = settings->smooth,
                            .is_abandoned = settings->is_abandoned},
        .mandelbrot.palette = (const uint8_t(*)[4])plan->palette + i * CIF_PALETTE_SIZE,
    };
    pass.window = (CifRect){0, 0, pass.target.width, pass.target.height};
    g_array_append_val(plan->passes, pass);
  }
  return plan;
}
