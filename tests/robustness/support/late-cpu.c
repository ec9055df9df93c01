#include "late-cpu.h"

#include "cpu/backend.h"

typedef struct {
  CifBackend interface;
  CifBackend *cpu;
} LateBackend;

static gint finishes_late;

void make_cpu_finish_late(gboolean is_late) {
  g_atomic_int_set(&finishes_late, is_late);
}

static gboolean submit(CifBackend *backend, CifJob *job, GError **error) {
  job->progress = CIF_JOB_READING;
  return TRUE;
}

static gboolean finish(CifBackend *backend, CifJob *job, GError **error) {
  CifBackend *cpu = ((LateBackend *)backend)->cpu;
  return cpu->submit(cpu, job, error) && cpu->wait(cpu, job, error);
}

static void free_backend(CifBackend *backend) {
  CifBackend *cpu = ((LateBackend *)backend)->cpu;
  cpu->free(cpu);
  g_free(backend);
}

__typeof__(cif_cpu_backend_new) __real_cif_cpu_backend_new;

CifBackend *__wrap_cif_cpu_backend_new(guint n_threads) {
  CifBackend *cpu = __real_cif_cpu_backend_new(n_threads);
  if (!g_atomic_int_get(&finishes_late))
    return cpu;
  return g_memdup2(&(LateBackend){{submit, finish, free_backend}, cpu}, sizeof(LateBackend));
}
