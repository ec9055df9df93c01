#include "tools/video/tags.h"

#include "tools/report.h"

/* They say nothing of the content. */
static const char *const ALWAYS_KEPT[] = {GST_TAG_IMAGE_ORIENTATION, GST_TAG_LANGUAGE_CODE, NULL};

/* Every muxer writes these. */
static const char *const TEXTS[] = {GST_TAG_TITLE, GST_TAG_ARTIST,    GST_TAG_COMMENT,
                                    GST_TAG_GENRE, GST_TAG_COPYRIGHT, NULL};

/* They describe the old encoding, so nobody misses them. */
static const char *const TECHNICAL =
    "codec|bitrate|^(encoder|container-|has-crc|channel-mode|serial|application-name|duration|"
    "private-|mxf-|handler_name|vendor_id|bps|number_of_|_statistics_|language|major_brand|"
    "minor_version|compatible_brands|waveformat)";

static gboolean is_kept(const Job *job, const char *tag) {
  return g_strv_contains(ALWAYS_KEPT, tag) ||
         (job->muxer && !job->redacts && g_strv_contains(TEXTS, tag));
}

/* matroskamux takes the date as a property, before it writes its header. */
static gboolean keep_date(const Job *job, const GstTagList *tags) {
  g_autoptr(GstDateTime) date = NULL;
  if (job->redacts || !(job->format.holds & TRAIT_DATE) ||
      !gst_tag_list_get_date_time(tags, GST_TAG_DATE_TIME, &date) ||
      !gst_date_time_has_second(date))
    return FALSE;
  g_autoptr(GDateTime) time = gst_date_time_to_g_date_time(date);
  g_object_set(job->muxer, "creation-time", time, NULL);
  return TRUE;
}

static const char *describe(const char *tag) {
  if (g_str_has_prefix(tag, "geo-location"))
    return "location";
  if (g_str_equal(tag, GST_TAG_IMAGE) || g_str_equal(tag, GST_TAG_PREVIEW_IMAGE))
    return "cover picture";
  return g_str_equal(tag, GST_TAG_DATE_TIME) || !g_ascii_strcasecmp(tag, "creation_time")
             ? "creation date"
             : tag;
}

static void report_unless_technical(const char *name) {
  if (!g_regex_match_simple(TECHNICAL, name, G_REGEX_CASELESS, 0))
    report_dropped("%s", describe(name));
}

static void report_tag(const GstTagList *tags, const char *tag) {
  if (!g_str_equal(tag, GST_TAG_EXTENDED_COMMENT)) {
    report_unless_technical(tag);
    return;
  }
  const char *comment;
  for (guint i = 0; gst_tag_list_peek_string_index(tags, tag, i, &comment); i++) {
    g_autofree char *key = g_strndup(comment, strcspn(comment, "=["));
    report_unless_technical(key);
  }
}

static GstEvent *filter_tags(const Job *job, GstEvent *event) {
  GstTagList *tags;
  gst_event_parse_tag(event, &tags);
  GstTagList *kept = gst_tag_list_copy(tags);
  for (int i = 0; i < gst_tag_list_n_tags(tags); i++) {
    const char *tag = gst_tag_list_nth_tag_name(tags, i);
    if (is_kept(job, tag))
      continue;
    gst_tag_list_remove_tag(kept, tag);
    if (!g_str_equal(tag, GST_TAG_DATE_TIME) || !keep_date(job, tags))
      report_tag(tags, tag);
  }
  return gst_event_new_tag(kept);
}

static GstPadProbeReturn filter_event(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  const Job *job = data;
  GstEvent *event = info->data;
  if (event->type == GST_EVENT_TAG) {
    gst_event_take((GstEvent **)&info->data, filter_tags(job, event));
  } else if (event->type == GST_EVENT_TOC &&
             (job->redacts || !(job->format.holds & TRAIT_CHAPTERS))) {
    report_dropped("chapters");
    return GST_PAD_PROBE_DROP;
  }
  return GST_PAD_PROBE_OK;
}

void tags_filter(Job *job, GstPad *pad) {
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, filter_event, job, NULL);
}
