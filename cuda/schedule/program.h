/* A plan made ready for one kind of GPU: its launches, and the tables that they read. */
#pragma once

#include "core/backend.h"
#include "cuda/schedule/tables.h"

typedef struct {
  CifPlan *plan;
  const CifPass *passes; /* the plan's, or its shortcut */
  guint n_passes;
  CifFrameSize input; /* the plan's, but empty in the planes that nothing reads */
  GArray *steps;
  GByteArray *tables;
  CifRecipes recipes;
  size_t recipes_offset; /* of their copy in the tables */
  size_t table_bytes;    /* on the device, where the fragments follow the tables */
  double cost;           /* roughly, the bytes that a copy would move in its time */
  size_t scratch_bytes;
  size_t between_offset; /* of the filters' intermediate rows, after the passes' planes and a
                            CifMark */
} CifProgram;

/* The device memory that one run of a program uses. */
typedef struct {
  CifFrame input, output;
  const CifRect *made; /* rows of each output plane; NULL for all. See cif_program_makes_parts() */
  CifBusUse bus;       /* as in CifLaunch; needs cif_program_streams_rows() */
  uint8_t *scratch;
  uint8_t *tables;
  bool lacks_fragments;    /* the tables are new, so the run makes those first */
  const CifBoxList *boxes; /* one for each redact pass */
  const struct CifItem *items;
  int n_items;
  CifComponentStats *stats; /* zeros beforehand; see cif_launch_stats() */
} CifProgramMemory;

/* Frees `old`, which may be NULL, but for its arrays' memory: that is large, and still cached. */
CifProgram *cif_program_new(CifPlan *plan, const CifGpu *gpu, CifProgram *old);
void cif_program_free(CifProgram *program);

/* Whether it is one launch, which can make some rows of the output before all input is there. */
bool cif_program_makes_parts(const CifProgram *program);

/* Whether it is one launch that reads each row once and writes whole rows, in order. */
bool cif_program_streams_rows(const CifProgram *program);

cudaError_t cif_program_run(const CifProgram *program, const CifGpu *gpu,
                            const CifProgramMemory *memory, cudaStream_t stream);
