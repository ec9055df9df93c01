#include "gst/common/engine.h"

#include "cpu/backend.h"
#include "gst/common/caps.h"
#include "gst/common/frame-allocator.h"
#include "gst/common/interop.h"
#include "gst/common/pinning.h"
#include "gst/plugin.h"

void cif_engine_init(CifEngine *engine, GstElement *element) {
  *engine = (CifEngine){.element = element, .device = -1};
}

static gpointer register_backend_type(gpointer unused) {
  static const GEnumValue values[] = {
      {CIF_BACKEND_AUTO, "CUDA if it is usable, else the CPU", "auto"},
      {CIF_BACKEND_CUDA, "The GPU", "cuda"},
      {CIF_BACKEND_CPU, "The CPU", "cpu"},
      {0},
  };
  return GSIZE_TO_POINTER(g_enum_register_static("GstCudaImgFilterBackend", values));
}

void cif_engine_install_properties(GObjectClass *klass) {
  static GOnce once = G_ONCE_INIT;
  GType backend_type = GPOINTER_TO_SIZE(g_once(&once, register_backend_type, NULL));
  GParamFlags until_started = G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY;
  g_object_class_install_property(klass, CIF_PROP_BACKEND,
                                  g_param_spec_enum("backend", "Back end",
                                                    "Where to compute; both give the same bytes",
                                                    backend_type, CIF_BACKEND_AUTO, until_started));
  g_object_class_install_property(klass, CIF_PROP_ACTIVE_BACKEND,
                                  g_param_spec_enum("active-backend", "Active back end",
                                                    "The back end in use; auto while stopped",
                                                    backend_type, CIF_BACKEND_AUTO,
                                                    G_PARAM_READABLE));
  g_object_class_install_property(
      klass, CIF_PROP_DEVICE,
      g_param_spec_int("cuda-device-id", "CUDA device",
                       "The GPU to use, with no fall-back to the CPU; -1 takes the pipeline's CUDA "
                       "context, else device 0",
                       -1, G_MAXINT, -1, until_started));
}

void cif_engine_set_property(CifEngine *engine, guint id, const GValue *value) {
  if (id == CIF_PROP_BACKEND)
    engine->wanted = g_value_get_enum(value);
  else
    engine->device = g_value_get_int(value);
}

void cif_engine_get_property(const CifEngine *engine, guint id, GValue *value) {
  if (id == CIF_PROP_DEVICE)
    g_value_set_int(value, engine->device);
  else
    g_value_set_enum(value, (int)(id == CIF_PROP_BACKEND ? engine->wanted : engine->active));
}

/* Takes over the reference to the context. CIF_BACKEND_AUTO stands for no back end. */
static void switch_backend(CifEngine *engine, CifBackendKind kind, CifContext *context) {
  if (engine->backend)
    engine->backend->free(g_steal_pointer(&engine->backend));
  gst_clear_object(&engine->allocator);

  GST_OBJECT_LOCK(engine->element);
  CifContext *old_context = engine->context;
  guint n_threads = engine->n_threads;
  engine->context = context;
  engine->active = kind;
  GST_OBJECT_UNLOCK(engine->element);
  g_clear_pointer(&old_context, cif_context_unref);
  if (kind == CIF_BACKEND_AUTO)
    return;
  engine->backend =
      context ? cif_cuda_backend_new(context, n_threads) : cif_cpu_backend_new(n_threads);
  engine->allocator = cif_frame_allocator_new(context);
}

gboolean cif_engine_start(CifEngine *engine) {
  GST_OBJECT_LOCK(engine->element);
  CifBackendKind wanted = engine->wanted;
  int device = engine->device;
  GST_OBJECT_UNLOCK(engine->element);

  g_autoptr(GError) error = NULL;
  CifContext *context =
      wanted == CIF_BACKEND_CPU ? NULL : cif_interop_find_context(engine->element, device, &error);
  if (error && (wanted == CIF_BACKEND_CUDA || device >= 0)) {
    cif_post_error(engine->element, error);
    return FALSE;
  }
  if (error)
    GST_ELEMENT_WARNING(engine->element, RESOURCE, NOT_FOUND,
                        ("Running on the CPU. %s", error->message),
                        ("Set backend=cpu to choose the CPU without this warning"));
  switch_backend(engine, context ? CIF_BACKEND_CUDA : CIF_BACKEND_CPU, context);
  GST_INFO_OBJECT(engine->element, "started on the %s", context ? "GPU" : "CPU");
  g_object_notify(G_OBJECT(engine->element), "active-backend");
  return TRUE;
}

