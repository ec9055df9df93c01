#include "core/plan/chain.h"

#include <math.h>

static void continue_from(CifChain *chain, CifSurface surface) {
  chain->surface = surface;
  chain->picture = (CifRect){0, 0, surface.width, surface.height};
  chain->negates = false;
  chain->orientation = (CifOrientation){0};
}

void cif_chain_init(CifChain *chain, CifPlan *plan, CifSurface source, int stage) {
  *chain = (CifChain){.plan = plan, .stage = stage};
  continue_from(chain, source);
}

static CifRect oriented_size(const CifChain *chain) {
  CifRect picture = chain->picture;
  return chain->orientation.transpose ? (CifRect){0, 0, picture.height, picture.width}
                                      : (CifRect){0, 0, picture.width, picture.height};
}

/* Starts a pass that takes all that is waiting, and makes a picture of this size. */
static CifPass *hold_pass(CifChain *chain, CifPassKind kind, int width, int height) {
  chain->held = (CifPass){
      .kind = kind,
      .stage = chain->stage++,
      .n_sources = 1,
      .n_targets = 1,
      .source = chain->surface,
      .picture = chain->picture,
      .negates = chain->negates,
      .orientation = chain->orientation,
  };
  memcpy(chain->held.fill, chain->fill, sizeof chain->fill);
  if (chain->negates)
    memcpy(chain->held.pivot, chain->pivot, sizeof chain->pivot);
  chain->has_held_pass = true;
  continue_from(chain,
                (CifSurface){.layout = chain->surface.layout, .width = width, .height = height});
  return &chain->held;
}

static void hold_move(CifChain *chain) {
  CifRect size = oriented_size(chain);
  hold_pass(chain, CIF_PASS_MOVE, size.width, size.height);
}

/* Narrows the held pass to the part `shown` of its width x height result. */
static void clip_held_pass(CifChain *chain, CifRect shown, int width, int height) {
  CifPass *pass = &chain->held;
  if (pass->kind == CIF_PASS_WARP) {
    pass->warp.x.origin += shown.x * pass->warp.x.per_column + shown.y * pass->warp.x.per_row;
    pass->warp.y.origin += shown.x * pass->warp.y.per_column + shown.y * pass->warp.y.per_row;
    return;
  }
  int x = pass->orientation.flip_x ? width - shown.x - shown.width : shown.x;
  int y = pass->orientation.flip_y ? height - shown.y - shown.height : shown.y;
  if (pass->kind == CIF_PASS_SEPARABLE) {
    cif_taps_slice(chain->across, x, shown.width);
    cif_taps_slice(chain->down, y, shown.height);
    return;
  }
  CifRect from = pass->picture;
  pass->picture = pass->orientation.transpose
                      ? (CifRect){from.x + y, from.y + x, shown.height, shown.width}
                      : (CifRect){from.x + x, from.y + y, shown.width, shown.height};
}

/* Adds the held pass to the plan, with its result at (x, y) on `target`. */
static void emit_held_pass(CifChain *chain, CifSurface target, int x, int y) {
  CifPass *pass = &chain->held;
  int width = chain->surface.width, height = chain->surface.height;
  CifRect window = cif_rect_intersect((CifRect){x, y, width, height},
                                      (CifRect){0, 0, target.width, target.height});
  if (window.width > 0) {
    CifRect shown = {window.x - x, window.y - y, window.width, window.height};
    clip_held_pass(chain, shown, width, height);
  } else {
    pass->kind = CIF_PASS_MOVE;
    pass->n_sources = 1;
    pass->weighs = false;
    pass->picture = window;
    pass->orientation = (CifOrientation){0};
  }
  pass->target = target;
  pass->window = window;
  g_array_append_val(chain->plan->passes, *pass);
  chain->has_held_pass = false;
  chain->surface = target;
}

void cif_chain_settle(CifChain *chain) {
  if (chain->has_held_pass)
    emit_held_pass(chain,
                   cif_plan_add_scratch(chain->plan, chain->surface.layout, chain->surface.width,
                                        chain->surface.height),
                   0, 0);
}

void cif_chain_prepare(CifChain *chain, bool for_filter) {
  cif_chain_settle(chain);
  if (for_filter && chain->orientation.transpose) {
    hold_move(chain);
    cif_chain_settle(chain);
  }
}

