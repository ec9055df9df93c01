/* cudaimg._native: readers and frames as capsules. _native.pyi has the signatures. */
#include <Python.h>

#include "python/native/device.h"
#include "python/native/frame.h"
#include "python/native/reader.h"

#define READER "cudaimg.Reader"
#define FRAME "cudaimg.Frame"
#define UNUSED_TENSOR "dltensor" /* its consumer renames it */

#define WITHOUT_GIL(statement)                                                                     \
  do {                                                                                             \
    PyThreadState *state = PyEval_SaveThread();                                                    \
    statement;                                                                                     \
    PyEval_RestoreThread(state);                                                                   \
  } while (0)

GST_PLUGIN_STATIC_DECLARE(cudaimgfilter);

static PyObject *raise_error(PyObject *type, GError *error) {
  PyErr_Format(type, "%s", error->message);
  g_error_free(error);
  return NULL;
}

static void drop_frame(PyObject *capsule) {
  Frame *frame = PyCapsule_GetPointer(capsule, FRAME);
  WITHOUT_GIL(frame_unref(frame));
}

static PyObject *frame_capsule_new(GstSample *sample) {
  GError *error = NULL;
  Frame *frame = NULL;
  WITHOUT_GIL(frame = frame_new(sample, &error));
  return frame ? PyCapsule_New(frame, FRAME, drop_frame) : raise_error(PyExc_ValueError, error);
}

static PyObject *wrap(PyObject *module, PyObject *address) {
  GstSample *sample = PyLong_AsVoidPtr(address);
  return sample ? frame_capsule_new(sample) : NULL;
}

static PyObject *time_or_none(GstClockTime time) {
  return GST_CLOCK_TIME_IS_VALID(time) ? PyLong_FromUnsignedLongLong(time) : Py_BuildValue("");
}

static PyObject *describe(PyObject *module, PyObject *capsule) {
  const Frame *frame = PyCapsule_GetPointer(capsule, FRAME);
  if (!frame)
    return NULL;
  const Layout *layout = &frame->layout;
  const GstSegment *segment = gst_sample_get_segment(frame->sample);
  GstClockTime pts = GST_BUFFER_PTS(gst_sample_get_buffer(frame->sample)),
               time = segment && segment->format == GST_FORMAT_TIME
                          ? gst_segment_to_stream_time(segment, GST_FORMAT_TIME, pts)
                          : pts;
  return Py_BuildValue(
      "NN(ii)NN",
      Py_BuildValue(layout->n_dimensions == 3 ? "(LLL)" : "(LLLL)", (long long)layout->shape[0],
                    (long long)layout->shape[1], (long long)layout->shape[2],
                    (long long)layout->shape[3]),
      PyUnicode_FromFormat("%s%d", layout->type.code == kDLFloat ? "float" : "uint",
                           layout->type.bits),
      frame->device.device_type, frame->device.device_id, time_or_none(pts), time_or_none(time));
}

static PyObject *item_new(const GstStructure *items, guint index) {
#define ENTRY(field) gst_value_array_get_value(gst_structure_get_value(items, field), index)
  double m[6];
  for (guint i = 0; i < G_N_ELEMENTS(m); i++)
    m[i] = g_value_get_double(gst_value_array_get_value(ENTRY("matrices"), i));
  g_autofree char *label = g_utf8_make_valid(g_value_get_string(ENTRY("labels")), -1);
  return Py_BuildValue("((ddd)(ddd))is", m[0], m[1], m[2], m[3], m[4], m[5],
                       g_value_get_int(ENTRY("ids")), label);
}

static PyObject *list_items(PyObject *module, PyObject *capsule) {
  const Frame *frame = PyCapsule_GetPointer(capsule, FRAME);
  if (!frame)
    return NULL;
  const GstStructure *items = layout_items(gst_sample_get_buffer(frame->sample));
  guint count = items ? gst_value_array_get_size(gst_structure_get_value(items, "ids")) : 0;
  PyObject *list = PyList_New(count);
  for (guint i = 0; list && i < count; i++) {
    PyObject *item = item_new(items, i);
    if (!item || PyList_SetItem(list, i, item) < 0)
      Py_CLEAR(list);
  }
  return list;
}

static void drop_unused_tensor(PyObject *capsule) {
  if (PyCapsule_IsValid(capsule, UNUSED_TENSOR)) {
    DLManagedTensor *tensor = PyCapsule_GetPointer(capsule, UNUSED_TENSOR);
    tensor->deleter(tensor);
  }
}