void cif_engine_stop(CifEngine *engine) {
  switch_backend(engine, CIF_BACKEND_AUTO, NULL);
}

CifContext *cif_engine_better_context(const CifEngine *engine, GstBuffer *buffer) {
  return engine->context ? cif_interop_other_context(buffer, engine->context, engine->device)
                         : NULL;
}

void cif_engine_move_to(CifEngine *engine, CifContext *context) {
  GST_INFO_OBJECT(engine->element, "moving to the CUDA context of the input");
  switch_backend(engine, CIF_BACKEND_CUDA, context);
}

gboolean cif_engine_takes_cuda_memory(CifEngine *engine) {
  GST_OBJECT_LOCK(engine->element);
  CifBackendKind kind = engine->active == CIF_BACKEND_AUTO ? engine->wanted : engine->active;
  GST_OBJECT_UNLOCK(engine->element);
  return kind != CIF_BACKEND_CPU && cif_interop_is_built();
}

GstCaps *cif_engine_pad_caps(CifEngine *engine, GstPad *pad) {
  return cif_caps_in_any_memory(gst_pad_get_pad_template_caps(pad),
                                cif_engine_takes_cuda_memory(engine), FALSE);
}

gboolean cif_engine_answer_query(CifEngine *engine, GstQuery *query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT)
    return FALSE;
  GST_OBJECT_LOCK(engine->element);
  CifContext *context = engine->context ? cif_context_ref(engine->context) : NULL;
  GST_OBJECT_UNLOCK(engine->element);
  gboolean answered = context && cif_interop_answer_query(engine->element, query, context);
  g_clear_pointer(&context, cif_context_unref);
  return answered;
}

static void release(CifMapping *mapping) {
  GstBuffer *buffer = cif_mapping_end(mapping);
  gst_clear_buffer(&buffer);
}

void cif_run_free(CifRun *run) {
  release(&run->input);
  release(&run->output);
  cif_plan_unref(run->job.plan);
  g_free(run);
}

static gboolean map_input(CifEngine *engine, CifRun *run, GstBuffer *input, const CifVideo *video,
                          GError **error) {
  if (!cif_mapping_begin(&run->input, &run->job.input, input, video, GST_MAP_READ, engine->context,
                         error))
    return FALSE;
  if (engine->context && !run->job.input.is_pinned)
    cif_pin_if_recurring(input, run->input.maps, engine->context, engine);
  return TRUE;
}

CifRun *cif_engine_run(CifEngine *engine, CifPlan *plan, CifBoxes boxes, GstBuffer *input,
                       const CifVideo *input_video, GstBuffer *output, const CifVideo *output_video,
                       GError **error) {
  CifRun *run = g_malloc(sizeof *run + boxes.count * sizeof *run->boxes);
  *run = (CifRun){.backend = engine->backend,
                  .job = {.plan = cif_plan_ref(plan), .max_active = engine->max_active},
                  .output.buffer = output};
  CifJob *job = &run->job;
  if (boxes.count > 0)
    job->boxes =
        (CifBoxes){memcpy(run->boxes, boxes.at, boxes.count * sizeof *run->boxes), boxes.count};
  if ((input && !map_input(engine, run, input, input_video, error)) ||
      (output && !cif_mapping_begin(&run->output, &job->output, output, output_video, GST_MAP_WRITE,
                                    engine->context, error)) ||
      !run->backend->submit(run->backend, job, error)) {
    cif_run_free(run);
    return NULL;
  }
  /* Cameras and decoders have few buffers. */
  if (output && job->progress != CIF_JOB_READING)
    release(&run->input);
  return run;
}

GstBuffer *cif_run_finish(CifRun *run, GError **error) {
  if (!run->backend->wait(run->backend, &run->job, error))
    return NULL;
  GstBuffer *result = cif_mapping_end(run->output.buffer ? &run->output : &run->input);
  release(&run->input);
  return result;
}
