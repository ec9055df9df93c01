/* Jobs whose frames have streams of their own are left to those, and nobody waits for them. They
 * run one after another on their output's stream, and so share a slot. */
#pragma once

#include "cuda/schedule/sender.h"

/* Zeros are one that has had no job. */
typedef struct {
  CifSlot slot;
  cudaStream_t stream; /* of the latest job */
  GstMiniObject *stream_owner;

  /* Jobs go in batches, and at most two of those are queued. Work is a program's `cost`. */
  int n_jobs;
  double work, last_work, allowance;
  gint64 started; /* the batch, in monotonic microseconds */
} CifHandOver;

bool cif_hand_over_suits(const CifJob *job);

gboolean cif_hand_over(CifHandOver *hand_over, CifSender *sender, const CifJob *job,
                       GError **error);

/* The first waits for its jobs, and needs the context pushed. The second does not. */
void cif_hand_over_close(CifHandOver *hand_over);
void cif_hand_over_clear(CifHandOver *hand_over);
