/* All that the program says. It goes to standard error, a line at a time, from any thread. */
#pragma once

#include <glib.h>

void report_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Names the cause and ends the process at once, since a broken pipeline may never stop. */
G_NORETURN void fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A file to remove if the process fails or is interrupted, or NULL. The name is not copied. */
void remove_on_failure(const char *path);

/* Notes a part of the input that the output lacks. */
void report_dropped(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints those parts, each once. */
void report_all_dropped(void);

/* On a terminal, redraws the bar. A fraction that is not above 0 is unknown. */
void report_progress(double fraction, int n_frames, double seconds);
