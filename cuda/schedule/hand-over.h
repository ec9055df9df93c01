/* Jobs whose frames have streams of their own are left to those, and nobody waits for them. They
 * run one after another on their output's stream, and so share a slot. */
#pragma once

#include "cuda/schedule/sender.h"

/* Zeros are one that has had no job. */
typedef struct {
  CifSlot slot;
  cudaStream_t stream; /* of the latest job */
  guint n_jobs;
} CifHandOver;

bool cif_hand_over_suits(const CifJob *job);

gboolean cif_hand_over(CifHandOver *hand_over, CifSender *sender, const CifJob *job,
                       GError **error);

/* Waits for its jobs first. */
void cif_hand_over_close(CifHandOver *hand_over);
