#include "tools/report.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static GMutex lock;
static gboolean shows_bar;
static GPtrArray *dropped;
static const char *volatile unfinished;

/* File names and libraries' messages may hold line ends and terminal codes. */
static void print_line(const char *prefix, const char *format, va_list arguments) {
  g_autofree char *text = g_strchomp(g_strdup_vprintf(format, arguments));
  for (char *c = text; *c; c++)
    if (g_ascii_iscntrl(*c))
      *c = ' ';
  fprintf(stderr, "%s%s%s\n", shows_bar ? ERASE_LINE : "", prefix, text);
  shows_bar = FALSE;
}

void report_line(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_mutex_lock(&lock);
  print_line("", format, arguments);
  g_mutex_unlock(&lock);
  va_end(arguments);
}

static void remove_unfinished(void) {
  if (unfinished)
    unlink(unfinished);
}

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_mutex_lock(&lock);
  remove_unfinished();
  print_line("cudaimg: ", format, arguments);
  va_end(arguments);
  _exit(1);
}

static void end_by_signal(int number) {
  remove_unfinished();
  signal(number, SIG_DFL);
  raise(number);
}

void remove_on_failure(const char *path) {
  static const int ENDINGS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU,
                                SIGABRT, SIGTRAP, SIGBUS,  SIGSEGV, SIGFPE};
  unfinished = path;
  /* What nohup ignores stays ignored. */
  for (guint i = 0; i < G_N_ELEMENTS(ENDINGS); i++)
    if (signal(ENDINGS[i], end_by_signal) == SIG_IGN)
      signal(ENDINGS[i], SIG_IGN);
  /* The write then fails, and its message names the cause. */
  signal(SIGXFSZ, SIG_IGN);
}

void report_dropped(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *part = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_mutex_lock(&lock);
  if (!dropped)
    dropped = g_ptr_array_new_null_terminated(0, g_free, TRUE);
  if (!g_ptr_array_find_with_equal_func(dropped, part, g_str_equal, NULL))
    g_ptr_array_add(dropped, g_steal_pointer(&part));
  g_mutex_unlock(&lock);
}

void report_all_dropped(void) {
  if (!dropped)
    return;
  g_autofree char *parts = g_strjoinv(", ", (char **)dropped->pdata);
  report_line("Dropped: %s", parts);
}

void report_progress(double fraction, int n_frames, double seconds) {
  static const char BAR[] = "########################################";
  const int length = sizeof BAR - 1;
  if (!isatty(STDERR_FILENO))
    return;
  g_mutex_lock(&lock);
  if (fraction > 0) {
    fraction = MIN(fraction, 1);
    long left = (long)(seconds * (1 - fraction) / fraction + 0.5);
    fprintf(stderr, ERASE_LINE "[%-*.*s] %3.0f%%, %ld:%02ld left", length, (int)(fraction * length),
            BAR, 100 * fraction, left / 60, left % 60);
  } else {
    fprintf(stderr, ERASE_LINE "%d frames", n_frames);
  }
  shows_bar = TRUE;
  g_mutex_unlock(&lock);
}
