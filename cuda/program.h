/* A plan made ready for one kind of GPU: its launches, and the tables that they read. */
#pragma once

#include "core/backend.h"
#include "cuda/kernels.h"

typedef struct {
  CifPlan *plan;
  GArray *steps;
  GByteArray *tables;
  size_t scratch_bytes; /* the plan's, then the general filter's */
} CifProgram;

/* The device memory that one run of a program uses. */
typedef struct {
  CifFrame input, output;
  CifParts over_bus; /* as in CifLaunch; only if cif_program_streams_rows() */
  uint8_t *scratch;
  const uint8_t *tables;
  CifComponentStats *stats; /* zeros beforehand; see cif_launch_stats() */
} CifProgramMemory;

CifProgram *cif_program_new(CifPlan *plan, const CifGpu *gpu);
void cif_program_free(CifProgram *program);

/* Whether it is one launch that reads each row once and writes whole rows, in order. */
bool cif_program_streams_rows(const CifProgram *program);

cudaError_t cif_program_run(const CifProgram *program, const CifGpu *gpu,
                            const CifProgramMemory *memory, cudaStream_t stream);
