/* What one job in flight has to itself: a stream, events and memory. They are kept for the next. */
#pragma once

#include "cuda/schedule/boxes.h"
#include "cuda/schedule/program.h"
#include "cuda/schedule/route.h"

/* Zeros are one that has not been opened. */
typedef struct {
  cudaStream_t stream;
  cudaEvent_t nearly_done, done; /* waited for asleep; the first only if `wakes_early` */
  bool wakes_early, is_brief;
  cudaEvent_t order; /* for cif_streams_order() */
  CifRoute input, output;
  CifBlock scratch, tables, host_tables, stats, host_stats;
  bool is_shared; /* by jobs that follow each other without waiting */
  CifDeviceBoxes boxes;
  guint tables_plan;    /* the id of the plan whose tables are on the device */
  bool lacks_fragments; /* as in CifProgramMemory */
} CifSlot;

/* Does nothing if it is open. */
gboolean cif_slot_open(CifSlot *slot, GError **error);
void cif_slot_close(CifSlot *slot);

/* Gives it a program's tables and scratch memory, unless it has them. */
gboolean cif_slot_load(CifSlot *slot, const CifProgram *program, cudaStream_t stream,
                       GError **error);

/* Starts the loaded program on its routes' frames; `made` and `bus` as in CifProgramMemory. */
gboolean cif_slot_run(CifSlot *slot, const CifProgram *program, const CifGpu *gpu,
                      const CifArea *made, CifBusUse bus, cudaStream_t stream, GError **error);

/* Sleeps until `done`, or a little longer if other jobs follow it. */
gboolean cif_slot_wait(const CifSlot *slot, bool is_followed, GError **error);

/* After that, gives the job its output and statistics. This needs no context. */
void cif_slot_collect(const CifSlot *slot, CifJob *job, int n_threads);
