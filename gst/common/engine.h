/* What both elements share: the choice of back end, its properties, and frames run through it. */
#pragma once

#include "gst/common/frames.h"

typedef enum { CIF_BACKEND_AUTO, CIF_BACKEND_CUDA, CIF_BACKEND_CPU } CifBackendKind;

/* An element's own property ids start after these. */
enum { CIF_PROP_BACKEND = 1, CIF_PROP_ACTIVE_BACKEND, CIF_PROP_DEVICE, CIF_PROP_FIRST_OWN };

typedef struct {
  GstElement *element;

  /* Under the element's object lock; the streaming thread reads `context` without. */
  CifBackendKind wanted, active;
  int device;
  guint n_threads;
  CifContext *context; /* NULL on the CPU */

  /* The streaming thread's, between start and stop. */
  CifBackend *backend;
  GstAllocator *allocator;
  int max_active; /* for the next CifJob */
} CifEngine;

void cif_engine_init(CifEngine *engine, GstElement *element);
void cif_engine_install_properties(GObjectClass *klass);

/* Under the object lock. */
void cif_engine_set_property(CifEngine *engine, guint id, const GValue *value);
void cif_engine_get_property(const CifEngine *engine, guint id, GValue *value);

/* Posts an error if it fails, and a warning if it falls back to the CPU. */
gboolean cif_engine_start(CifEngine *engine);
void cif_engine_stop(CifEngine *engine);

/* The context of a buffer in CUDA memory if the engine should move to it, else NULL. */
CifContext *cif_engine_better_context(const CifEngine *engine, GstBuffer *buffer);

/* Takes over the reference. No frame may be in flight. */
void cif_engine_move_to(CifEngine *engine, CifContext *context);

/* Whether the pads can have CUDA memory, as far as is known yet. */
gboolean cif_engine_takes_cuda_memory(CifEngine *engine);

/* A pad's template caps in the kinds of memory that it can have, system memory first. */
GstCaps *cif_engine_pad_caps(CifEngine *engine, GstPad *pad);

gboolean cif_engine_answer_query(CifEngine *engine, GstQuery *query);

/* A frame that the back end has been given. */
typedef struct {
  CifBackend *backend;
  CifJob job;
  CifMapping input, output;
  CifRect boxes[]; /* the job's */
} CifRun;

/* Copies the boxes, and takes over the references to the buffers. Pass NULL for a frame that the
 * plan does not have. */
CifRun *cif_engine_run(CifEngine *engine, CifPlan *plan, CifBoxes boxes, GstBuffer *input,
                       const CifVideo *input_video, GstBuffer *output, const CifVideo *output_video,
                       GError **error);

/* Waits, and returns the output or, if the plan has none, the input. Call it once for each run. */
GstBuffer *cif_run_finish(CifRun *run, GError **error);

void cif_run_free(CifRun *run);
