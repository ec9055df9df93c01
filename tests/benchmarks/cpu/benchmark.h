/* What `run` calls. Frames have GStreamer's default layout. */
#pragma once

#include <gst/video/video.h>
#include <stdint.h>

typedef struct Ours Ours;

/* `settings` are a structure's fields, named as in CifSettings; the ops follow from those given.
 * With `max_iterations` it draws the Mandelbrot set. `to` is the output's format, `box` the side of
 * a square to fit the picture in, and `hdr` makes the input PQ. `format` may be a Bayer pattern.
 * `tensor` is the side of a tensor to make instead, and `boxes` how many boxes to redact or to make
 * items of. */
Ours *ours_new(const char *format, int width, int height, const char *settings, int n_threads);
const char *ours_isa(const Ours *ours);
size_t ours_input_bytes(const Ours *ours);
size_t ours_output_bytes(const Ours *ours);

/* Returns the number of the input's or the output's planes. */
int ours_planes(const Ours *ours, gboolean of_output, int offsets[4], int strides[4]);

/* The filter taps that a frame takes, counting two for each that is not narrow. */
double ours_taps(const Ours *ours);

void ours_run(Ours *ours, uint8_t *input, uint8_t *output);

/* Whether `output` agrees with the oracle on a sample of its columns. */
gboolean ours_check(Ours *ours, uint8_t *input, const uint8_t *output);
void ours_free(Ours *ours);

typedef struct Stock Stock;

/* Elements in launch syntax, called in this thread. NULL if one of them is not installed. */
Stock *stock_new(const char *launch, const char *format, int width, int height);

/* Returns the bytes that came out, and copies them if `output` has room for them. */
size_t stock_run(Stock *stock, uint8_t *input, uint8_t *output, size_t room);
void stock_free(Stock *stock);
