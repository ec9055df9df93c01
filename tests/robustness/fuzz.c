/* A libFuzzer target: its bytes choose caps, queries, properties, metas and buffers for the CPU
 * back end. */
#include "fuzz.h"

#include "gst/common/video.h"
#include "support/ledger.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"
#include "tests/support/tensor.h"

#include <math.h>
#include <stdio.h>

#if WITH_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

/* Larger frames take the out-of-memory path, which keeps each run short. */
enum { MAX_ALLOCATION = 1 << 20, MAX_INPUT_BYTES = 1 << 17, MAX_STEPS = 24 };

#define CALM "max-in-flight=1 n-threads=1"

typedef struct {
  const guint8 *next, *end;
  Rig *rig;
  gboolean makes_tensors;
  GstVideoInfo video; /* of the latest caps that were valid */
  GstBuffer *mask;    /* that all segmentation results share, so that its count shows a leak */
} Fuzz;

static guint8 take_byte(Fuzz *fuzz) {
  return fuzz->next < fuzz->end ? *fuzz->next++ : 0;
}

#define TAKE_ONE(fuzz, array) ((array)[take_byte(fuzz) % G_N_ELEMENTS(array)])

static guint64 take_bytes(Fuzz *fuzz, int count) {
  guint64 value = 0;
  while (count-- > 0)
    value = value << 8 | take_byte(fuzz);
  return value;
}

/* Mostly small; else at some limit, or anything. */
static int take_int(Fuzz *fuzz) {
  static const int edges[] = {-1,    255,   256,   577,      2048,         4095,         32767,
                              32768, 32769, 65536, G_MININT, G_MAXINT - 1, G_MAXINT / 2, G_MAXINT};
  guint8 kind = take_byte(fuzz);
  return kind < 160   ? kind / 2
         : kind < 200 ? 159 - kind
         : kind < 230 ? TAKE_ONE(fuzz, edges)
                      : (int)take_bytes(fuzz, kind < 245 ? 2 : 4);
}

static double take_double(Fuzz *fuzz) {
  static const double edges[] = {NAN,  INFINITY,      -INFINITY, -0.0, 5e-324, 1e-300, 1e-9,
                                 1e6,  1e308,         90,        -90,  180,    270,    360,
                                 -360, 89.9999999999, 100};
  guint8 kind = take_byte(fuzz);
  if (kind < 192)
    return take_int(fuzz) / (kind % 2 ? 16.0 : 1);
  if (kind < 240)
    return TAKE_ONE(fuzz, edges);
  union {
    guint64 bits;
    double number;
  } any = {take_bytes(fuzz, 8)};
  return any.number;
}

static void take_regions(Fuzz *fuzz, GValue *value) {
  g_autoptr(GString) text = g_string_new("<");
  for (int box = take_byte(fuzz) % 4; box > 0; box--) {
    g_string_append_c(text, '<');
    for (int n = take_byte(fuzz) < 250 ? 4 : 3; n > 0; n--)
      g_string_append_printf(text, "%d%s", take_int(fuzz), n > 1 ? "," : box > 1 ? ">," : ">");
  }
  g_assert_true(gst_value_deserialize(value, g_string_append_c(text, '>')->str));
}

static void take_numbers(Fuzz *fuzz, GValue *value) {
  static const int counts[] = {1, 1, 1, 3, 3, 3, 0, 2, 4, 5, 8, 9};
  g_auto(GValue) number = G_VALUE_INIT;
  g_value_init(&number, G_TYPE_DOUBLE);
  for (int i = TAKE_ONE(fuzz, counts); i > 0; i--) {
    g_value_set_double(&number, take_double(fuzz));
    gst_value_array_append_value(value, &number);
  }
}

