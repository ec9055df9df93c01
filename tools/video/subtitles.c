#include "tools/video/subtitles.h"

#include "tools/caps-probe.h"
#include "tools/video/streams.h"

gboolean subtitles_are_text(const GstCaps *caps) {
  return gst_structure_has_name(gst_caps_get_structure(caps, 0), "text/x-raw");
}

static gboolean append_plain(const GMatchInfo *match, GString *result, gpointer keeps_styles) {
  static const char *const ENTITIES[][2] = {
      {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}};
  g_autofree char *text = g_match_info_fetch(match, 0);
  if (text[0] == '<' && keeps_styles)
    g_string_append(result, text);
  else if (g_str_has_prefix(text, "&#"))
    g_string_append_unichar(result, text[2] == 'x' ? g_ascii_strtoull(text + 3, NULL, 16)
                                                   : g_ascii_strtoull(text + 2, NULL, 10));
  for (guint i = 0; i < G_N_ELEMENTS(ENTITIES); i++)
    if (g_str_equal(text, ENTITIES[i][0]))
      g_string_append(result, ENTITIES[i][1]);
  return FALSE;
}

static GstPadProbeReturn convert_text(GstPad *pad, GstPadProbeInfo *info, gpointer keeps_styles) {
  g_autoptr(GRegex) markup = g_regex_new(
      "</?[a-z][^<>]*>|&(amp|lt|gt|quot|apos|#[0-9]{1,5}|#x[0-9a-f]{1,4});", G_REGEX_RAW, 0, NULL);
  g_autofree char *text = g_malloc0(gst_buffer_get_size(info->data) + 1);
  gst_buffer_extract(info->data, 0, text, gst_buffer_get_size(info->data));
  char *plain = g_regex_replace_eval(markup, text, -1, 0, 0, append_plain, keeps_styles, NULL);
  info->data = gst_buffer_make_writable(info->data);
  gst_buffer_replace_all_memory(info->data, gst_memory_new_wrapped(0, plain, strlen(plain) + 1, 0,
                                                                   strlen(plain), plain, g_free));
  return GST_PAD_PROBE_OK;
}

static GstCaps *plain_caps(void) {
  return gst_caps_new_simple("text/x-raw", "format", G_TYPE_STRING, "utf8", NULL);
}

static GstPadProbeReturn convert_caps(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  if (probed_caps(info))
    replace_probed_caps(info, plain_caps());
  return GST_PAD_PROBE_OK;
}

/* Caps that come after the link are first offered to the muxer as they are. */
static GstPadProbeReturn accept_markup(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  if (GST_QUERY_TYPE(info->data) != GST_QUERY_ACCEPT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_query_set_accept_caps_result(info->data, TRUE);
  return GST_PAD_PROBE_HANDLED;
}

void subtitles_make_plain(GstPad *pad, gboolean keeps_styles) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  g_autoptr(GstCaps) plain = plain_caps();
  if (caps && gst_caps_can_intersect(caps, plain))
    return;
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, accept_markup, NULL, NULL);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, convert_caps, NULL, NULL);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, convert_text, GINT_TO_POINTER(keeps_styles),
                    NULL);
}

static GstPadProbeReturn send_blank(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  gst_pad_remove_probe(pad, info->id);
  GstClockTime start = stream_segment(pad).start, first = GST_BUFFER_PTS(info->data);
  if (GST_CLOCK_TIME_IS_VALID(first) && first > start) {
    GstBuffer *blank = gst_buffer_new_memdup("", 1);
    GST_BUFFER_PTS(blank) = start;
    GST_BUFFER_DURATION(blank) = first - start;
    gst_pad_chain(pad, blank);
  }
  return GST_PAD_PROBE_OK;
}

void subtitles_start_at_zero(GstPad *pad) {
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, send_blank, NULL, NULL);
}
