/* Plans for the filter: turns settings and geometry into each plane's chain of steps. */
#include "core/plan/chain.h"

typedef struct {
  CifPlan *plan;
  const CifSettings *settings;
  const CifGeometry *geometry;
  GArray *boxes; /* CifRect: clipped to the frame, none empty */
} Request;

static bool blurs(const CifSettings *settings) {
  return settings->ops & CIF_OP_BLUR && settings->sigma > 0;
}

static bool scales(const CifGeometry *geometry) {
  return geometry->scaled.width != geometry->rotated.width ||
         geometry->scaled.height != geometry->rotated.height;
}

bool cif_plan_is_idle(const CifSettings *settings, const CifGeometry *geometry) {
  return !(settings->ops & CIF_OP_NEGATE) && !blurs(settings) &&
         cif_geometry_keeps_pixels(geometry);
}

bool cif_plan_keeps_rows(const CifSettings *settings, const CifGeometry *geometry) {
  return !blurs(settings) && cif_geometry_keeps_rows(geometry);
}

/* A frame coordinate in a plane's pixels, rounded towards minus infinity. */
static int plane_offset(int offset, int sub) {
  return GST_ROUND_DOWN_N(offset, sub) / sub;
}

static void redact(CifChain *chain, const Request *request, const CifPlane *plane) {
  const CifGeometry *geometry = request->geometry;
  int sub_x = geometry->format.sub_x, sub_y = geometry->format.sub_y;
  for (guint i = 0; i < request->boxes->len; i++) {
    CifRect box = g_array_index(request->boxes, CifRect, i);
    int left = GST_ROUND_DOWN_N(box.x, sub_x) / plane->sub_x;
    int top = GST_ROUND_DOWN_N(box.y, sub_y) / plane->sub_y;
    int right = MIN(GST_ROUND_UP_N(box.x + box.width, sub_x), geometry->input.width);
    int bottom = MIN(GST_ROUND_UP_N(box.y + box.height, sub_y), geometry->input.height);
    cif_chain_redact(chain, (CifRect){left, top, cif_plane_width(plane, right) - left,
                                      cif_plane_height(plane, bottom) - top});
  }
}

/* After a transpose, 4:2:2 chroma is subsampled down the frame instead of across it. */
static void resample_turned_chroma(CifChain *chain, const CifGeometry *geometry) {
  int width = geometry->oriented.width, height = geometry->oriented.height;
  int rows = cif_divide_up(height, 2);
  int site = geometry->format.cosited_x ? 1 : 2; /* of the first sample, in half pixels */
  int first_row_site = geometry->orientation.flip_y ? 2 * height - 4 * (rows - 1) - site : site;
  CifAxis across = {.source_length = width,
                    .length = cif_divide_up(width, 2),
                    .interpolation = CIF_INTERPOLATION_LINEAR,
                    .start = site,
                    .step = 4,
                    .unit = 2};
  CifAxis down = {.source_length = rows,
                  .length = height,
                  .interpolation = CIF_INTERPOLATION_LINEAR,
                  .start = 3 - first_row_site,
                  .step = 2,
                  .unit = 4};
  cif_chain_separable(chain, across, down);
}

static void rotate(CifChain *chain, const Request *request, const CifPlane *plane) {
  const CifGeometry *geometry = request->geometry;
  CifAffine to_frame = {
      .xx = plane->sub_x,
      .x0 = geometry->format.cosited_x ? (1 - plane->sub_x) / 2.0 : 0,
      .yy = plane->sub_y,
      .y0 = geometry->format.cosited_y ? (1 - plane->sub_y) / 2.0 : 0,
  };
  CifAffine source = cif_affine_then(to_frame, cif_geometry_rotation_source(geometry));
  cif_chain_warp(chain, request->settings->interpolation,
                 cif_affine_then(source, cif_affine_invert(to_frame)),
                 cif_plane_width(plane, geometry->rotated.width),
                 cif_plane_height(plane, geometry->rotated.height));
}

