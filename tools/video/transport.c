#include "tools/video/transport.h"

#include "tools/report.h"

#include <gst/mpegts/mpegts.h>

enum { N_PIDS = 1 << 13 };

static struct {
  guint16 programme; /* 0 unless a table lists the track */
  guint8 type;
  guint8 is_read;
} tracks[N_PIDS];

static void note_table(GstBus *bus, GstMessage *message, gpointer unused) {
  GstMpegtsSection *section = gst_message_parse_mpegts_section(message);
  if (!section)
    return;
  const GstMpegtsPMT *table =
      section->section_type == GST_MPEGTS_SECTION_PMT ? gst_mpegts_section_get_pmt(section) : NULL;
  for (guint i = 0; table && i < table->streams->len; i++) {
    const GstMpegtsPMTStream *track = table->streams->pdata[i];
    tracks[track->pid % N_PIDS].programme = table->program_number;
    tracks[track->pid % N_PIDS].type = track->stream_type;
  }
  gst_mpegts_section_unref(section);
}

/* A stream's id ends with its PID. */
static void note_streams(GstBus *bus, GstMessage *message, gpointer unused) {
  g_autoptr(GstStreamCollection) streams = NULL;
  gst_message_parse_stream_collection(message, &streams);
  for (guint i = 0; i < gst_stream_collection_get_size(streams); i++) {
    const char *id = gst_stream_get_stream_id(gst_stream_collection_get_stream(streams, i));
    const char *end = strrchr(id, '/');
    if (end)
      tracks[g_ascii_strtoull(end + 1, NULL, 16) % N_PIDS].is_read = TRUE;
  }
}

void transport_watch(GstElement *pipeline) {
  GstBus *bus = GST_ELEMENT_BUS(pipeline);
  gst_mpegts_initialize();
  gst_bus_enable_sync_message_emission(bus);
  g_signal_connect(bus, "sync-message::element", G_CALLBACK(note_table), NULL);
  g_signal_connect(bus, "sync-message::stream-collection", G_CALLBACK(note_streams), NULL);
}

static gboolean is_programme_read(int programme) {
  for (int pid = 0; pid < N_PIDS; pid++)
    if (tracks[pid].programme == programme && tracks[pid].is_read)
      return TRUE;
  return FALSE;
}

void transport_report_dropped(void) {
  for (int pid = 0; pid < N_PIDS; pid++) {
    if (!tracks[pid].programme || tracks[pid].is_read)
      continue;
    if (is_programme_read(tracks[pid].programme))
      report_dropped("track 0x%x (sound or data of type 0x%02x, which GStreamer does not read)",
                     pid, tracks[pid].type);
    else
      report_dropped("programme %d", tracks[pid].programme);
  }
}
