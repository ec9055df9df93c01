/* Runs the last passes of a plan together, a band of the output's rows at a time. The surfaces
 * between them then shrink to buffers that stay in the cache, and no thread waits for a stage.
 *
 *     input         buffer        buffer        output
 *     .......
 *     ======= unpack ====== filter ====== pack  .......
 *     =======        ======        ======       =======
 *     .......                      ======       =======
 *                                               .......
 */
#pragma once

#include "cpu/schedule/part.h"

/* Passes that would need more keep their places in scratch. */
enum { CIF_MAX_BUFFERS = 24 };

/* It stands in for a surface in scratch. */
typedef struct {
  CifSurface surface;
  size_t work_offset;
} CifBuffer;

typedef struct {
  const CifPart *parts; /* up to the first that reads the output, and so must run afterwards */
  int n_parts;
  CifBuffer buffers[CIF_MAX_BUFFERS];
  int n_buffers;
  int height, band_height; /* rows of the output's tallest plane */
  int count;               /* 0 if bands do not pay */
  struct CifTrace *traces; /* the rows that each band takes */
  size_t work_bytes;       /* for each thread */
  double nanoseconds;
} CifBands;

/* Marks the parts that it takes as `in_bands`. The others of its `parts` never depend on those. */
void cif_bands_init(CifBands *bands, CifPart *parts, int n_parts, int n_threads);

void cif_bands_clear(CifBands *bands);

void cif_bands_run(const CifBands *bands, int band, const CifJob *job, uint8_t *scratch,
                   uint8_t *work);
