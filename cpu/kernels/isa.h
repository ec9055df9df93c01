/* The names of one instruction set's kernels. */
#pragma once

#include "cpu/kernels/kernel.h"

#if defined(CIF_ISA_AVX512)
#define ISA(name) cif_##name##_avx512
#define ISA_NAME "avx512"
#elif defined(CIF_ISA_AVX2)
#define ISA(name) cif_##name##_avx2
#define ISA_NAME "avx2"
#else
#define ISA(name) cif_##name##_baseline
#define ISA_NAME "baseline"
#endif

extern const CifKernel ISA(move), ISA(transpose), ISA(border), ISA(separable), ISA(warp),
    ISA(convert), ISA(mandelbrot), ISA(tensor);

void ISA(measure)(const CifComponent *component, CifRows rows, int count, CifComponentStats *stats);
