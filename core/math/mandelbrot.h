/* The Mandelbrot set's arithmetic, for C and CUDA. It uses only IEEE additions and multiplications,
 * which both compilers are told not to fuse, so the back ends agree exactly. */
#pragma once

#include "core/math/sample.h"

#include <string.h>

/* Palette entry 0 is the set itself; the others are a closed loop of colours. */
enum { CIF_PALETTE_LOOP = 1024, CIF_PALETTE_SIZE = 1 + CIF_PALETTE_LOOP };

/* Palette entries from one iteration count to the next. */
enum { CIF_PALETTE_STEP = 24 };

/* Steps after which a point first looks whether its frame is still wanted. */
enum { CIF_FIRST_LOOK = 1024 };

/* A point has escaped once |z|^2 exceeds this. Far above 4, so that smooth shading has no seams. */
#define CIF_ESCAPE_NORM 65536.0

/* Pixel (x, y) is the point left + x step, top - y step. */
typedef struct {
  double left, top, step;
  int max_iterations;
  bool smooth;
  const int *is_abandoned; /* NULL, or a flag that ends the drawing early and leaves it worthless */
} CifMandelbrotView;

/* The step at which to look at that flag next. It is across the bus from a GPU, so a point looks
 * seldom; but soon at first, since every point of an abandoned frame goes that far. */
CIF_INLINE int cif_mandelbrot_next_look(CifMandelbrotView view, int done) {
  enum { MAX_STEPS_BETWEEN_LOOKS = 16384 };
  int steps = done == 0 ? CIF_FIRST_LOOK : cif_min(3 * done, MAX_STEPS_BETWEEN_LOOKS);
  return cif_min(done + steps, view.max_iterations);
}

CIF_INLINE bool cif_mandelbrot_is_abandoned(CifMandelbrotView view) {
#ifdef __CUDACC__
  return view.is_abandoned && *(const volatile int *)view.is_abandoned;
#else
  return view.is_abandoned && __atomic_load_n(view.is_abandoned, __ATOMIC_RELAXED);
#endif
}

CIF_INLINE bool cif_mandelbrot_goes_on(CifMandelbrotView view, int done) {
  return done < view.max_iterations && (done == 0 || !cif_mandelbrot_is_abandoned(view));
}

/* The main cardioid and the bulb beside it hold most of the set and need no iterating. */
CIF_INLINE bool cif_mandelbrot_surely_inside(double re, double im) {
  double shifted = re - 0.25, q = shifted * shifted + im * im;
  return (q * (q + shifted) <= 0.25 * (im * im)) | ((re + 1) * (re + 1) + im * im <= 0.0625);
}

/* z = z^2 + c, on doubles or on vectors of them. */
#define CIF_MANDELBROT_STEP(z_re, z_im, re, im)                                                    \
  do {                                                                                             \
    __typeof__(z_re) next_re = (z_re) * (z_re) - (z_im) * (z_im) + (re);                           \
    (z_im) = ((z_re) + (z_re)) * (z_im) + (im);                                                    \
    (z_re) = next_re;                                                                              \
  } while (0)

/* log2 of a value of 1 or more, within 0.005. The C and CUDA libraries' own differ in last bits. */
CIF_INLINE double cif_rough_log2(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  double fraction = (double)(int)(bits >> 22 & 0x3fffffff) * (1.0 / (1 << 30));
  double bend = fraction * (1 - fraction) * (0.4209 - 0.1564 * fraction);
  return (double)((int)(bits >> 52) - 1023) + fraction + bend;
}

/* The palette entry of a point whose |z|^2 became `norm` > CIF_ESCAPE_NORM at step `iterations`. */
CIF_INLINE int cif_mandelbrot_shade(int iterations, double norm, bool smooth) {
  int overshoot = (int)((cif_rough_log2(cif_rough_log2(norm)) - 4) * CIF_PALETTE_STEP);
  unsigned position = (unsigned)iterations * CIF_PALETTE_STEP - (smooth ? overshoot : 0);
  return 1 + (int)(position % CIF_PALETTE_LOOP);
}

/* The palette entry of a pixel. */
CIF_INLINE int cif_mandelbrot_entry(CifMandelbrotView view, int x, int y) {
  double re = view.left + x * view.step, im = view.top - y * view.step, z_re = 0, z_im = 0;
  if (cif_mandelbrot_surely_inside(re, im))
    return 0;
  for (int done = 0; cif_mandelbrot_goes_on(view, done);)
    for (int look = cif_mandelbrot_next_look(view, done); done < look; done++) {
      CIF_MANDELBROT_STEP(z_re, z_im, re, im);
      double norm = z_re * z_re + z_im * z_im;
      if (norm > CIF_ESCAPE_NORM)
        return cif_mandelbrot_shade(done + 1, norm, view.smooth);
    }
  return 0;
}
