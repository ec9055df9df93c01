/* Builds the passes for one plane. Steps that can ride on a neighbour's loads or stores (crop,
 * negate, flips, placement) wait here until a pass takes them. */
#pragma once

#include "core/plan/plan.h"
#include "core/plan/taps.h"

typedef struct {
  CifPlan *plan;
  int fill[CIF_MAX_CHANNELS];
  int stage; /* of the next pass */
  bool needs_fine_taps;

  /* The picture so far: this part of this surface, then negated, then oriented. */
  CifSurface surface;
  CifRect picture;
  bool negates;
  int pivot[CIF_MAX_CHANNELS];
  CifOrientation orientation;

  /* The pass that makes `surface`, held back because its target may yet become the output. */
  bool has_held_pass;
  CifPass held;
  CifTaps *across, *down; /* if that is a filter */
} CifChain;

void cif_chain_init(CifChain *chain, CifPlan *plan, CifSurface source, int stage);

/* Gives the held pass, if there is one, a place in scratch, so that another can read its result. */
void cif_chain_settle(CifChain *chain);

/* Makes the orientation that is waiting, if there is one, part of a held pass. */
void cif_chain_orient(CifChain *chain);

/* Does what a filter, or else a warp, cannot take along, so that `surface` is what it reads. */
void cif_chain_prepare(CifChain *chain, bool for_filter);

/* The axes describe the oriented picture. */
void cif_chain_separable(CifChain *chain, CifAxis across, CifAxis down);

/* `source` maps a width x height result back to the oriented picture. */
void cif_chain_warp(CifChain *chain, CifInterpolation interpolation, CifAffine source, int width,
                    int height);

/* For a picture with no orientation waiting. */
void cif_chain_mesh(CifChain *chain, CifInterpolation interpolation, CifMesh mesh, int width,
                    int height);

/* Has the held filter or warp weight colour by one of its own channels, or by the picture of
 * another chain, which is prepared and oriented as this one was. */
void cif_chain_weigh_by_channel(CifChain *chain, int channel);
void cif_chain_weigh_by_plane(CifChain *chain, const CifChain *alpha);

/* Writes the picture at (x, y) on `target`, with fill around it. The chain goes on from there. */
void cif_chain_write(CifChain *chain, CifSurface target, int x, int y);
