#include "cuda/schedule/boxes.h"

#include "core/error.h"
#include "core/tensor/items.h"

/* Blocks start at this size, which spares the first frames from growing them. */
enum { LEAST_BYTES = 256 << 10 };

static void add_weights(GArray *weights, CifBoxStep step, const CifTaps *taps, int side) {
  guint start = weights->len;
  g_array_set_size(weights, start + side);
  CifCellWeights *pixels = &g_array_index(weights, CifCellWeights, start);
  for (int entry = 0; entry < taps->length; entry++)
    for (int k = 0; k < taps->count; k++) {
      int source = taps->first[entry] + k;
      *(step == CIF_BOX_SHRINK ? &pixels[source].of[entry] : &pixels[entry].of[source]) =
          taps->weights[taps->row[entry] * taps->count + k];
    }
}

/* The note is one more than the index of their weights. */
static CifSideWeights side_weights(GArray *weights, CifBoxStep step, CifBoxTaps *taps, int side) {
  if (taps->note == 0) {
    taps->note = weights->len + 1;
    add_weights(weights, step, taps->taps, side);
  }
  return (CifSideWeights){taps->note - 1, taps->taps->bits};
}

static CifStepWeights step_weights(CifBoxTables *tables, CifBoxStep step, CifRect box,
                                   const CifLayout *layout) {
  CifBoxTaps *across = NULL, *down = NULL;
  cif_box_taps_find(&tables->taps, step, box, layout, &across, &down);
  CifSideWeights across_weights = side_weights(tables->weights, step, across, box.width);
  return (CifStepWeights){across_weights, side_weights(tables->weights, step, down, box.height)};
}

/* Bands cost a trip through memory between the steps, so a box that one block is quick with has
 * none. A few boxes leave most of the GPU idle, and are cut finer. */
static int band_rows(CifRect box, int channels, guint n_boxes) {
  enum { FEW_BOXES = 16, LEAST_ROWS = 8 /* a warp for each */ };
  int band_samples = n_boxes <= FEW_BOXES ? 512 : 4096, row_samples = box.width * channels;
  return (gint64)row_samples * box.height <= (gint64)4 * band_samples
             ? box.height
             : MAX(band_samples / row_samples, LEAST_ROWS);
}

/* A list has room for all of a job's boxes: their edges, then their tasks. */
static size_t list_bytes(CifBoxes boxes) {
  return GST_ROUND_UP_16(boxes.count * (sizeof(CifBoxEdges) + sizeof(CifBoxTasks)));
}

static size_t tasks_offset(CifBoxes boxes) {
  return boxes.count * sizeof(CifBoxEdges);
}

static gboolean write_list(CifBoxTables *tables, const CifPass *pass, CifBoxes boxes,
                           uint8_t *memory, CifBoxList *list, GError **error) {
  CifBoxEdges *edges = (CifBoxEdges *)memory;
  CifBoxTasks *tasks = (CifBoxTasks *)(memory + tasks_offset(boxes));
  const CifLayout *layout = &pass->target.layout;
  *list = (CifBoxList){0};
  for (guint i = 0; i < boxes.count; i++) {
    CifRect box = cif_box_in_plane(pass, boxes.at[i]);
    if (box.width == 0)
      continue;
    int rows = band_rows(box, layout->channels, boxes.count),
        n_bands = rows == box.height ? 1 : cif_divide_up(box.height, rows);
    edges[list->n_boxes] = (CifBoxEdges){box.x, box.y, box.x + box.width, box.y + box.height};
    CifBoxTasks *own = &tasks[list->n_boxes++];
    *own = (CifBoxTasks){
        .first_task = list->n_tasks, .sums = list->n_sums, .n_bands = n_bands, .band_rows = rows};
    if (cif_boxes_are_filled(pass)) {
      list->n_tasks += n_bands;
    } else {
      own->shrink = step_weights(tables, CIF_BOX_SHRINK, box, layout);
      own->enlarge = step_weights(tables, CIF_BOX_ENLARGE, box, layout);
      list->n_tasks += cif_box_task_count(n_bands);
      list->n_sums += n_bands > 1;
    }
    if (list->n_tasks > CIF_MAX_BOX_TASKS || tables->weights->len > CIF_MAX_CELL_WEIGHTS)
      return cif_fail(error, CIF_ERROR_MEMORY,
                      "A frame's %u boxes are too many or too large to redact on the GPU",
                      boxes.count);
  }
  return TRUE;
}