static void change_property(Fuzz *fuzz) {
  guint count;
  GObject *filter = G_OBJECT(fuzz->rig->filter);
  g_autofree GParamSpec **specs =
      g_object_class_list_properties(G_OBJECT_GET_CLASS(filter), &count);
  GParamSpec *spec = specs[take_byte(fuzz) % count];
  if (!(spec->flags & GST_PARAM_MUTABLE_PLAYING) && !g_str_equal(spec->name, "video-direction"))
    return;
  g_auto(GValue) value = G_VALUE_INIT;
  g_value_init(&value, spec->value_type);
  if (GST_VALUE_HOLDS_ARRAY(&value))
    (g_str_equal(spec->name, "mean") || g_str_equal(spec->name, "std")
         ? take_numbers
         : take_regions)(fuzz, &value);
  else if (G_VALUE_HOLDS_DOUBLE(&value))
    g_value_set_double(&value, take_double(fuzz));
  else if (G_VALUE_HOLDS_STRING(&value))
    g_value_set_string(&value, take_byte(fuzz) % 2 ? "face" : NULL);
  else if (G_VALUE_HOLDS_FLAGS(&value))
    g_value_set_flags(&value, take_byte(fuzz));
  else if (G_VALUE_HOLDS_ENUM(&value))
    g_value_set_enum(&value, take_byte(fuzz) % 11);
  else if (G_VALUE_HOLDS_BOOLEAN(&value))
    g_value_set_boolean(&value, take_byte(fuzz) % 2);
  else if (G_VALUE_HOLDS_UINT64(&value))
    g_value_set_uint64(&value, take_bytes(fuzz, 8));
  else if (G_VALUE_HOLDS_UINT(&value))
    g_value_set_uint(&value, take_int(fuzz));
  else
    g_value_set_int(&value, take_int(fuzz));
  g_object_set_property(filter, spec->name, &value);
}

static void take_fraction(Fuzz *fuzz, GstCaps *caps, const char *field) {
  int numerator = take_int(fuzz), denominator = take_int(fuzz);
  if (denominator > 0 && numerator > G_MININT)
    gst_caps_set_simple(caps, field, GST_TYPE_FRACTION, numerator, denominator, NULL);
}

/* The bits of `fields` say which to give. */
static GstCaps *take_caps(Fuzz *fuzz, guint8 fields) {
  static const char *const texts[][2] = {{"interlace-mode", "interleaved"},
                                         {"interlace-mode", "mixed"},
                                         {"interlace-mode", "fields"},
                                         {"interlace-mode", "alternate"},
                                         {"chroma-site", "mpeg2"},
                                         {"chroma-site", "cosited"},
                                         {"chroma-site", "dv"},
                                         {"chroma-site", "nonsense"},
                                         {"colorimetry", "bt2020"},
                                         {"colorimetry", "1:4:0:0"},
                                         {"colorimetry", "sRGB"},
                                         {"colorimetry", "nonsense"},
                                         {"colorimetry", "bt2100-pq"},
                                         {"colorimetry", "bt2100-hlg"},
                                         {"colorimetry", "1:0:0:0"},
                                         {"colorimetry", "2:1:1:11"},
                                         {"content-light-level", "1:1"},
                                         {"content-light-level", "65535:0"},
                                         {"content-light-level", "nonsense"},
                                         {"mastering-display-info", "0:0:0:0:0:0:0:0:4294967295:0"},
                                         {"multiview-mode", "side-by-side"},
                                         {"pixel-aspect-ratio", "nonsense"}};
  GstCaps *caps = gst_caps_new_empty_simple("video/x-raw");
  if (fields & 1)
    gst_caps_set_simple(caps, "width", G_TYPE_INT, take_int(fuzz), NULL);
  if (fields & 2)
    gst_caps_set_simple(caps, "height", G_TYPE_INT, take_int(fuzz), NULL);
  if (fields & 4)
    take_fraction(fuzz, caps, "pixel-aspect-ratio");
  if (fields & 8)
    take_fraction(fuzz, caps, "framerate");
  for (int i = fields >> 4 & 3; i > 0; i--) {
    const char *const *text = TAKE_ONE(fuzz, texts);
    gst_caps_set_simple(caps, text[0], G_TYPE_STRING, text[1], NULL);
  }
  return caps;
}

