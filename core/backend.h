/* What the elements ask of a back end. */
#pragma once

#include "core/plan/plan.h"

/* One job more than are in flight may be submitted, to wait for its turn. */
enum { CIF_MAX_IN_FLIGHT = 16, CIF_MAX_JOBS = CIF_MAX_IN_FLIGHT + 1 };

/* A mapped frame. Only the bytes of its CifFrameSize may be touched, at any alignment. */
typedef struct {
  CifRows planes[CIF_MAX_PLANES];
  bool on_device;              /* the planes are GPU memory */
  bool is_pinned;              /* known to be, which spares asking the driver */
  void *stream;                /* the CUDA stream that orders all use of that memory, or NULL */
  GstMiniObject *stream_owner; /* the stream lasts as long as this */
} CifFrame;

/* In the pixels of the input. Any part of a box may be off the frame. */
typedef struct {
  const CifRect *at;
  guint count;
} CifBoxes;

/* How far a job has come when submit() returns. */
typedef enum {
  CIF_JOB_READING,    /* it still needs the input frame */
  CIF_JOB_WRITING,    /* it is done with the input frame */
  CIF_JOB_HANDED_OVER /* the frames' own streams order the rest, so wait() returns at once */
} CifProgress;

typedef struct {
  /* From the caller. They stay valid until wait() returns. */
  CifPlan *plan;
  CifFrame input, output;
  CifBoxes boxes; /* for the plan's redact or items passes */
  int max_active; /* jobs being worked on at once, this one among them; 0 for any number */

  /* From submit(). */
  CifProgress progress;
  void *ticket; /* the back end's own */

  /* From wait(), for each component that the plan measures. */
  CifComponentStats stats[CIF_MAX_CHANNELS];
} CifJob;

typedef struct CifBackend CifBackend;

/* One thread submits, and at most CIF_MAX_JOBS jobs are submitted but not waited for. Each job
 * that was submitted without an error is waited for once, in order, from any thread. After either
 * call fails, the job's frames are no longer in use and its output is worthless. */
struct CifBackend {
  gboolean (*submit)(CifBackend *backend, CifJob *job, GError **error);
  gboolean (*wait)(CifBackend *backend, CifJob *job, GError **error);
  void (*free)(CifBackend *backend);
};

/* Where a pass's surface is, given the frames and the back end's scratch memory. */
static inline CifRows cif_surface_rows(CifSurface surface, const CifFrame *input,
                                       const CifFrame *output, uint8_t *scratch) {
  CifRows rows = surface.store == CIF_STORE_SCRATCH
                     ? (CifRows){scratch + surface.offset, surface.stride}
                     : (surface.store == CIF_STORE_INPUT ? input : output)->planes[surface.plane];
  if (surface.field == CIF_FIELD_BOTH)
    return rows;
  return (CifRows){rows.data + (surface.field == CIF_FIELD_BOTTOM) * rows.stride, 2 * rows.stride};
}

static inline void cif_measured_rows(const CifPlan *plan, const CifFrame *input,
                                     const CifFrame *output, uint8_t *scratch,
                                     CifRows rows[CIF_MAX_PLANES]) {
  for (const CifComponent *at = plan->measured; at < plan->measured + plan->n_measured; at++)
    rows[at->plane] = cif_surface_rows(plan->measured_planes[at->plane], input, output, scratch);
}
