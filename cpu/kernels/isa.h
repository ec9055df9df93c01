/* The names of one instruction set's kernels. */
#pragma once

#include "cpu/kernels/kernel.h"

#if defined(CIF_ISA_AVX512)
#define ISA(name) cif_##name##_avx512
#define ISA_NAME "avx512"
#define ISA_NARROWER (&cif_kernels_avx2)
#elif defined(CIF_ISA_AVX2)
#define ISA(name) cif_##name##_avx2
#define ISA_NAME "avx2"
#define ISA_NARROWER (&cif_kernels_baseline)
#else
#define ISA(name) cif_##name##_baseline
#define ISA_NAME "baseline"
#define ISA_NARROWER NULL
#endif

extern const CifKernel ISA(move), ISA(transpose), ISA(border), ISA(separable), ISA(warp),
    ISA(convert), ISA(mandelbrot), ISA(tensor);

bool ISA(only_shuffles)(const CifPass *pass);
void ISA(measure)(const CifComponent *component, CifRows rows, int count, CifComponentStats *stats);
