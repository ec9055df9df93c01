#include "round.h"

#include "tests/support/reference.h"
#include "tests/support/tensor.h"

const Shape shapes[N_SHAPES] = {{"GRAY8", 48, 32}, {"GRAY16_LE", 33, 17}, {"NV12", 48, 32},
                                {"I420", 35, 21},  {"YUY2", 40, 24},      {"RGBA", 32, 16}};

#define DIRECTIONS                                                                                 \
  {                                                                                                \
    "video-direction", 3, {                                                                        \
      "identity", "180", "auto"                                                                    \
    }                                                                                              \
  }

/* Boxes that cover any frame, since others would depend on the size that they first met. */
#define REGIONS                                                                                    \
  {                                                                                                \
    "regions", 3, {                                                                                \
      "<>", "<<0,0,99,99>>", "<<-2,0,99,99>,<0,-9,99,99>>"                                         \
    }                                                                                              \
  }

/* The first values are in force at the start. */
const Subject filter_subject = {"cudaimgfilter",
                                "redact-style=blur sigma=1 scale-factor=0.75 offset-x=2",
                                "video/x-raw",
                                {{"op",
                                  8,
                                  {"none", "negate+rotate", "blur", "reflect+translate", "rotate",
                                   "scale", "redact", "redact+negate"}},
                                 {"angle", 2, {"90", "30"}},
                                 DIRECTIONS,
                                 REGIONS}};

const Subject tensor_subject = {"cudaimgtensor",
                                "height=9 video-direction=identity",
                                TENSOR_CAPS,
                                {{"source", 2, {"frame", "regions"}},
                                 {"type", 3, {"float32", "float16", "uint8"}},
                                 DIRECTIONS,
                                 REGIONS}};

static GMutex cache_lock;

const Image *judge_picture(int shape, int picture) {
  static Image *pictures[N_SHAPES][N_PICTURES];
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache_lock);
  if (!pictures[shape][picture])
    pictures[shape][picture] =
        image_new_noise(shapes[shape].format, shapes[shape].width, shapes[shape].height, picture);
  return pictures[shape][picture];
}

static char *describe(const Subject *subject, Setting setting, const Item *item) {
  const Property *properties = subject->properties;
  GString *text = g_string_new(subject->fixed_properties);
  for (int i = 0; i < N_PROPERTIES; i++) {
    const char *value = properties[i].values[setting.value[i]];
    if (g_str_equal(value, "auto"))
      value = item->is_turned_by_tag ? "90r" : "identity";
    g_string_append_printf(text, " %s=%s", properties[i].name, value);
  }
  return g_string_free(text, FALSE);
}

/* The properties are set once it has started, when idle regions are no error. */
static GstSample *calm_tensor(const Image *input, const char *setting) {
  g_autoptr(Rig) rig = tensor_rig_new("cpu", "max-in-flight=1");
  set_properties(rig->filter, setting);
  rig_set_caps(rig, input, NULL);
  return rig_process(rig, image_to_buffer(input));
}

static GHashTable *tensors[N_SHAPES][N_PICTURES];

void judge_forget_tensors(void) {
  for (int shape = 0; shape < N_SHAPES; shape++)
    for (int picture = 0; picture < N_PICTURES; picture++)
      g_clear_pointer(&tensors[shape][picture], g_hash_table_unref);
}

/* The reference's Image, or the GstSample of a tensor element that is left in peace. */
static gpointer right_output(const Subject *subject, const Item *item, const char *setting) {
  static GHashTable *images[N_SHAPES][N_PICTURES];
  const Image *input = judge_picture(item->shape, item->picture);
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache_lock);
  gboolean is_tensor = subject == &tensor_subject;
  GHashTable **by_setting = &(is_tensor ? tensors : images)[item->shape][item->picture];
  if (!*by_setting)
    *by_setting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                        is_tensor ? (GDestroyNotify)gst_sample_unref : NULL);
  if (!g_hash_table_contains(*by_setting, setting))
    g_hash_table_insert(*by_setting, g_strdup(setting),
                        is_tensor ? (gpointer)calm_tensor(input, setting)
                                  : reference_filter(input, NULL, setting, NULL));
  return g_hash_table_lookup(*by_setting, setting);
}

guint64 judge_expect(Round *round, Item item) {
  ROUND_LOCKED(round);
  item.number = ++round->n_items;
  item.first_setting = round->settings->len - 1 - round->is_setting;
  item.last_setting = G_MAXUINT;
  g_queue_push_tail(&round->expected, g_memdup2(&item, sizeof item));
  g_cond_broadcast(&round->changed);
  return item.number;
}

