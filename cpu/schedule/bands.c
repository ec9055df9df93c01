#include "cpu/schedule/bands.h"

#include "core/plan/footprint.h"

/* Rows; none unless top < bottom. */
typedef struct {
  int top, bottom;
} Span;

/* For one band, the rows of each buffer's plane. A conversion may write more than is wanted, for
 * the sake of its other targets. */
typedef struct CifTrace {
  Span wanted[CIF_MAX_BUFFERS], held[CIF_MAX_BUFFERS];
} Trace;

static Span span_union(Span a, Span b) {
  if (a.top >= a.bottom || b.top >= b.bottom)
    return a.top < a.bottom ? a : b;
  return (Span){MIN(a.top, b.top), MAX(a.bottom, b.bottom)};
}

/* -1 if no buffer stands in for the surface. */
static int buffer_of(const CifBands *bands, CifSurface surface) {
  int i = bands->n_buffers - 1;
  while (i >= 0 && !cif_is_same_scratch(bands->buffers[i].surface, surface))
    i--;
  return i;
}

static bool reads(const CifPass *pass, CifSurface surface) {
  for (int i = 0; i < pass->n_sources; i++)
    if (cif_is_same_scratch(pass->sources[i], surface))
      return true;
  return false;
}

static bool reads_output(const CifPass *pass) {
  return pass->n_sources > 0 && pass->source.store == CIF_STORE_OUTPUT;
}

/* Whether a few rows of the target need only a few of the source. */
static bool follows_rows(const CifPass *pass) {
  return pass->kind != CIF_PASS_WARP && !pass->orientation.transpose;
}

/* A pass's targets are all in the output, or all have buffers, or none of them. */
static bool writes_bands(const CifBands *bands, const CifPass *pass) {
  return pass->target.store == CIF_STORE_OUTPUT || buffer_of(bands, pass->target) >= 0;
}

/* Whether the part's targets are read, and only by passes that can do with a band of them. */
static bool can_be_buffered(const CifBands *bands, const CifPart *part) {
  bool is_read = false;
  for (const CifPart *later = part; later < bands->parts + bands->n_parts; later++)
    for (int i = 0; i < part->pass->n_targets; i++) {
      if (!reads(later->pass, part->pass->targets[i]))
        continue;
      if (!follows_rows(later->pass) || !writes_bands(bands, later->pass))
        return false;
      is_read = true;
    }
  return is_read;
}

static void choose_buffers(CifBands *bands) {
  for (int i = bands->n_parts - 1; i >= 0; i--) {
    const CifPass *pass = bands->parts[i].pass;
    if (!writes_bands(bands, pass) && bands->n_buffers + pass->n_targets <= CIF_MAX_BUFFERS &&
        can_be_buffered(bands, &bands->parts[i]))
      for (int k = 0; k < pass->n_targets; k++)
        bands->buffers[bands->n_buffers++].surface = pass->targets[k];
  }
}

static bool uses_buffer(const CifBands *bands, const CifPass *pass) {
  bool uses = buffer_of(bands, pass->target) >= 0;
  for (int i = 0; i < pass->n_sources; i++)
    uses = uses || buffer_of(bands, pass->sources[i]) >= 0;
  return uses;
}

/* Rows of its plane for each of a surface's. */
static int row_step(CifSurface surface) {
  return surface.field == CIF_FIELD_BOTH ? 1 : 2;
}

static size_t scratch_bytes(CifSurface surface) {
  return (size_t)surface.stride * surface.height * row_step(surface);
}

static bool overlap(CifSurface a, CifSurface b) {
  return a.store == CIF_STORE_SCRATCH && b.store == CIF_STORE_SCRATCH &&
         a.offset < b.offset + scratch_bytes(b) && b.offset < a.offset + scratch_bytes(a);
}

/* Whether a later pass, which does not wait for the bands, takes over the memory of a source. */
static bool loses_source(const CifBands *bands, const CifPart *part, CifSurface source) {
  for (const CifPart *later = part; later < bands->parts + bands->n_parts; later++)
    for (int i = 0; i < later->pass->n_targets; i++)
      if (overlap(source, later->pass->targets[i]) && !uses_buffer(bands, later->pass))
        return true;
  return false;
}

