#include "cpu/schedule/part.h"

/* Rows too short for the widest vectors to shuffle may suit narrower ones, which is far quicker
 * than converting them by way of values. */
static const CifKernels *kernels_for(const CifKernels *widest, const CifPass *pass) {
  enum { SHORT_ROW = 4 * CIF_CACHE_LINE }; /* pixels */
  if (pass->kind == CIF_PASS_CONVERT && pass->window.width <= SHORT_ROW)
    for (const CifKernels *kernels = widest; kernels; kernels = kernels->narrower)
      if (kernels->only_shuffles(pass))
        return kernels;
  return widest;
}

CifPart cif_part_of_window(const CifKernels *kernels, const CifPass *pass, int n_threads) {
  const CifKernel *kernel = pass->orientation.transpose
                                ? kernels->transpose
                                : kernels_for(kernels, pass)->passes[pass->kind];
  return (CifPart){pass,
                   kernel,
                   kernel->tiling(pass, n_threads),
                   pass->window.width,
                   pass->window.height,
                   .is_border = false};
}

void cif_parts_add(GArray *parts, const CifKernels *kernels, const CifPass *pass, int n_threads) {
  CifRect window = pass->window;
  CifSurface target = pass->target;
  if (pass->kind != CIF_PASS_CONVERT &&
      (window.width < target.width || window.height < target.height)) {
    CifPart border = {pass,         kernels->border, kernels->border->tiling(pass, n_threads),
                      target.width, target.height,   .is_border = true};
    g_array_append_val(parts, border);
  }
  if (window.width > 0) {
    CifPart inside = cif_part_of_window(kernels, pass, n_threads);
    g_array_append_val(parts, inside);
  }
}

CifPlaces cif_places_in_job(const CifPass *pass, const CifJob *job, uint8_t *scratch) {
  CifPlaces places = {0};
  for (int i = 0; i < pass->n_sources; i++)
    places.sources[i] = cif_surface_rows(pass->sources[i], &job->input, &job->output, scratch);
  for (int i = 0; i < pass->n_targets; i++)
    places.targets[i] = cif_surface_rows(pass->targets[i], &job->input, &job->output, scratch);
  return places;
}

/* One core of an Intel server writes to the last cache more slowly than past it; AMD's do not. */
static bool has_slow_last_cache(void) {
#ifdef __x86_64__
  return __builtin_cpu_is("intel") && __builtin_cpu_supports("avx512f");
#else
  return false;
#endif
}

/* Planes in scratch count singly, as they do when each has a pass of its own. */
static int64_t written_bytes(const CifPass *pass) {
  if (pass->kind != CIF_PASS_CONVERT)
    return (int64_t)cif_row_bytes(pass->target.layout, pass->window.width) * pass->window.height;
  int64_t bytes = 0;
  for (int i = 0; i < (pass->target.store == CIF_STORE_OUTPUT ? pass->n_targets : 1); i++)
    bytes += (int64_t)cif_row_bytes(pass->targets[i].layout, pass->targets[i].width) *
             pass->targets[i].height;
  return bytes;
}

/* A window that will have left the cache before anything reads it is better written past the
 * cache, which saves reading it first. */
static bool outgrows_cache(const CifPass *pass) {
  enum { CACHE_BYTES = 12 << 20 }; /* with its source, most of a typical last-level cache */
  int64_t bytes = written_bytes(pass);
  bool only_copies = pass->kind == CIF_PASS_MOVE && !pass->orientation.transpose;
  /* A mirror writes backwards, and CPUs fetch ahead badly for that. */
  bool streams_sooner =
      (only_copies && pass->orientation.flip_x) ||
      ((only_copies || pass->kind == CIF_PASS_SEPARABLE || pass->kind == CIF_PASS_CONVERT) &&
       has_slow_last_cache());
  return bytes > (streams_sooner ? CACHE_BYTES / 2 : CACHE_BYTES);
}

CifSweep cif_part_sweep(const CifPart *part, CifPlaces places) {
  const CifPass *pass = part->pass;
  CifSweep sweep = {.pass = pass, .target = places.targets[0], .tables = part->tables};
  if (part->is_border)
    return sweep;
  sweep.streams = !places.target_is_reused && !cif_sharpens(pass) && outgrows_cache(pass);
  if (pass->kind == CIF_PASS_CONVERT || pass->kind == CIF_PASS_TENSOR) {
    memcpy(sweep.sources, places.sources, sizeof sweep.sources);
    memcpy(sweep.targets, places.targets, sizeof sweep.targets);
    return sweep;
  }
  sweep.target =
      cif_rows_from(places.targets[0], pass->target.layout, pass->window.x, pass->window.y);
  if (pass->orientation.flip_y)
    sweep.target = (CifRows){cif_row(sweep.target, part->height - 1), -sweep.target.stride};
  if (pass->source.store != CIF_STORE_NONE) {
    CifPictures pictures = cif_pictures_of(pass, places.sources);
    sweep.source = pictures.colour;
    sweep.alpha = pictures.alpha;
  }
  return sweep;
}
