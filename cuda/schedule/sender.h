/* Puts a job's uploads, kernels and downloads on streams, whole or in portions. */
#pragma once

#include "cuda/schedule/slot.h"

/* What all of a back end's jobs share. It starts with the first two, and zeros. */
typedef struct {
  CifGpu gpu;
  int n_threads; /* that stage frames */

  CifProgram *program;
  bool is_alone; /* the job being sent found no other in flight */
  CifBoxTables box_tables;
  gint64 staged_at; /* the end of the latest frame's staging, in monotonic microseconds */

  /* For a frame in portions, whose own stream takes the uploads. */
  cudaStream_t lone_kernels, lone_downloads;

  cudaStream_t urgent; /* its frames are copied by kernels */
} CifSender;

/* Before each job. This needs no context. */
gboolean cif_sender_adopt(CifSender *sender, CifPlan *plan, bool is_alone, GError **error);

/* Whether the next job is small and alone, as a camera's frame is. It should then go on `urgent`,
 * and so ahead of other elements' large frames. */
bool cif_sender_is_urgent(const CifSender *sender);

/* Starts the job on `*stream`, which becomes the stream on which it ends. Its frames stay untouched
 * until `turn`, if that is not NULL. */
gboolean cif_sender_send(CifSender *sender, CifSlot *slot, const CifJob *job, cudaEvent_t turn,
                         cudaStream_t *stream, GError **error);

/* After a job on the slot's stream has failed, so that nothing still uses its frames. */
void cif_sender_abandon(const CifSender *sender, const CifSlot *slot);

/* The first needs the context pushed, and the second does not. */
void cif_sender_close(CifSender *sender);
void cif_sender_clear(CifSender *sender);