static bool can_wait(const CifBands *bands) {
  for (const CifPart *part = bands->parts; part < bands->parts + bands->n_parts; part++)
    for (int i = 0; i < part->pass->n_sources && uses_buffer(bands, part->pass); i++)
      if (buffer_of(bands, part->pass->sources[i]) < 0 &&
          loses_source(bands, part, part->pass->sources[i]))
        return false;
  return true;
}

/* A pass's own rows are its target's, or a conversion's pixels. This many make one of a target. */
static int rows_per_row(const CifPass *pass, int target) {
  return pass->kind == CIF_PASS_CONVERT ? cif_target_mix(pass, target)->sub_y : 1;
}

static int own_rows(const CifPass *pass) {
  return pass->kind == CIF_PASS_CONVERT ? pass->window.height : pass->target.height;
}

/* The pass's own rows that a band needs. */
static Span band_rows(const CifBands *bands, const CifPass *pass, int band, const Trace *trace) {
  if (pass->target.store == CIF_STORE_OUTPUT) {
    int64_t scaled = (int64_t)bands->band_height * own_rows(pass);
    return (Span){(int)(band * scaled / bands->height), (int)((band + 1) * scaled / bands->height)};
  }
  Span rows = {0};
  for (int i = 0; i < pass->n_targets; i++) {
    Span wanted = trace->wanted[buffer_of(bands, pass->targets[i])];
    int step = row_step(pass->targets[i]), each = rows_per_row(pass, i);
    if (wanted.top < wanted.bottom)
      rows =
          span_union(rows, (Span){wanted.top / step * each, (wanted.bottom - 1) / step * each + 1});
  }
  return rows;
}

/* The rows of the part's tiles for those of its pass. */
static Span tile_rows(const CifPart *part, Span rows) {
  const CifPass *pass = part->pass;
  int top = part->is_border ? 0 : pass->window.y;
  rows = (Span){MAX(rows.top - top, 0), MIN(rows.bottom - top, part->height)};
  bool flips = pass->orientation.flip_y && !part->is_border && pass->kind != CIF_PASS_CONVERT;
  return flips ? (Span){part->height - rows.bottom, part->height - rows.top} : rows;
}

static void extend(const CifBands *bands, CifSurface surface, Span rows, Span *spans) {
  int buffer = buffer_of(bands, surface), step = row_step(surface);
  if (buffer >= 0)
    spans[buffer] = span_union(spans[buffer], (Span){rows.top * step, rows.bottom * step});
}

/* Works back from a band of the output to the rows that each buffer must hold. */
static void trace_band(const CifBands *bands, int band, Trace *trace) {

  for (int i = bands->n_parts - 1; i >= 0; i--) {
    const CifPass *pass = bands->parts[i].pass;
    if (!bands->parts[i].in_bands)
      continue;
    Span rows = band_rows(bands, pass, band, trace);
    for (int k = 0; k < pass->n_targets; k++) {
      int each = rows_per_row(pass, k);
      extend(bands, pass->targets[k],
             (Span){cif_divide_up(rows.top, each), cif_divide_up(rows.bottom, each)}, trace->held);
    }
    CifRect made = {pass->window.x, rows.top, pass->window.width, rows.bottom - rows.top};
    for (int k = 0; k < pass->n_sources && !bands->parts[i].is_border; k++) {
      if (buffer_of(bands, pass->sources[k]) < 0)
        continue;
      CifRect read = cif_pass_footprint(pass, k, made);
      extend(bands, pass->sources[k], (Span){read.y, read.y + read.height}, trace->wanted);
    }
  }
}

