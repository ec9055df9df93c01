/* How far the run has come: for the bar, and to notice a stall or an input that ends early. */
#pragma once

#include <gst/gst.h>

#define PROGRESS_TICK (200 * GST_MSECOND)
#define PROGRESS_STALL_SECONDS 60

typedef struct {
  GstPad *input; /* of the filter */

  /* Atomic. */
  int n_frames, n_buffers;
  int read_ms; /* the latest time that any stream has reached */

  int n_at_last_tick, n_idle_ticks;
} Progress;

void progress_count_frames(Progress *progress, GstPad *input, GstPad *output);

/* Takes note of one of a video file's streams. */
void progress_follow(Progress *progress, GstPad *stream);

/* Redraws the bar. FALSE once nothing has moved for PROGRESS_STALL_SECONDS. */
gboolean progress_tick(Progress *progress, double seconds);

/* Demuxers take a file that was cut short for one that has ended. */
void progress_report_missing_end(const Progress *progress);