static gboolean is_explained(Round *round, GstFlowReturn flow) {
  if (flow == GST_FLOW_ERROR || flow == GST_FLOW_EOS)
    return round->refusals[flow == GST_FLOW_EOS]-- > 0;
  if (flow == GST_FLOW_NOT_LINKED)
    return round->was_unlinked;
  /* The last stands for an event that was not taken. */
  return flow == GST_FLOW_OK || flow == GST_FLOW_CUSTOM_ERROR;
}

void judge_pushed(Round *round, guint64 number, GstFlowReturn flow) {
  ROUND_LOCKED(round);
  if (!round->is_interrupted && !is_explained(round, flow))
    round_fail(round, "item %" G_GUINT64_FORMAT " got the flow %s for no reason", number,
               gst_flow_get_name(flow));
  Item *item = g_queue_peek_tail(&round->expected);
  if (item && item->number == number) {
    item->last_setting = round->settings->len - 1;
    item->may_be_lost = flow != GST_FLOW_OK;
  }
}

static const Item *first_due(Round *round) {
  for (GList *link = round->expected.head; link && !round->is_interrupted; link = link->next)
    if (!((Item *)link->data)->may_be_lost)
      return link->data;
  return NULL;
}

void judge_all_out(Round *round, gboolean may_wait) {
  ROUND_LOCKED(round);
  while (may_wait && first_due(round))
    g_cond_wait(&round->changed, &round->lock);
  if (first_due(round))
    round_fail(round, "item %" G_GUINT64_FORMAT " was left behind", first_due(round)->number);
}

void judge_forget(Round *round) {
  ROUND_LOCKED(round);
  g_queue_clear_full(&round->expected, g_free);
  round->refusals[0] = round->refusals[1] = 0;
}

/* Under the lock. */
static Item *take_item(Round *round, guint64 number) {
  const Item *due = first_due(round);
  if (due && due->number < number)
    round_fail(round, "item %" G_GUINT64_FORMAT " was lost or overtaken", due->number);
  Item *item;
  while ((item = g_queue_pop_head(&round->expected)) && item->number < number)
    g_free(item);
  if (!item || item->number != number)
    round_fail(round, "item %" G_GUINT64_FORMAT " is repeated, late or from before a flush",
               number);
  g_cond_broadcast(&round->changed);
  return item;
}

static GstPadProbeReturn judge_frame(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Round *round = data;
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER(info);
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  if (!caps) /* The filter is stopping, and has cleared its pad. */
    return GST_PAD_PROBE_DROP;
  g_autoptr(GstSample) sample = gst_sample_new(buffer, caps, NULL, NULL);
  g_autoptr(Image) got = round->subject == &filter_subject ? image_from_sample(sample) : NULL;

  ROUND_LOCKED(round);
  g_autofree Item *item = take_item(round, GST_BUFFER_OFFSET(buffer));
  round->n_frames_out++;
  round->segment_due = item->segment;
  g_autoptr(GString) tried = g_string_new(NULL);
  for (guint i = item->first_setting; i <= MIN(item->last_setting, round->settings->len - 1); i++) {
    g_autofree char *setting =
        describe(round->subject, g_array_index(round->settings, Setting, i), item);
    gpointer right = right_output(round->subject, item, setting);
    if (got ? image_matches(got, right) : tensors_are_same(sample, right))
      return GST_PAD_PROBE_OK;
    g_string_append_printf(tried, "\n  %s", setting);
  }
  Shape shape = shapes[item->shape];
  round_fail(round, "frame %" G_GUINT64_FORMAT ", %s %dx%d, came out as %s and shows none of:%s",
             item->number, shape.format, shape.width, shape.height, gst_caps_to_string(caps),
             tried->str);
}

static GstPadProbeReturn judge_event(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Round *round = data;
  const GstStructure *structure = gst_event_get_structure(GST_PAD_PROBE_INFO_EVENT(info));
  guint64 number;
  if (structure && gst_structure_get_uint64(structure, "item", &number)) {
    ROUND_LOCKED(round);
    g_free(take_item(round, number));
  }
  return GST_PAD_PROBE_OK;
}

static GstBusSyncReply judge_message(GstBus *bus, GstMessage *message, gpointer data) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    round_fail(data, "error: %s", message_text(message));
  gst_message_unref(message);
  return GST_BUS_DROP;
}

/* The filter's own pad shows the frames that then find no link, too. */
void judge_attach(Round *round) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(round->filter, "src");
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, judge_frame, round, NULL);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, judge_event, round, NULL);
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_bus_set_sync_handler(bus, judge_message, round, NULL);
  gst_element_set_bus(round->filter, bus);
}
