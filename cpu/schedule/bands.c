#include "cpu/schedule/bands.h"

/* Rows; none unless top < bottom. */
typedef struct {
  int top, bottom;
} Span;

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

static bool feeds(const CifPass *writer, const CifPass *reader) {
  return cif_is_same_scratch(writer->target, reader->source);
}

/* Whether a few rows of the target need only a few of the source. */
static bool follows_rows(const CifPass *pass) {
  return pass->kind != CIF_PASS_WARP && !pass->orientation.transpose;
}

/* Whether all that read the part's target can do with a band of it. */
static bool can_be_buffered(const CifBands *bands, const CifPart *part) {
  for (const CifPart *later = part; later < bands->parts + bands->n_parts; later++) {
    const CifPass *reader = later->pass;
    bool writes_bands =
        reader->target.store == CIF_STORE_OUTPUT || buffer_of(bands, reader->target) >= 0;
    if (feeds(part->pass, reader) && !(follows_rows(reader) && writes_bands))
      return false;
  }
  return part->pass->target.store == CIF_STORE_SCRATCH;
}

static void add_buffer(CifBands *bands, CifSurface surface) {
  if (surface.store != CIF_STORE_NONE && buffer_of(bands, surface) < 0)
    bands->buffers[bands->n_buffers++].surface = surface;
}

static void choose_buffers(CifBands *bands) {
  for (int i = 0; i < bands->n_parts; i++)
    if (bands->parts[i].pass->kind == CIF_PASS_CONVERT)
      return;
  for (int i = bands->n_parts - 1; i >= 0 && bands->n_buffers + 2 <= CIF_MAX_BUFFERS; i--)
    if (can_be_buffered(bands, &bands->parts[i])) {
      add_buffer(bands, bands->parts[i].pass->target);
    }
}

static bool uses_buffer(const CifBands *bands, const CifPass *pass) {
  return buffer_of(bands, pass->source) >= 0 || buffer_of(bands, pass->target) >= 0;
}

/* The rows of a part's tiles, for a band whose buffers hold the rows `held`. */
static Span part_rows(const CifBands *bands, const CifPart *part, int band, const Span *held) {
  const CifPass *pass = part->pass;
  int buffer = buffer_of(bands, pass->target);
  int64_t scaled = (int64_t)bands->band_height * pass->target.height;
  Span rows = buffer >= 0 ? held[buffer]
                          : (Span){(int)(band * scaled / bands->height),
                                   (int)((band + 1) * scaled / bands->height)};
  int top = part->is_border ? 0 : pass->window.y;
  rows = (Span){MAX(rows.top - top, 0), MIN(rows.bottom - top, part->height)};
  bool flips = pass->orientation.flip_y && !part->is_border;
  return flips ? (Span){part->height - rows.bottom, part->height - rows.top} : rows;
}

static Span source_rows(const CifPass *pass, Span rows) {
  if (pass->kind == CIF_PASS_SEPARABLE) {
    const CifTaps *down = pass->separable.down;
    rows = (Span){down->first[rows.top], down->first[rows.bottom - 1] + down->count};
  }
  return (Span){pass->picture.y + rows.top, pass->picture.y + rows.bottom};
}

static void hold(const CifBands *bands, CifSurface surface, Span rows, Span *held) {
  int buffer = buffer_of(bands, surface);
  if (buffer >= 0)
    held[buffer] = span_union(held[buffer], rows);
}

/* Works back from a band of the output to the rows that each buffer must hold. */
static void trace(const CifBands *bands, int band, Span held[CIF_MAX_BUFFERS]) {
  memset(held, 0, CIF_MAX_BUFFERS * sizeof *held);
  for (int i = bands->n_parts - 1; i >= 0; i--) {
    const CifPart *part = &bands->parts[i];
    const CifPass *pass = part->pass;
    if (!part->in_bands || part->is_border)
      continue;
    Span rows = part_rows(bands, part, band, held);
    if (rows.top < rows.bottom) {
      hold(bands, pass->source, source_rows(pass, rows), held);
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
    bytes += (double)bands->buffers[i].surface.stride * bands->buffers[i].surface.height;
  for (const CifPart *part = bands->parts; part < bands->parts + bands->n_parts; part++) {
    if (!uses_buffer(bands, part->pass))
      continue;
    CifSurface target = part->pass->target;
    bands->height = MAX(bands->height, target.store == CIF_STORE_OUTPUT ? target.height : 0);
    bands->nanoseconds += part->tiling.nanoseconds;
    least_share = MAX(least_share, (double)part->tiling.least_height / target.height);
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
  for (int band = 0; band < bands->count; band++) {
    Span held[CIF_MAX_BUFFERS];
    trace(bands, band, held);
    for (int i = 0; i < bands->n_buffers; i++)
      most_rows[i] = MAX(most_rows[i], held[i].bottom - held[i].top);
  }
  for (int i = 0; i < bands->n_buffers; i++) {
    bands->buffers[i].work_offset = bands->work_bytes;
    bands->work_bytes += (size_t)most_rows[i] * bands->buffers[i].surface.stride;
  }
}

void cif_bands_init(CifBands *bands, CifPart *parts, int n_parts, int n_threads) {
  *bands = (CifBands){.parts = parts, .n_parts = n_parts};
  choose_buffers(bands);
  choose_height(bands, n_threads);
  for (CifPart *part = parts; part < parts + n_parts; part++) {
    part->in_bands = bands->count > 0 && uses_buffer(bands, part->pass);
    bands->work_bytes = MAX(bands->work_bytes, part->in_bands ? part->tiling.work_bytes : 0);
  }
  place_buffers(bands);
}

/* Points `rows` at the surface's buffer, if it has one. Its row 0 then lies before the buffer. */
static bool redirect(const CifBands *bands, CifSurface surface, const Span *held, uint8_t *work,
                     CifRows *rows) {
  int i = buffer_of(bands, surface);
  if (i >= 0)
    rows->data = (uint8_t *)((uintptr_t)work + bands->buffers[i].work_offset -
                             (size_t)held[i].top * surface.stride);
  return i >= 0;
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
  Span held[CIF_MAX_BUFFERS];
  trace(bands, band, held);
  for (const CifPart *part = bands->parts; part < bands->parts + bands->n_parts; part++) {
    if (!part->in_bands)
      continue;
    const CifPass *pass = part->pass;
    CifPlaces places = cif_places_in_job(pass, job, scratch);
    redirect(bands, pass->source, held, work, places.sources);
    places.target_is_reused = redirect(bands, pass->target, held, work, places.targets);
    run_rows(part, cif_part_sweep(part, places), part_rows(bands, part, band, held), work);
  }
}