static void scale(CifChain *chain, const Request *request, const CifPlane *plane) {
  const CifGeometry *geometry = request->geometry;
  CifInterpolation interpolation = request->settings->interpolation;
  cif_chain_separable(chain,
                      cif_axis_scale(interpolation, geometry->rotated.width, geometry->scaled.width,
                                     plane->sub_x, geometry->format.cosited_x),
                      cif_axis_scale(interpolation, geometry->rotated.height,
                                     geometry->scaled.height, plane->sub_y,
                                     geometry->format.cosited_y));
}

/* Every step after redaction, in the documented order. */
static void transform(CifChain *chain, const Request *request, const CifPlane *plane,
                      CifSurface target) {
  const CifSettings *settings = request->settings;
  const CifGeometry *geometry = request->geometry;
  CifRect crop = geometry->crop;
  chain->picture =
      (CifRect){crop.x / plane->sub_x, crop.y / plane->sub_y, cif_plane_width(plane, crop.width),
                cif_plane_height(plane, crop.height)};
  chain->negates = settings->ops & CIF_OP_NEGATE;
  cif_format_pivots(&geometry->format, plane, settings->white_level, chain->pivot);
  if (blurs(settings))
    cif_chain_separable(chain, cif_axis_blur(chain->picture.width, settings->sigma / plane->sub_x),
                        cif_axis_blur(chain->picture.height, settings->sigma / plane->sub_y));
  chain->orientation = geometry->orientation;
  if (geometry->orientation.transpose && plane->sub_x != plane->sub_y)
    resample_turned_chroma(chain, geometry);
  if (geometry->angle != 0)
    rotate(chain, request, plane);
  if (scales(geometry))
    scale(chain, request, plane);
  cif_chain_write(chain, target,
                  plane_offset(geometry->scaled.x + geometry->offset_x, plane->sub_x),
                  plane_offset(geometry->scaled.y + geometry->offset_y, plane->sub_y));
}

/* Returns the first stage after the plane's passes. */
static int plan_plane(const Request *request, const CifPlane *plane, CifSurface source,
                      CifSurface target, int stage) {
  const CifSettings *settings = request->settings;
  CifChain chain;
  cif_chain_init(&chain, request->plan, plane->layout, source, stage);
  cif_format_colour(&request->geometry->format, plane, settings->fill_color, settings->white_level,
                    chain.fill);
  if (request->boxes->len > 0) {
    /* Redaction works in place, and the input is not ours to change. */
    bool only_redacts = cif_plan_is_idle(settings, request->geometry);
    if (only_redacts)
      cif_chain_write(&chain, target, 0, 0);
    else if (source.store == CIF_STORE_INPUT)
      cif_chain_write(
          &chain, cif_plan_add_scratch(request->plan, plane->layout, source.width, source.height),
          0, 0);
    redact(&chain, request, plane);
    if (only_redacts)
      return chain.stage;
  }
  transform(&chain, request, plane, target);
  return chain.stage;
}

static CifSurface frame_surface(const Request *request, CifStore store, int plane) {
  const CifGeometry *geometry = request->geometry;
  CifShape shape = store == CIF_STORE_INPUT ? geometry->input : geometry->output;
  return cif_frame_surface(store, &geometry->format, plane, shape.width, shape.height);
}

static void plan_stored_planes(const Request *request) {
  const CifFormat *format = &request->geometry->format;
  for (int i = 0; i < format->n_planes; i++)
    plan_plane(request, &format->planes[i], frame_surface(request, CIF_STORE_INPUT, i),
               frame_surface(request, CIF_STORE_OUTPUT, i), 0);
}

/* Whether packed 4:2:2 needs only a move in which the pairs of pixels stay together. */
static bool moves_whole_pairs(const Request *request) {
  const CifGeometry *geometry = request->geometry;
  int columns =
      geometry->crop.x | geometry->crop.width | geometry->output.width | geometry->offset_x;
  return request->boxes->len == 0 && !blurs(request->settings) &&
         !geometry->orientation.transpose && geometry->angle == 0 && !scales(geometry) &&
         columns % 2 == 0;
}

