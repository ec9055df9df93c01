#include "tools/video/jpeg-sampling.h"

#include "tools/video/jpeg-segments.h"

typedef struct {
  GstElement element;
  GstPad *src;
  gboolean has_started; /* until a frame has come, events wait on the sink pad */
  const char *sampling;
} CifJpegSampling;
typedef GstElementClass CifJpegSamplingClass;

G_DEFINE_TYPE(CifJpegSampling, cif_jpeg_sampling, GST_TYPE_ELEMENT)

static gboolean read_frame_header(const guint8 *data, gsize size, GstJpegFrameHdr *header) {
  GstJpegSegment segment;
  gsize offset = 0;
  while (jpeg_next_segment(data, size, &offset, &segment))
    if (jpeg_is_frame_header(&segment))
      return gst_jpeg_segment_parse_frame_header(&segment, header);
  return FALSE;
}

/* NULL for any other than these. */
static const char *sampling_in(const GstJpegFrameHdr *header) {
  static const struct {
    int across, down;
    const char *name;
  } KINDS[] = {{1, 1, "YCbCr-4:4:4"},
               {2, 1, "YCbCr-4:2:2"},
               {2, 2, "YCbCr-4:2:0"},
               {4, 1, "YCbCr-4:1:1"},
               {4, 2, "YCbCr-4:1:0"}};
  const GstJpegFrameComponent *luma = header->components;
  for (guint i = 0; i < G_N_ELEMENTS(KINDS) && header->num_components == 3; i++) {
    gboolean fits = TRUE;
    for (const GstJpegFrameComponent *chroma = luma + 1; chroma < luma + 3; chroma++)
      fits &= luma->horizontal_factor == KINDS[i].across * chroma->horizontal_factor &&
              luma->vertical_factor == KINDS[i].down * chroma->vertical_factor;
    if (fits)
      return KINDS[i].name;
  }
  return NULL;
}

static const char *sampling_of(GstBuffer *frame) {
  GstMapInfo map;
  GstJpegFrameHdr header;
  if (!gst_buffer_map(frame, &map, GST_MAP_READ))
    return NULL;
  gboolean has_header = read_frame_header(map.data, map.size, &header);
  gst_buffer_unmap(frame, &map);
  return has_header ? sampling_in(&header) : NULL;
}

static gboolean send_event(CifJpegSampling *self, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    GstCaps *given;
    gst_event_parse_caps(event, &given);
    g_autoptr(GstCaps) caps = gst_caps_copy(given);
    gst_caps_set_simple(caps, "parsed", G_TYPE_BOOLEAN, TRUE, NULL);
    if (self->sampling)
      gst_caps_set_simple(caps, "sampling", G_TYPE_STRING, self->sampling, NULL);
    gst_event_take(&event, gst_event_new_caps(caps));
  }
  return gst_pad_push_event(self->src, event);
}

static gboolean send_waiting_event(GstPad *pad, GstEvent **event, gpointer self) {
  send_event(self, gst_event_ref(*event));
  return TRUE;
}

static void start(CifJpegSampling *self, GstPad *sink) {
  self->has_started = TRUE;
  gst_pad_sticky_events_foreach(sink, send_waiting_event, self);
}

static gboolean take_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  CifJpegSampling *self = (CifJpegSampling *)parent;
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && !self->has_started)
    start(self, pad);
  if (!GST_EVENT_IS_SERIALIZED(event) || GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP ||
      self->has_started)
    return send_event(self, event);
  gst_event_unref(event);
  return TRUE;
}

static GstFlowReturn take_frame(GstPad *pad, GstObject *parent, GstBuffer *frame) {
  CifJpegSampling *self = (CifJpegSampling *)parent;
  if (!self->has_started) {
    self->sampling = sampling_of(frame);
    start(self, pad);
  }
  return gst_pad_push(self->src, frame);
}

static void cif_jpeg_sampling_init(CifJpegSampling *self) {
  GstElementClass *klass = GST_ELEMENT_GET_CLASS(self);
  GstPad *sink =
      gst_pad_new_from_template(gst_element_class_get_pad_template(klass, "sink"), "sink");
  self->src = gst_pad_new_from_template(gst_element_class_get_pad_template(klass, "src"), "src");
  gst_pad_set_event_function(sink, take_event);
  gst_pad_set_chain_function(sink, take_frame);
  gst_element_add_pad(&self->element, sink);
  gst_element_add_pad(&self->element, self->src);
}

/* decodebin plugs a parser only once in a chain. */
static void cif_jpeg_sampling_class_init(GstElementClass *klass) {
  g_autoptr(GstCaps) jpeg = gst_caps_new_empty_simple("image/jpeg");
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, jpeg));
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, jpeg));
  gst_element_class_set_static_metadata(klass, "JPEG sampling", "Codec/Parser/Image",
                                        "Names the chroma sampling of Motion JPEG",
                                        "The cudaimgfilter authors");
}

static gpointer register_element(gpointer name) {
  gst_element_register(NULL, name, GST_RANK_NONE, cif_jpeg_sampling_get_type());
  return name;
}

GstElementFactory *jpeg_sampling_factory(void) {
  static GOnce once = G_ONCE_INIT;
  return gst_element_factory_find(g_once(&once, register_element, "cudaimgjpegsampling"));
}
