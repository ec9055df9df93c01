/* The command line. */
#pragma once

#include <glib.h>

typedef struct {
  const char *input, *output;
  int width, height; /* 0 where --size leaves a side open */
  gboolean wants_rgb;
  char **properties; /* NAME=VALUE, up to a NULL */
} Options;

/* Exits after --help, --version or a mistake. */
Options options_parse(int argc, char **argv);