static void start_job(CifBoxTables *tables) {
  if (!tables->weights)
    tables->weights = g_array_new(FALSE, TRUE, sizeof(CifCellWeights));
  if (cif_box_taps_trim(&tables->taps)) {
    g_array_set_size(tables->weights, 0);
    tables->edition++;
  }
}

static gboolean upload_new_weights(const CifBoxTables *tables, CifDeviceBoxes *device,
                                   cudaStream_t stream, GError **error) {
  const GArray *weights = tables->weights;
  size_t bytes = weights->len * sizeof(CifCellWeights);
  if (device->edition != tables->edition || bytes > device->weights.size)
    device->n_weights = 0;
  device->edition = tables->edition;
  size_t kept = device->n_weights * sizeof(CifCellWeights);
  if (!cif_block_reserve_device(&device->weights, MAX(bytes, LEAST_BYTES), stream, error) ||
      (bytes > kept && !cif_block_upload(&device->weights, kept, weights->data + kept, bytes - kept,
                                         stream, error)))
    return FALSE;
  device->n_weights = weights->len;
  return TRUE;
}

/* The device's memory has the lists, then the kernels' state for each. */
static gboolean upload_lists(const CifBoxTables *tables, CifDeviceBoxes *device, int n_lists,
                             CifBoxes boxes, cudaStream_t stream, GError **error) {
  size_t bytes = n_lists * list_bytes(boxes), state_bytes = 0;
  for (int i = 0; i < n_lists; i++)
    state_bytes += cif_box_state_bytes(&device->lists[i]);
  if (!cif_block_reserve_device(&device->memory, MAX(bytes + state_bytes, LEAST_BYTES), stream,
                                error))
    return FALSE;
  uint8_t *memory = device->memory.data, *state = memory + bytes;
  for (CifBoxList *list = device->lists; list < device->lists + n_lists; list++) {
    list->edges = (const CifBoxEdges *)memory;
    list->tasks = (const CifBoxTasks *)(memory + tasks_offset(boxes));
    list->weights = (const CifCellWeights *)device->weights.data;
    list->state = state;
    memory += list_bytes(boxes);
    state += cif_box_state_bytes(list);
  }
  return cif_block_upload(&device->memory, 0, tables->lists.data, bytes, stream, error);
}

static gboolean upload_items(CifBoxTables *tables, CifDeviceBoxes *device, const CifItemRule *rule,
                             CifBoxes boxes, cudaStream_t stream, GError **error) {
  size_t bytes = boxes.count * sizeof(CifItem);
  if (!cif_block_reserve_pageable(&tables->lists, MAX(bytes, LEAST_BYTES), error) ||
      !cif_block_reserve_device(&device->memory, MAX(bytes, LEAST_BYTES), stream, error))
    return FALSE;
  for (guint i = 0; i < boxes.count; i++)
    ((CifItem *)tables->lists.data)[i] = cif_item_of_box(rule, boxes.at[i]);
  device->n_items = (int)boxes.count;
  return cif_block_upload(&device->memory, 0, tables->lists.data, bytes, stream, error);
}

gboolean cif_boxes_upload(CifBoxTables *tables, CifDeviceBoxes *device, const CifPlan *plan,
                          CifBoxes boxes, cudaStream_t stream, GError **error) {
  const CifPass *items = cif_plan_items(plan);
  if (items)
    return upload_items(tables, device, items->tensor.rule, boxes, stream, error);
  int n_lists = 0;
  const CifPass *passes = cif_plan_redaction(plan, &n_lists);
  if (n_lists == 0)
    return TRUE;
  start_job(tables);
  if (!cif_block_reserve_pageable(&tables->lists, MAX(n_lists * list_bytes(boxes), LEAST_BYTES),
                                  error))
    return FALSE;
  for (int i = 0; i < n_lists; i++)
    if (!write_list(tables, &passes[i], boxes, tables->lists.data + i * list_bytes(boxes),
                    &device->lists[i], error))
      return FALSE;
  return upload_new_weights(tables, device, stream, error) &&
         upload_lists(tables, device, n_lists, boxes, stream, error);
}

void cif_box_tables_clear(CifBoxTables *tables) {
  cif_box_taps_clear(&tables->taps);
  g_clear_pointer(&tables->weights, g_array_unref);
  cif_block_clear(&tables->lists);
}

void cif_device_boxes_clear(CifDeviceBoxes *device) {
  cif_block_clear(&device->memory);
  cif_block_clear(&device->weights);
}
