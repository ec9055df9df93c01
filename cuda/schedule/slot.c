#include "cuda/schedule/slot.h"

#include "cuda/runtime/host-copy.h"
#include "cuda/runtime/streams.h"

gboolean cif_slot_open(CifSlot *slot, GError **error) {
  return cif_event_open(&slot->done, true, error) &&
         cif_event_open(&slot->nearly_done, true, error) &&
         cif_event_open(&slot->order, false, error) && cif_stream_open(&slot->stream, false, error);
}

void cif_slot_close(CifSlot *slot) {
  cif_route_clear(&slot->input);
  cif_route_clear(&slot->output);
  CifBlock *blocks[] = {&slot->scratch, &slot->tables, &slot->host_tables, &slot->stats,
                        &slot->host_stats};
  for (gsize i = 0; i < G_N_ELEMENTS(blocks); i++)
    cif_block_clear(blocks[i]);
  cif_device_boxes_clear(&slot->boxes);
  cif_event_close(slot->order);
  cif_event_close(slot->nearly_done);
  cif_event_close(slot->done);
  cif_stream_close(slot->stream);
}

/* CUDA holds a thread up in a large copy from ordinary memory, until other frames' uploads are
 * done. That matters once plans change, as they do on every frame of an animation. */
static bool stages_tables(const CifSlot *slot, const GByteArray *tables) {
  enum { QUICK_BYTES = 64 << 10 };
  return tables->len > QUICK_BYTES && slot->tables_plan != 0 && !slot->is_shared;
}

gboolean cif_slot_load(CifSlot *slot, const CifProgram *program, cudaStream_t stream,
                       GError **error) {
  const GByteArray *tables = program->tables;
  if (slot->tables_plan == program->plan->id)
    return TRUE;
  const uint8_t *from = tables->data;
  if (stages_tables(slot, tables)) {
    if (!cif_block_reserve_host(&slot->host_tables, tables->len, error))
      return FALSE;
    cif_block_fill(&slot->host_tables, from, tables->len);
    from = slot->host_tables.data;
  }
  slot->tables_plan = 0;
  if (!cif_block_reserve_device(&slot->scratch, program->scratch_bytes, stream, error) ||
      !cif_block_reserve_device(&slot->tables, program->table_bytes, stream, error) ||
      !cif_block_upload(&slot->tables, 0, from, tables->len, stream, error))
    return FALSE;
  slot->tables_plan = program->plan->id;
  slot->lacks_fragments = true;
  return TRUE;
}

gboolean cif_slot_run(CifSlot *slot, const CifProgram *program, const CifGpu *gpu,
                      const CifArea *made, CifBusUse bus, cudaStream_t stream, GError **error) {
  size_t stats_bytes = program->plan->n_measured * sizeof(CifComponentStats);
  if (stats_bytes > 0 && !(cif_block_reserve_device(&slot->stats, stats_bytes, stream, error) &&
                           cif_block_reserve_host(&slot->host_stats, stats_bytes, error) &&
                           cif_cuda_check(cudaMemsetAsync(slot->stats.data, 0, stats_bytes, stream),
                                          "measure a frame", error)))
    return FALSE;
  CifProgramMemory memory = {.input = slot->input.for_kernels,
                             .output = slot->output.for_kernels,
                             .made = made->planes,
                             .bus = bus,
                             .scratch = slot->scratch.data,
                             .tables = slot->tables.data,
                             .lacks_fragments = slot->lacks_fragments,
                             .boxes = slot->boxes.lists,
                             .items = (const struct CifItem *)slot->boxes.memory.data,
                             .n_items = slot->boxes.n_items,
                             .stats = (CifComponentStats *)slot->stats.data};
  if (!cif_cuda_check(cif_program_run(program, gpu, &memory, stream), "start a kernel", error))
    return FALSE;
  slot->lacks_fragments = false;
  return stats_bytes == 0 ||
         cif_cuda_check(cudaMemcpyAsync(slot->host_stats.data, slot->stats.data, stats_bytes,
                                        cudaMemcpyDeviceToHost, stream),
                        "measure a frame", error);
}

/* Being woken for each brief job takes longer than the job, and slows the thread that submits them.
 * After a nap, several are done. */
static cudaError_t nap_until(cudaEvent_t event) {
  enum { MOST_NAPS = 4, NAP_MICROSECONDS = 1 }; /* to which Linux adds about 50 */
  cudaError_t status = cudaEventQuery(event);
  for (int i = 0; i < MOST_NAPS && status == cudaErrorNotReady; i++) {
    g_usleep(NAP_MICROSECONDS);
    status = cudaEventQuery(event);
  }
  return status == cudaErrorNotReady ? cudaEventSynchronize(event) : status;
}

gboolean cif_slot_wait(const CifSlot *slot, bool is_followed, GError **error) {
  if (slot->is_brief && is_followed)
    return cif_cuda_check(nap_until(slot->done), "finish a frame", error);
  cudaError_t status = slot->wakes_early ? cudaEventSynchronize(slot->nearly_done) : cudaSuccess;
  return cif_cuda_check(status ? status : cudaEventSynchronize(slot->done), "finish a frame",
                        error);
}

void cif_slot_collect(const CifSlot *slot, CifJob *job, int n_threads) {
  const CifPlan *plan = job->plan;
  cif_route_unstage(&slot->output, n_threads);
  for (int i = 0; i < plan->n_measured; i++) {
    job->stats[i] = ((CifComponentStats *)slot->host_stats.data)[i];
    job->stats[i].min = cif_sample_max(plan->measured[i].layout) - job->stats[i].min;
  }
}