static void take_bayer_format(Fuzz *fuzz, GstCaps *caps) {
  static const char *const patterns[] = {"rggb", "grbg", "gbrg", "bggr"};
  static const char *const depths[] = {"", "10le", "12be", "14le", "16be", "11le"};
  const char *pattern = TAKE_ONE(fuzz, patterns), *depth = TAKE_ONE(fuzz, depths);
  g_autofree char *format = g_strconcat(pattern, depth, NULL);
  gst_structure_set_name(gst_caps_get_structure(caps, 0), "video/x-bayer");
  gst_caps_set_simple(caps, "format", G_TYPE_STRING, format, NULL);
}

static void take_format(Fuzz *fuzz, GstCaps *caps) {
  if (take_byte(fuzz) < 224)
    gst_caps_set_simple(caps, "format", G_TYPE_STRING, TAKE_ONE(fuzz, all_formats).name, NULL);
  else
    take_bayer_format(fuzz, caps);
}

/* Whatever a neighbour may put in a query: fixed or not, with any features, of any kind. */
static GstCaps *take_any_caps(Fuzz *fuzz) {
  static const char *const odd[] = {
      "ANY",
      "EMPTY",
      "audio/x-raw",
      "video/x-raw",
      "video/x-bayer",
      "video/x-raw(ANY)",
      "video/x-raw,format={NV12,RGB16},width=[1,9],height={2,4},pixel-aspect-ratio=[0/1,9/1]",
      "video/x-raw,format=7,width=wide,height=1.5,framerate=30,colorimetry=3,interlace-mode=1",
      "video/x-raw,format=NV12,width=[2,64,2],height=48",
      "video/x-raw,colorimetry={bt709,nonsense},chroma-site={jpeg,dv}",
      "video/x-raw,format=DMA_DRM,drm-format=NV12,width=8,height=8"};
  static const char *const features[] = {"memory:CUDAMemory",
                                         "memory:GLMemory",
                                         "ANY",
                                         "format:Interlaced",
                                         "meta:GstVideoOverlayComposition",
                                         "memory:SystemMemory,meta:GstVideoOverlayComposition",
                                         "memory:CUDAMemory,meta:GstVideoOverlayComposition"};
  guint8 kind = take_byte(fuzz);
  if (kind < 64)
    return gst_caps_from_string(TAKE_ONE(fuzz, odd));
  GstCaps *caps = take_caps(fuzz, take_byte(fuzz) | (kind & 1 ? 3 : 0));
  if (kind & 2)
    take_format(fuzz, caps);
  else
    gst_caps_set_simple(
        caps, "format", G_TYPE_STRING,
        gst_video_format_to_string(1 + take_byte(fuzz) % GST_VIDEO_FORMAT_NV12_10BE_8L128), NULL);
  if (kind & 4)
    gst_caps_set_features(caps, 0, gst_caps_features_from_string(TAKE_ONE(fuzz, features)));
  return kind < 240 ? caps : gst_caps_merge(caps, gst_caps_from_string(TAKE_ONE(fuzz, odd)));
}

static void change_input(Fuzz *fuzz) {
  guint8 fields = take_byte(fuzz);
  g_autoptr(GstCaps) caps = take_caps(fuzz, fields == 255 ? take_byte(fuzz) : fields | 3);
  take_format(fuzz, caps);
  CifVideo video;
  if (rig_try_caps(fuzz->rig, gst_caps_ref(caps)) &&
      cif_video_from_caps(&video, caps, "input", NULL))
    fuzz->video = video.info;
}

