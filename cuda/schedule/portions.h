/* Cuts a frame's trip into portions. A lone frame has no other to overlap with, but one portion can
 * go back over the bus while the next is still arriving. */
#pragma once

#include "cuda/runtime/transfer.h"
#include "cuda/schedule/program.h"

enum { CIF_MAX_PORTIONS = 8 };

/* Up to this size, sharing out a frame's copies costs more CPU time than it saves. */
enum { CIF_SMALL_FRAME_BYTES = 4 << 20 };

typedef struct {
  CifArea input;  /* to upload first */
  CifArea made;   /* by the kernels; whole rows */
  CifArea output; /* to download then */
} CifPortion;

typedef struct {
  int count;
  bool overlap;   /* whether their copies are meant to, and so need several streams */
  int wake_after; /* so many portions, a sleeping thread is awake by the end; 0 for none */
  CifPortion at[CIF_MAX_PORTIONS];
} CifPortions;

/* One portion: everything. */
void cif_portions_whole(CifPortions *portions, const CifProgram *program);

typedef enum {
  CIF_TRIP_BOTH_WAYS, /* copied to the GPU and back */
  CIF_TRIP_BACK,      /* only copied back */
  CIF_TRIP_OVER_BUS,  /* read and written by the kernels where it is */
} CifTrip;

/* For a lone frame that ends in host memory. */
void cif_portions_cut(CifPortions *portions, const CifProgram *program, CifTrip trip);
