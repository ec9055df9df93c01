/* The Mandelbrot set, a small block of points at a time. */
#include "cpu/kernels/pixels.h"

enum {
  COLUMNS = VEC_BYTES / sizeof(double),
  /* A step is a chain of dependent operations, and it takes this many chains to fill the wait. */
  ROWS = 4,
  /* Points that are shaded together: enough for a plain loop to be vectorised. */
  SPAN = 64,
};

/* For each point, the last step that it took and its |z|^2 then. */
typedef struct {
  _Alignas(VEC_BYTES) int64_t steps[ROWS][SPAN];
  _Alignas(VEC_BYTES) double norms[ROWS][SPAN];
} Orbits;

static CifTiling tiling(const CifPass *pass, int n_threads) {
  enum { NANOSECONDS_PER_POINT = 4 };
  return (CifTiling){
      .tile_width = pass->window.width,
      .tile_height = 2 * ROWS, /* thin, since some rows take far longer than others */
      .nanoseconds = (double)pass->window.width * pass->window.height * NANOSECONDS_PER_POINT,
  };
}

/* The opposite of cif_mandelbrot_surely_inside(). */
CIF_INLINE VecI64 may_escape(VecF64 re, VecF64 im) {
  VecF64 shifted = re - 0.25, q = shifted * shifted + im * im;
  return ~((VecI64)(q * (q + shifted) <= 0.25 * (im * im)) |
           (VecI64)((re + 1) * (re + 1) + im * im <= 0.0625));
}

static void iterate_block(CifMandelbrotView view, int x, int y, Orbits *orbits, int column) {
  VecF64 re = {0}, im[ROWS], z_re[ROWS] = {0}, z_im[ROWS] = {0};
  VecI64 live[ROWS], steps[ROWS] = {0}, norms[ROWS] = {0}, any_live = {0};
  for (int i = 0; i < COLUMNS; i++)
    re[i] = view.left + (x + i) * view.step;
  UNROLL
  for (int i = 0; i < ROWS; i++) {
    im[i] = vec_splat_double(view.top - (y + i) * view.step);
    live[i] = may_escape(re, im[i]);
    any_live |= live[i];
  }
  for (int done = 0; vec_any(any_live) && cif_mandelbrot_goes_on(view, done);)
    for (int look = cif_mandelbrot_next_look(view, done); done < look && vec_any(any_live);
         done++) {
      any_live = (VecI64){0};
      UNROLL
      for (int i = 0; i < ROWS; i++) {
        CIF_MANDELBROT_STEP(z_re[i], z_im[i], re, im[i]);
        VecF64 norm = z_re[i] * z_re[i] + z_im[i] * z_im[i];
        norms[i] = (live[i] & (VecI64)norm) | (~live[i] & norms[i]);
        steps[i] -= live[i];
        live[i] &= ~(VecI64)(norm > CIF_ESCAPE_NORM);
        any_live |= live[i];
      }
    }
  UNROLL
  for (int i = 0; i < ROWS; i++) {
    memcpy(&orbits->steps[i][column], &steps[i], VEC_BYTES);
    memcpy(&orbits->norms[i][column], &norms[i], VEC_BYTES);
  }
}

CIF_INLINE void paint_span(Pixel pixel, const CifPass *pass, const Orbits *orbits, int row,
                           uint8_t *to, int count) {
  const uint8_t(*palette)[4] = pass->mandelbrot.palette;
  bool smooth = pass->mandelbrot.view.smooth;
  int entries[SPAN];
  for (int i = 0; i < SPAN; i++) {
    double norm = orbits->norms[row][i];
    entries[i] =
        cif_mandelbrot_shade((int)orbits->steps[row][i], norm, smooth) & -(norm > CIF_ESCAPE_NORM);
  }
  for (int i = 0; i < count; i++)
    memcpy(to + i * stored_size(pixel), palette[entries[i]], stored_size(pixel));
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  const CifPass *pass = sweep->pass;
  Orbits orbits = {0};
  for (int y = tile.y; y < tile.y + tile.height; y += ROWS)
    for (int x = 0; x < tile.width && !cif_mandelbrot_is_abandoned(pass->mandelbrot.view);
         x += SPAN) {
      int count = cif_min(SPAN, tile.width - x);
      for (int column = 0; column < count; column += COLUMNS)
        iterate_block(pass->mandelbrot.view, x + column, y, &orbits, column);
      for (int row = 0; row < cif_min(ROWS, tile.y + tile.height - y); row++) {
        uint8_t *to = cif_row(sweep->target, y + row) + x * cif_pixel_bytes(pass->target.layout);
        WITH_PIXEL(pass->target.layout, paint_span, pass, &orbits, row, to, count);
      }
    }
}

const CifKernel ISA(mandelbrot) = {.tiling = tiling, .run = run};