void cif_chain_separable(CifChain *chain, CifAxis across, CifAxis down) {
  cif_chain_prepare(chain, true);
  cif_taps_new_pair(across, down, chain->surface.layout, chain->needs_fine_taps, &chain->across,
                    &chain->down);
  g_ptr_array_add(chain->plan->taps, chain->across);
  g_ptr_array_add(chain->plan->taps, chain->down);
  if (chain->orientation.flip_x)
    cif_taps_reverse(chain->across, across.source_length);
  if (chain->orientation.flip_y)
    cif_taps_reverse(chain->down, down.source_length);
  CifPass *pass = hold_pass(chain, CIF_PASS_SEPARABLE, across.length, down.length);
  pass->separable.across = chain->across;
  pass->separable.down = chain->down;
}

static CifWarpAxis warp_axis(double per_column, double per_row, double origin) {
  /* The map counts from pixels' corners, and a warp from their centres. */
  double first_centre = origin + (per_column + per_row) / 2 - 0.5;
  return (CifWarpAxis){llround(ldexp(first_centre, 32)), llround(ldexp(per_column, 32)),
                       llround(ldexp(per_row, 32))};
}

void cif_chain_warp(CifChain *chain, CifInterpolation interpolation, CifAffine source, int width,
                    int height) {
  cif_chain_prepare(chain, false);
  CifAffine map =
      cif_affine_then(source, cif_orientation_source(chain->orientation, chain->picture.width,
                                                     chain->picture.height));
  chain->orientation = (CifOrientation){0};
  CifPass *pass = hold_pass(chain, CIF_PASS_WARP, width, height);
  pass->warp.interpolation = MIN(interpolation, CIF_INTERPOLATION_CUBIC);
  pass->warp.x = warp_axis(map.xx, map.xy, map.x0);
  pass->warp.y = warp_axis(map.yx, map.yy, map.y0);
}

void cif_chain_mesh(CifChain *chain, CifInterpolation interpolation, CifMesh mesh, int width,
                    int height) {
  cif_chain_prepare(chain, false);
  CifPass *pass = hold_pass(chain, CIF_PASS_WARP, width, height);
  pass->warp.interpolation = MIN(interpolation, CIF_INTERPOLATION_CUBIC);
  pass->warp.mesh = mesh;
}

void cif_chain_weigh_by_channel(CifChain *chain, int channel) {
  CifPass *pass = &chain->held;
  pass->alpha_channel = channel;
  pass->weighs = pass->kind == CIF_PASS_WARP ? cif_warp_taps(pass) > 1
                                             : chain->across->count * chain->down->count > 1;
}

void cif_chain_weigh_by_plane(CifChain *chain, const CifChain *alpha) {
  CifPass *pass = &chain->held;
  cif_chain_weigh_by_channel(chain, 1);
  if (!pass->weighs)
    return;
  pass->n_sources = 2;
  pass->sources[1] = alpha->surface;
  pass->pictures[1] = alpha->picture;
  pass->fill[1] = alpha->fill[0];
  pass->pivot[1] = 0;
  pass->stage = MAX(pass->stage, alpha->stage);
  chain->stage = pass->stage + 1;
}

void cif_chain_orient(CifChain *chain) {
  CifOrientation waiting = chain->orientation;
  if (chain->has_held_pass && chain->held.kind == CIF_PASS_SEPARABLE &&
      !cif_sharpens(&chain->held) && !waiting.transpose) {
    chain->held.orientation.flip_x ^= waiting.flip_x;
    chain->held.orientation.flip_y ^= waiting.flip_y;
    chain->orientation = (CifOrientation){0};
  } else if (waiting.transpose || waiting.flip_x || waiting.flip_y) {
    cif_chain_settle(chain);
    hold_move(chain);
  }
}

/* Whether the held pass's result is the picture, and can go to that place. */
static bool can_write_held_pass(const CifChain *chain, CifSurface target, int x, int y) {
  const CifPass *pass = &chain->held;
  CifSurface result = chain->surface;
  bool makes_whole_targets =
      cif_sharpens(pass) || (pass->kind == CIF_PASS_WARP && pass->warp.mesh.nodes);
  return !chain->negates && chain->picture.width == result.width &&
         chain->picture.height == result.height &&
         (!makes_whole_targets ||
          (x == 0 && y == 0 && target.width == result.width && target.height == result.height));
}

void cif_chain_write(CifChain *chain, CifSurface target, int x, int y) {
  cif_chain_orient(chain);
  if (!can_write_held_pass(chain, target, x, y))
    cif_chain_settle(chain);
  if (!chain->has_held_pass)
    hold_move(chain);
  emit_held_pass(chain, target, x, y);
  continue_from(chain, target);
}
