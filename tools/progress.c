#include "tools/progress.h"

#include "tools/report.h"
#include "tools/video/streams.h"

static GstPadProbeReturn count_frame(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  g_atomic_int_inc(&((Progress *)data)->n_frames);
  return GST_PAD_PROBE_OK;
}

void progress_count_frames(Progress *progress, GstPad *input, GstPad *output) {
  progress->input = input;
  gst_pad_add_probe(output, GST_PAD_PROBE_TYPE_BUFFER, count_frame, progress, NULL);
}

static void raise_to(int *atomic, int value) {
  int old = g_atomic_int_get(atomic);
  while (old < value && !g_atomic_int_compare_and_exchange(atomic, old, value))
    old = g_atomic_int_get(atomic);
}

static GstPadProbeReturn note_buffer(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Progress *progress = data;
  const GstBuffer *buffer = info->data;
  GstSegment segment = stream_segment(pad);
  g_atomic_int_inc(&progress->n_buffers);
  GstClockTime time = segment.format == GST_FORMAT_TIME
                          ? gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, buffer->pts)
                          : GST_CLOCK_TIME_NONE;
  if (GST_CLOCK_TIME_IS_VALID(time)) {
    time += GST_BUFFER_DURATION_IS_VALID(buffer) ? buffer->duration : 0;
    raise_to(&progress->read_ms, (int)MIN(time / GST_MSECOND, G_MAXINT));
  }
  return GST_PAD_PROBE_OK;
}

void progress_follow(Progress *progress, GstPad *stream) {
  gst_pad_add_probe(stream, GST_PAD_PROBE_TYPE_BUFFER, note_buffer, progress, NULL);
}

/* 0 if the input does not say. */
static double input_seconds(const Progress *progress) {
  gint64 duration;
  return gst_pad_peer_query_duration(progress->input, GST_FORMAT_TIME, &duration) && duration > 0
             ? (double)duration / GST_SECOND
             : 0;
}

static double fraction_done(const Progress *progress) {
  double total = input_seconds(progress);
  gint64 position;
  return total > 0 && gst_pad_peer_query_position(progress->input, GST_FORMAT_TIME, &position)
             ? (double)position / GST_SECOND / total
             : 0;
}

/* Stalls are counted in ticks, so that time spent suspended does not count. */
gboolean progress_tick(Progress *progress, double seconds) {
  int n_frames = g_atomic_int_get(&progress->n_frames),
      count = n_frames + g_atomic_int_get(&progress->n_buffers);
  progress->n_idle_ticks = count == progress->n_at_last_tick ? progress->n_idle_ticks + 1 : 0;
  progress->n_at_last_tick = count;
  if (n_frames > 0)
    report_progress(fraction_done(progress), n_frames, seconds);
  return progress->n_idle_ticks * PROGRESS_TICK < PROGRESS_STALL_SECONDS * GST_SECOND;
}

/* Some lengths are estimates, hence the allowance. */
void progress_report_missing_end(const Progress *progress) {
  double total = input_seconds(progress), missing = total - progress->read_ms / 1000.0;
  if (progress->read_ms > 0 && missing > MAX(1, total / 20))
    report_dropped("the last %.0f of %.0f seconds, which could not be read", missing, total);
}