static CifSurface scratch_plane(const Request *request, const CifPlane *plane, CifShape shape) {
  return cif_plan_add_scratch(request->plan, plane->layout, cif_plane_width(plane, shape.width),
                              cif_plane_height(plane, shape.height));
}

static void add_packing(CifPlan *plan, CifPassKind kind, int stage, CifSurface source,
                        CifSurface target, CifSurface chroma, int luma_channel) {
  CifPass pass = {.kind = kind,
                  .stage = stage,
                  .source = source,
                  .target = target,
                  .picture = {0, 0, source.width, source.height},
                  .window = {0, 0, target.width, target.height},
                  .packing = {chroma, luma_channel}};
  g_array_append_val(plan->passes, pass);
}

static void plan_packed_422(const Request *request) {
  static const CifPlane luma = {{1, 1, 8, 0, false}, 1, 1, {0}};
  static const CifPlane chroma = {{2, 1, 8, 0, false}, 2, 1, {1, 2}};
  const CifGeometry *geometry = request->geometry;
  CifPlan *plan = request->plan;
  int luma_channel = geometry->format.planes[0].component[0] == 0 ? 0 : 1;
  if (moves_whole_pairs(request)) {
    plan_stored_planes(request);
    CifPass *move = &g_array_index(plan->passes, CifPass, 0);
    move->move.swaps_luma = true;
    move->move.luma_channel = luma_channel;
    return;
  }
  CifSurface luma_in = scratch_plane(request, &luma, geometry->input);
  CifSurface chroma_in = scratch_plane(request, &chroma, geometry->input);
  CifSurface luma_out = scratch_plane(request, &luma, geometry->output);
  CifSurface chroma_out = scratch_plane(request, &chroma, geometry->output);
  add_packing(plan, CIF_PASS_UNPACK, 0, frame_surface(request, CIF_STORE_INPUT, 0), luma_in,
              chroma_in, luma_channel);
  int luma_end = plan_plane(request, &luma, luma_in, luma_out, 1);
  int chroma_end = plan_plane(request, &chroma, chroma_in, chroma_out, 1);
  add_packing(plan, CIF_PASS_PACK, MAX(luma_end, chroma_end), luma_out,
              frame_surface(request, CIF_STORE_OUTPUT, 0), chroma_out, luma_channel);
}

static void measure(CifPlan *plan, const CifFormat *format, int width, int height) {
  plan->n_measured = (int)format->info->n_components;
  for (int i = 0; i < plan->n_measured; i++)
    plan->measured[i] = cif_format_component(format, i, width, height);
}

static gint compare_stages(gconstpointer a, gconstpointer b) {
  return ((const CifPass *)a)->stage - ((const CifPass *)b)->stage;
}

CifPlan *cif_plan_new(const CifSettings *settings, const CifGeometry *geometry,
                      const CifRect *boxes, guint n_boxes) {
  const CifFormat *format = &geometry->format;
  CifShape input = geometry->input, output = geometry->output;
  g_autoptr(GArray) clipped = g_array_new(FALSE, FALSE, sizeof(CifRect));
  for (guint i = 0; i < n_boxes; i++) {
    CifRect box = cif_rect_intersect(boxes[i], (CifRect){0, 0, input.width, input.height});
    if (box.width > 0)
      g_array_append_val(clipped, box);
  }

  CifPlan *plan = cif_plan_new_empty();
  plan->input = cif_frame_size(format, input.width, input.height);
  plan->output = cif_frame_size(format, output.width, output.height);
  Request request = {plan, settings, geometry, clipped};
  if (cif_format_is_packed_422(format))
    plan_packed_422(&request);
  else
    plan_stored_planes(&request);
  g_array_sort(plan->passes, compare_stages);
  if (settings->post_stats)
    measure(plan, format, output.width, output.height);
  return plan;
}

CifPlan *cif_plan_new_measure(const CifFormat *format, int width, int height) {
  CifPlan *plan = cif_plan_new_empty();
  plan->input = cif_frame_size(format, width, height);
  measure(plan, format, width, height);
  return plan;
}
