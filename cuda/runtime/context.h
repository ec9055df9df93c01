/* CUDA contexts and errors, for the rest of this directory. */
#pragma once

#include "cuda/backend.h"
#include "cuda/kernels/kernels.h"

struct CifContext {
  CUcontext handle;
  int device;
  CifGpu gpu;
  GstObject *wrapper; /* the GstCudaContext with this handle, if there is one yet */
};

/* Takes a reference to the wrapper, which keeps the handle alive. */
CifContext *cif_context_new_wrapped(CUcontext handle, int device, GstObject *wrapper,
                                    GError **error);

/* Every CUDA call goes between these two, which leave the thread's own context as it was. */
gboolean cif_context_push(CifContext *context, GError **error);
void cif_context_pop(void);

/* This thread's, between those two; they do not nest. */
CUcontext cif_context_pushed(void);

/* TRUE for cudaSuccess; otherwise sets an error that says what could not be done, and why. */
gboolean cif_cuda_check(cudaError_t status, const char *action, GError **error);