static PyObject *lend(PyObject *module, PyObject *arguments) {
  enum { NO_STREAM = -1 };
  PyObject *capsule = NULL;
  Py_ssize_t stream = 0;
  Frame *frame = PyArg_ParseTuple(arguments, "On", &capsule, &stream)
                     ? PyCapsule_GetPointer(capsule, FRAME)
                     : NULL;
  if (!frame)
    return NULL;
  GError *error = NULL;
  if (frame->device.device_type == kDLCUDA && stream != NO_STREAM)
    WITHOUT_GIL(device_order(frame->device.device_id, gst_sample_get_buffer(frame->sample),
                             (gpointer)stream, &error));
  return error ? raise_error(PyExc_BufferError, error)
               : PyCapsule_New(frame_lend(frame), UNUSED_TENSOR, drop_unused_tensor);
}

static void drop_reader(PyObject *capsule) {
  Reader *reader = PyCapsule_GetPointer(capsule, READER);
  WITHOUT_GIL(reader_free(reader));
}

static PyObject *start(PyObject *module, PyObject *arguments) {
  const char *uri = NULL, *elements = NULL, *caps = NULL;
  if (!PyArg_ParseTuple(arguments, "sss", &uri, &elements, &caps))
    return NULL;
  GError *error = NULL;
  Reader *reader = NULL;
  WITHOUT_GIL(reader = reader_new(uri, elements, caps, &error));
  return reader ? PyCapsule_New(reader, READER, drop_reader) : raise_error(PyExc_ValueError, error);
}

static PyObject *pull(PyObject *module, PyObject *capsule) {
  Reader *reader = PyCapsule_GetPointer(capsule, READER);
  if (!reader)
    return NULL;
  g_autoptr(GstSample) sample = NULL;
  /* Python handles Ctrl-C between calls. */
  WITHOUT_GIL(sample = reader_pull(reader, 50 * GST_MSECOND));
  return sample ? frame_capsule_new(sample) : Py_BuildValue("");
}

static PyObject *has_ended(PyObject *module, PyObject *capsule) {
  Reader *reader = PyCapsule_GetPointer(capsule, READER);
  return reader ? PyBool_FromLong(gst_app_sink_is_eos(reader->sink)) : NULL;
}

static PyObject *next_problem(PyObject *module, PyObject *capsule) {
  Reader *reader = PyCapsule_GetPointer(capsule, READER);
  if (!reader)
    return NULL;
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(GST_ELEMENT_BUS(reader->pipeline),
                                                       GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
  if (!message)
    return Py_BuildValue("");
  gboolean is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  g_autoptr(GError) error = NULL;
  g_autofree char *details = NULL;
  (is_error ? gst_message_parse_error : gst_message_parse_warning)(message, &error, &details);
  return Py_BuildValue("Nyy", PyBool_FromLong(is_error), error->message, details ? details : "");
}

static PyObject *stop(PyObject *module, PyObject *capsule) {
  Reader *reader = PyCapsule_GetPointer(capsule, READER);
  if (!reader)
    return NULL;
  WITHOUT_GIL(reader_stop(reader));
  return Py_BuildValue("");
}

static PyObject *finish(PyObject *module, PyObject *unused) {
  WITHOUT_GIL(device_finish());
  return Py_BuildValue("");
}

/* The module has the plugin in it. A process can load only one copy, so another that GStreamer has
 * found comes first, unless that is too old to make tensors. */
static void provide_elements(void) {
  g_autoptr(GstPlugin) other = gst_registry_find_plugin(gst_registry_get(), "cudaimgfilter");
  g_autoptr(GstElementFactory) tensor = gst_element_factory_find("cudaimgtensor");
  if (!other || !(tensor || gst_plugin_is_loaded(other)))
    GST_PLUGIN_STATIC_REGISTER(cudaimgfilter);
}

PyMODINIT_FUNC PyInit__native(void) {
  static PyMethodDef functions[] = {
      {"wrap", wrap, METH_O, NULL},
      {"describe", describe, METH_O, NULL},
      {"list_items", list_items, METH_O, NULL},
      {"lend", lend, METH_VARARGS, NULL},
      {"start", start, METH_VARARGS, NULL},
      {"pull", pull, METH_O, NULL},
      {"has_ended", has_ended, METH_O, NULL},
      {"next_problem", next_problem, METH_O, NULL},
      {"stop", stop, METH_O, NULL},
      {"finish", finish, METH_NOARGS, NULL},
      {0},
  };
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cudaimg._native", .m_size = -1,
                                   .m_methods = functions};
  GError *error = NULL;
  if (!gst_init_check(NULL, NULL, &error))
    return raise_error(PyExc_ImportError, error);
  provide_elements();
  return PyModule_Create(&definition);
}