static GstCaps *take_tensor_caps(Fuzz *fuzz) {
  static const char *const others[] = {"",
                                       "",
                                       "",
                                       "",
                                       ",types={uint8,float16}",
                                       ",dimensions=7",
                                       ",dimensions=(string){9:9:3,x}",
                                       ",num_tensors=[1,16],framerate=[0/1,99/1]",
                                       ",format=flexible"};
  g_autoptr(GString) text = g_string_new(TENSOR_CAPS);
  int width = take_int(fuzz), height = take_int(fuzz), kind = take_byte(fuzz);
  if (kind & 1)
    g_string_append_printf(text, ",dimensions=(string)%d:%d:3:%d", width, height, kind >> 1 & 1);
  return gst_caps_from_string(g_string_append(text, TAKE_ONE(fuzz, others))->str);
}

/* One structure or two, each with a format or open to any. */
static void change_output(Fuzz *fuzz) {
  GstCaps *all = fuzz->makes_tensors ? take_tensor_caps(fuzz) : gst_caps_new_empty();
  for (guint8 fields = 128; fields & 128 && gst_caps_get_size(all) < 2;) {
    fields = take_byte(fuzz);
    GstCaps *caps = take_caps(fuzz, fields);
    if (fields & 64)
      take_format(fuzz, caps);
    gst_caps_append(all, caps);
  }
  gst_harness_set_sink_caps(fuzz->rig->harness, all);
}

static void confuse_output(Fuzz *fuzz) {
  gst_harness_set_sink_caps(fuzz->rig->harness, take_any_caps(fuzz));
}

#if WITH_ANALYTICS
static gboolean refuse(GstBuffer *output, GstAnalyticsMtd *result, GstBuffer *input, GQuark type,
                       gpointer data) {
  return FALSE;
}

static void take_result(Fuzz *fuzz, GstAnalyticsRelationMeta *results) {
  static const GstAnalyticsMtdImpl stubborn = {.name = "stubborn", .mtd_meta_transform = refuse};
  GQuark label = g_quark_from_static_string("face");
  GstAnalyticsMtd added;
  int box[4];
  FOR_EACH (number, box)
    *number = take_int(fuzz);
  switch (take_byte(fuzz) % 6) {
  case 0:
    gst_analytics_relation_meta_add_one_cls_mtd(results, 1, label, &added);
    break;
  case 1:
    gst_analytics_relation_meta_add_mtd(results, &stubborn, take_byte(fuzz), &added);
    break;
#if GST_CHECK_VERSION(1, 26, 0)
  case 2:
    gst_analytics_relation_meta_add_segmentation_mtd(
        results, gst_buffer_ref(fuzz->mask), GST_SEGMENTATION_TYPE_INSTANCE, 1, (guint[]){1},
        box[0], box[1], box[2], box[3], &added);
    break;
  case 3:
    gst_analytics_relation_meta_add_oriented_od_mtd(results, label, box[0], box[1], box[2], box[3],
                                                    (float)take_double(fuzz), 1, &added);
    break;
#endif
  default:
    gst_analytics_relation_meta_add_od_mtd(results, label, box[0], box[1], box[2], box[3], 1,
                                           &added);
  }
  gst_analytics_relation_meta_set_relation(results, GST_ANALYTICS_REL_TYPE_RELATE_TO, added.id,
                                           take_byte(fuzz) % (added.id + 1));
}
#endif

/* A copy leaves the results that refuse it with no kind. */
static GstBuffer *take_analytics(Fuzz *fuzz, GstBuffer *buffer) {
#if WITH_ANALYTICS
  GstAnalyticsRelationMeta *results = gst_buffer_add_analytics_relation_meta(buffer);
  for (int i = take_byte(fuzz) % 8; i > 0; i--)
    take_result(fuzz, results);
  if (take_byte(fuzz) % 2) {
    g_autoptr(GstBuffer) original = buffer;
    return gst_buffer_copy(original);
  }
#endif
  return buffer;
}

