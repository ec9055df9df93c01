#include "cpu/kernels/isa.h"

const CifKernels ISA(kernels) = {
    .name = ISA_NAME,
    .narrower = ISA_NARROWER,
    .passes =
        {
            [CIF_PASS_MOVE] = &ISA(move),
            [CIF_PASS_SEPARABLE] = &ISA(separable),
            [CIF_PASS_WARP] = &ISA(warp),
            [CIF_PASS_CONVERT] = &ISA(convert),
            [CIF_PASS_MANDELBROT] = &ISA(mandelbrot),
            [CIF_PASS_TENSOR] = &ISA(tensor),
        },
    .transpose = &ISA(transpose),
    .border = &ISA(border),
    .only_shuffles = ISA(only_shuffles),
    .measure = ISA(measure),
};