/* Sets the bands' height and count, leaving that 0 if they do not pay. */
static void choose_height(CifBands *bands, int n_threads) {
  enum {
    WANTED_BYTES = 192 << 10, /* of all buffers; they share the second cache with what passes by */
    MOST_BYTES = 4 << 20,     /* beyond this, bands save less than their repeated rows cost */
    BANDS_PER_THREAD = 3,     /* so that one that starts late can be left less to do */
  };
  double bytes = 0, least_share = 0;
  for (int i = 0; i < bands->n_buffers; i++)
    bytes += (double)scratch_bytes(bands->buffers[i].surface);
  for (const CifPart *part = bands->parts; part < bands->parts + bands->n_parts; part++) {
    if (!uses_buffer(bands, part->pass))
      continue;
    int rows = own_rows(part->pass);
    bands->height = MAX(bands->height, part->pass->target.store == CIF_STORE_OUTPUT ? rows : 0);
    bands->nanoseconds += part->tiling.nanoseconds;
    least_share = MAX(least_share, (double)part->tiling.least_height / rows);
  }
  if (bytes <= WANTED_BYTES)
    return;
  int threads = cif_useful_threads(bands->nanoseconds, n_threads);
  double most_share = MIN(MOST_BYTES / bytes, 1.0 / (BANDS_PER_THREAD * threads));
  if (least_share > most_share)
    return;
  double share = CLAMP(WANTED_BYTES / bytes, least_share, most_share);
  bands->band_height = MAX((int)(share * bands->height + 0.5), 1);
  bands->count = cif_divide_up(bands->height, bands->band_height);
}

/* A thread's work area has the kernels' own first, then the buffers. */
static void place_buffers(CifBands *bands) {
  int most_rows[CIF_MAX_BUFFERS] = {0};
  bands->traces = g_new0(Trace, bands->count);
  for (int band = 0; band < bands->count; band++) {
    Trace *trace = &bands->traces[band];
    trace_band(bands, band, trace);
    for (int i = 0; i < bands->n_buffers; i++)
      most_rows[i] = MAX(most_rows[i], trace->held[i].bottom - trace->held[i].top);
  }
  for (int i = 0; i < bands->n_buffers; i++) {
    bands->buffers[i].work_offset = bands->work_bytes;
    bands->work_bytes += (size_t)most_rows[i] * bands->buffers[i].surface.stride;
  }
}

void cif_bands_clear(CifBands *bands) {
  g_clear_pointer(&bands->traces, g_free);
}

void cif_bands_init(CifBands *bands, CifPart *parts, int n_parts, int n_threads) {
  *bands = (CifBands){.parts = parts};
  while (bands->n_parts < n_parts && !reads_output(parts[bands->n_parts].pass))
    bands->n_parts++;
  choose_buffers(bands);
  if (can_wait(bands))
    choose_height(bands, n_threads);
  for (CifPart *part = parts; part < parts + bands->n_parts; part++) {
    part->in_bands = bands->count > 0 && uses_buffer(bands, part->pass);
    bands->work_bytes = MAX(bands->work_bytes, part->in_bands ? part->tiling.work_bytes : 0);
  }
  place_buffers(bands);
}

/* Points `rows` at the surface's buffer, if it has one. Its row 0 then lies before the buffer. */
static void redirect(const CifBands *bands, CifSurface surface, const Trace *trace, uint8_t *work,
                     CifRows *rows) {
  int i = buffer_of(bands, surface);
  if (i < 0)
    return;
  ptrdiff_t first_row = (surface.field == CIF_FIELD_BOTTOM) - trace->held[i].top;
  rows->data =
      (uint8_t *)((uintptr_t)work + bands->buffers[i].work_offset + first_row * surface.stride);
}

static void run_rows(const CifPart *part, CifSweep sweep, Span rows, void *work) {
  int width = part->tiling.tile_width, height = part->tiling.tile_height;
  for (int y = rows.top; y < rows.bottom; y += height)
    for (int x = 0; x < part->width; x += width) {
      CifRect tile = {x, y, MIN(width, part->width - x), MIN(height, rows.bottom - y)};
      part->kernel->run(&sweep, tile, work);
    }
}

void cif_bands_run(const CifBands *bands, int band, const CifJob *job, uint8_t *scratch,
                   uint8_t *work) {
  const Trace *trace = &bands->traces[band];
  for (const CifPart *part = bands->parts; part < bands->parts + bands->n_parts; part++) {
    if (!part->in_bands)
      continue;
    const CifPass *pass = part->pass;
    CifPlaces places = cif_places_in_job(pass, job, scratch);
    for (int i = 0; i < pass->n_sources; i++)
      redirect(bands, pass->sources[i], trace, work, &places.sources[i]);
    for (int i = 0; i < pass->n_targets; i++)
      redirect(bands, pass->targets[i], trace, work, &places.targets[i]);
    places.target_is_reused = pass->target.store == CIF_STORE_SCRATCH;
    run_rows(part, cif_part_sweep(part, places),
             tile_rows(part, band_rows(bands, pass, band, trace)), work);
  }
}