static void take_video_meta(Fuzz *fuzz, GstBuffer *buffer) {
  GstVideoInfo *video = &fuzz->video;
  GstVideoMeta *meta =
      gst_buffer_add_video_meta_full(buffer, 0, video->finfo->format, video->width, video->height,
                                     video->finfo->n_planes, video->offset, video->stride);
  meta->width += take_int(fuzz);
  meta->height += take_int(fuzz);
  for (guint i = 0; i < meta->n_planes; i++) {
    meta->offset[i] += take_int(fuzz);
    meta->stride[i] = (int)(meta->stride[i] * (take_byte(fuzz) < 224 ? 1U : -1U) + take_int(fuzz));
  }
}

static void take_metas(Fuzz *fuzz, GstBuffer *buffer, guint8 kinds) {
  if (kinds & 1)
    take_video_meta(fuzz, buffer);
  if (kinds & 2) {
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(buffer);
    crop->x = take_int(fuzz);
    crop->y = take_int(fuzz);
    crop->width = (guint)fuzz->video.width + take_int(fuzz);
    crop->height = fuzz->video.height;
  }
  for (int i = kinds >> 2 & 3; i > 0; i--) {
    int box[4];
    FOR_EACH (number, box)
      *number = take_int(fuzz);
    gst_buffer_add_video_region_of_interest_meta(buffer, i % 2 ? "face" : "car", box[0], box[1],
                                                 box[2], box[3]);
  }
}

/* Each memory is a heap block of its exact size, so that AddressSanitizer guards both its ends. */
static GstBuffer *take_buffer(Fuzz *fuzz) {
  guint8 kinds = take_byte(fuzz);
  gint64 wanted = (gint64)fuzz->video.size + (kinds & 16 ? take_int(fuzz) : 0);
  GstBuffer *buffer = gst_buffer_new();
  for (gsize left = CLAMP(wanted, 0, MAX_INPUT_BYTES), size; left > 0; left -= size) {
    size = kinds & 32 && gst_buffer_n_memory(buffer) < 3 ? 1 + take_bytes(fuzz, 2) % left : left;
    guint8 *data = g_malloc(size);
    for (gsize i = 0; i < size; i++)
      data[i] = i * i % 3 ? 255 : i;
    gst_buffer_append_memory(buffer, gst_memory_new_wrapped(0, data, size, 0, size, data, g_free));
  }
  if (kinds & 64)
    GST_BUFFER_FLAG_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  if (kinds & 128)
    buffer = take_analytics(fuzz, buffer);
  take_metas(fuzz, buffer, kinds);
  return buffer;
}

/* A frame comes out, or is refused; an error always comes with a message. */
static void push_frame(Fuzz *fuzz) {
  Rig *rig = fuzz->rig;
  if (!fuzz->video.finfo)
    return;
  GstFlowReturn flow = gst_pad_push(rig->harness->srcpad, take_buffer(fuzz));
  if (flow == GST_FLOW_OK) {
    gst_sample_unref(rig_pull(rig));
    return;
  }
  g_assert_true(flow == GST_FLOW_NOT_NEGOTIATED ||
                (flow == GST_FLOW_ERROR && g_async_queue_length(rig->errors) > 0));
  rig_assert_no_frame(rig);
}

static void flush(Fuzz *fuzz) {
  if (!fuzz->video.finfo)
    return;
  gst_harness_push_event(fuzz->rig->harness, gst_event_new_flush_start());
  gst_harness_push_event(fuzz->rig->harness, gst_event_new_flush_stop(TRUE));
  for (GstMessage *error; (error = g_async_queue_try_pop(fuzz->rig->errors));)
    gst_message_unref(error);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_harness_push_event(fuzz->rig->harness, gst_event_new_segment(&segment));
}

