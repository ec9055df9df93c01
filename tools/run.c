#include "tools/run.h"

#include "tools/filter.h"
#include "tools/report.h"
#include "tools/video/reader.h"

static gboolean comes_from(GstMessage *message, GstElement *element) {
  return element && gst_object_has_as_ancestor(message->src, GST_OBJECT(element));
}

/* `complaint` is a stock element's latest warning about the stream, or NULL. */
G_NORETURN static void fail_with(const Job *job, GstMessage *message, const char *complaint) {
  GError *error;
  char *details;
  gst_message_parse_error(message, &error, &details);
  if (comes_from(message, job->filter))
    fail("%s", error->message);
  if (g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_TYPE_NOT_FOUND))
    fail("cannot decode %s: it is not a picture or a video of a known kind", job->options.input);
  if (g_error_matches(error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN) ||
      g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND))
    video_reader_fail_without_picture(job);
  gboolean is_writing = error->domain == GST_RESOURCE_ERROR
                            ? error->code != GST_RESOURCE_ERROR_READ
                            : comes_from(message, job->writer) || comes_from(message, job->muxer);
  /* Stock messages are often generic. The first line of the details is a place in the source. */
  const char *cause = details ? strchr(details, '\n') : NULL;
  /* A decoder may only warn, and leave the error to a demuxer that knows no cause. */
  if (!is_writing && complaint && g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED))
    fail("cannot decode %s: %s (then: %s%s)", job->options.input, complaint, error->message,
         cause ? cause : "");
  fail("cannot %s %s: %s%s", is_writing ? "write" : "decode",
       is_writing ? job->options.output : job->options.input, error->message, cause ? cause : "");
}

/* What the element only warns of, such as a box that misses, would spoil a file. */
static void judge_warning(const Job *job, GstMessage *message, char **why_cpu, char **complaint) {
  g_autoptr(GError) warning = NULL;
  gst_message_parse_warning(message, &warning, NULL);
  if (!comes_from(message, job->filter)) {
    if (g_error_matches(warning, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE))
      report_dropped("data that could not be decoded");
    if (warning->domain == GST_STREAM_ERROR) {
      g_free(*complaint);
      *complaint = g_strdup(warning->message);
    }
    /* videoconvert's word for a frame that it could not read, and sends on unwritten. */
    if (g_error_matches(warning, GST_CORE_ERROR, GST_CORE_ERROR_NOT_IMPLEMENTED))
      fail("cannot decode %s: a frame is incomplete, or lacks its palette", job->options.input);
  } else if (!g_error_matches(warning, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND)) {
    fail("%s", warning->message);
  } else if (!*why_cpu) {
    *why_cpu = g_strdup_printf(" (%s)", warning->message);
  }
}

/* One picture may take any time. */
static void tick(Job *job, double seconds) {
  if (!progress_tick(&job->progress, seconds) && !job->picture)
    fail("cannot decode %s: nothing has come out of it for %d seconds", job->options.input,
         PROGRESS_STALL_SECONDS);
}

static char *describe(const Job *job, double seconds, const char *why_cpu) {
  int n_frames = format_has_frames(&job->format) ? job->progress.n_frames : 1;
  return g_strdup_printf(
      "%d frame%s, %.1f a second; %s%s%sback end %s%s", n_frames, n_frames == 1 ? "" : "s",
      n_frames / seconds, job->decoder ? "decoder " : "", job->decoder ? job->decoder : "",
      job->decoder ? "; " : "", filter_backend_name(job, "active-backend"), why_cpu ? why_cpu : "");
}

char *run_pipeline(Job *job) {
  const GstMessageType endings = GST_MESSAGE_EOS | GST_MESSAGE_APPLICATION;
  g_autoptr(GstBus) bus = gst_element_get_bus(job->pipeline);
  g_autoptr(GTimer) timer = g_timer_new();
  g_autofree char *why_cpu = NULL;
  g_autofree char *complaint = NULL;

  gst_element_set_state(job->pipeline, GST_STATE_PLAYING);
  for (gboolean has_ended = FALSE; !has_ended;) {
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        bus, PROGRESS_TICK, endings | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
    if (!message)
      tick(job, g_timer_elapsed(timer, NULL));
    else if (message->type == GST_MESSAGE_ERROR)
      fail_with(job, message, complaint);
    else if (message->type == GST_MESSAGE_WARNING)
      judge_warning(job, message, &why_cpu, &complaint);
    else
      has_ended = TRUE;
  }
  if (g_atomic_int_get(&job->progress.n_frames) == 0)
    fail("cannot decode %s: no frame came out of it", job->options.input);
  if (format_has_frames(&job->format))
    progress_report_missing_end(&job->progress);
  char *description = describe(job, g_timer_elapsed(timer, NULL), why_cpu);
  gst_element_set_state(job->pipeline, GST_STATE_NULL);
  return description;
}
