/* The picture as it is between two steps of a plan: a chain for each plane. A step asks for what it
 * needs, and the draft decides where to unpack and convert:
 *
 *   input -> [unpack] -> redact ... blur -> [convert early] -> orient ... scale -> [convert] ->
 * output
 *
 * Crops, negation and flips wait for whichever pass comes next, and an adjustment for a conversion,
 * so most plans have one pass. */
#pragma once

#include "core/geometry/grid.h"
#include "core/plan/chain.h"

typedef struct {
  CifPlan *plan;
  const CifSettings *settings;
  const CifGeometry *geometry;
  bool has_boxes, is_interlaced;

  CifFormat format; /* plain; `chroma` overrides its subsampling */
  int width, height;
  CifGrid chroma;
  bool moves_whole_chroma; /* nothing resamples it, so moves leave it on the format's sites */
  CifChain chains[CIF_MAX_PLANES];

  bool is_packed;     /* the input is not plain, and the chains' planes do not exist yet */
  bool awaits_levels; /* the next conversion applies a sensor's range */
  bool levels_negate; /* and negates with it */
  bool awaits_adjustment;
  bool may_overshoot; /* a step may have passed a sensor's white */
  bool may_convert_early;
  bool may_be_translucent; /* and the output has alpha to show it */
} CifDraft;

#define CIF_FOR_EACH_CHAIN(chain, draft)                                                           \
  for (CifChain *chain = (draft)->chains; (chain) < (draft)->chains + (draft)->format.n_planes;    \
       (chain)++)

/* For a draft whose first group of fields is set. */
void cif_draft_start(CifDraft *draft);

bool cif_draft_is_chroma(const CifDraft *draft, const CifChain *chain);
CifGrid cif_draft_grid(const CifDraft *draft, const CifChain *chain);

/* A grid of the output frame, as seen from the picture's place in it. */
CifGrid cif_draft_placed_grid(const CifDraft *draft, CifGrid grid);

/* Where the output wants the chroma of a picture of this size. */
CifGrid cif_draft_output_chroma(const CifDraft *draft, int width, int height);

/* Before a step adds passes to the chains. */
void cif_draft_unpack(CifDraft *draft);

/* A colour in the samples that a plane has now, which may span a sensor's range. */
void cif_draft_fill(const CifDraft *draft, const CifPlane *plane, guint32 argb,
                    int fill[CIF_MAX_CHANNELS]);

/* Before a step that mixes samples: makes the adjustment that is waiting, if there is one. */
void cif_draft_adjust(CifDraft *draft);

/* To the output's format, now. */
void cif_draft_convert(CifDraft *draft);

/* Before each step from orientation on. The first call converts, if now is better than last. */
void cif_draft_convert_early(CifDraft *draft);

/* Writes the output. */
void cif_draft_finish(CifDraft *draft);