static void tag_or_end(Fuzz *fuzz) {
  static const char *const orientations[] = {"rotate-90", "flip-rotate-270", "rotate-0",
                                             "nonsense"};
  GstHarness *harness = fuzz->rig->harness;
  if (take_byte(fuzz) % 4) {
    GstTagList *tags =
        gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, TAKE_ONE(fuzz, orientations), NULL);
    gst_harness_push_event(harness, gst_event_new_tag(tags));
  } else {
    gst_harness_push_event(harness, gst_event_new_eos());
    gst_harness_push_event(harness, gst_event_new_stream_start("next"));
  }
}

static void ask(Fuzz *fuzz) {
  GstHarness *harness = fuzz->rig->harness;
  gst_caps_unref(gst_pad_peer_query_caps(harness->srcpad, NULL));
  gst_caps_unref(gst_pad_peer_query_caps(harness->sinkpad, NULL));
  gst_harness_query_latency(harness);
  double x = take_double(fuzz), y = take_double(fuzz);
  gst_harness_push_upstream_event(harness, gst_navigation_event_new_mouse_move(x, y, 0));
}

static void ask_with_caps(Fuzz *fuzz) {
  guint8 kind = take_byte(fuzz);
  GstHarness *harness = fuzz->rig->harness;
  GstPad *pad = kind & 1 ? harness->srcpad : harness->sinkpad;
  g_autoptr(GstCaps) caps = take_any_caps(fuzz);
  gst_caps_unref(gst_pad_peer_query_caps(pad, caps));
  if (gst_caps_is_fixed(caps))
    gst_pad_peer_query_accept_caps(pad, caps);
  g_autoptr(GstQuery) query = gst_query_new_allocation(kind < 250 ? caps : NULL, kind & 2);
  if (gst_pad_peer_query(harness->srcpad, query) && gst_query_get_n_allocation_pools(query) > 0) {
    guint size = 0;
    gst_query_parse_nth_allocation_pool(query, 0, NULL, &size, NULL, NULL);
    g_assert_cmpuint(size, >, 0);
  }
}

/* GObject refuses a value outside a property's range with a warning; any other is a finding. */
static void judge_log(const char *domain, GLogLevelFlags level, const char *text, gpointer unused) {
  if (level <= G_LOG_LEVEL_WARNING && !strstr(text, "invalid or out of range for property"))
    test_fail("%s: %s", domain, text);
}

void fuzz_prepare(void) {
  g_log_set_always_fatal(G_LOG_LEVEL_ERROR);
  g_log_set_default_handler(judge_log, NULL);
  ledger_limit_allocations(MAX_ALLOCATION);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  gst_init(NULL, NULL);
  fuzz_prepare();
  return 0;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
  static void (*const steps[])(Fuzz *) = {
      push_frame,      push_frame,    change_property, change_property, change_property,
      change_property, change_input,  change_output,   flush,           ask,
      tag_or_end,      ask_with_caps, confuse_output};
  Fuzz fuzz = {.next = data, .end = data + size};
  fuzz.makes_tensors = take_byte(&fuzz) >= 192;
  fuzz.rig = fuzz.makes_tensors ? tensor_rig_new(test_backend(), CALM) : rig_new(CALM);
  fuzz.mask = gst_buffer_new_and_alloc(4);
  gst_buffer_add_video_meta(fuzz.mask, 0, GST_VIDEO_FORMAT_GRAY8, 4, 1);
  if (fuzz.makes_tensors)
    g_object_set(fuzz.rig->filter, "source", take_byte(&fuzz) % 2, NULL);
  else
    g_object_set(fuzz.rig->filter, "op", take_byte(&fuzz), NULL);
  change_input(&fuzz);
  for (int i = 0; i < MAX_STEPS && fuzz.next < fuzz.end; i++)
    TAKE_ONE(&fuzz, steps)(&fuzz);
  push_frame(&fuzz);
  rig_free(fuzz.rig);
  g_assert_cmpint(GST_MINI_OBJECT_REFCOUNT_VALUE(fuzz.mask), ==, 1);
  gst_buffer_unref(fuzz.mask);
  return 0;
}
