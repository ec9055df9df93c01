#include "tools/options.h"

#include "tools/formats.h"
#include "tools/report.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define USAGE "Usage: cudaimg INPUT OUTPUT [--size WxH] [--rgb] [PROPERTY=VALUE...]"

static void print_help(void) {
  g_autofree char *suffixes = format_list_suffixes();
  printf(USAGE
         "\n\n"
         "Filters a picture or a video through cudaimgfilter. OUTPUT ends in one of\n"
         "%s.\n\n"
         "  --size WxH      Fit the picture into this size; with Wx or xH it keeps its shape\n"
         "  --rgb           Write a picture as 8-bit sRGB, with no alpha\n"
         "  PROPERTY=VALUE  As listed by: gst-inspect-1.0 cudaimgfilter\n\n"
         "  cudaimg photo.jpg small.png op=scale scale-factor=0.25\n"
         "  cudaimg clip.mov small.mp4 --size x480\n"
         "  cudaimg street.mp4 public.mp4 op=redact 'regions=<<40,60,200,80>>'\n",
         suffixes);
}

static gboolean parse_side(const char *text, int *side) {
  guint64 value = 0;
  gboolean is_valid =
      !*text || g_ascii_string_to_unsigned(text, 10, 1, MAX_FRAME_SIDE, &value, NULL);
  *side = (int)value;
  return is_valid;
}

static void parse_size(Options *options, const char *text) {
  g_auto(GStrv) sides = g_strsplit_set(text, "xX", -1);
  if (g_strv_length(sides) != 2 || !parse_side(sides[0], &options->width) ||
      !parse_side(sides[1], &options->height) || options->width + options->height == 0)
    fail("--size takes 640x480, 640x or x480, with sides of 1 to %d, not %s", MAX_FRAME_SIDE, text);
}

Options options_parse(int argc, char **argv) {
  static const struct option KNOWN[] = {{"size", required_argument, NULL, 's'},
                                        {"rgb", no_argument, NULL, 'r'},
                                        {"help", no_argument, NULL, 'h'},
                                        {"version", no_argument, NULL, 'v'},
                                        {0}};
  Options options = {0};
  argv[0] = "cudaimg"; /* for getopt's messages */
  for (int option; (option = getopt_long(argc, argv, "h", KNOWN, NULL)) != -1;) {
    switch (option) {
    case 's':
      parse_size(&options, optarg);
      break;
    case 'r':
      options.wants_rgb = TRUE;
      break;
    case 'h':
      print_help();
      exit(0);
    case 'v':
      puts("cudaimg " VERSION);
      exit(0);
    default:
      exit(2);
    }
  }
  if (argc - optind < 2) {
    report_line(USAGE);
    exit(2);
  }
  options.input = argv[optind];
  options.output = argv[optind + 1];
  options.properties = argv + optind + 2;
  return options;
}
