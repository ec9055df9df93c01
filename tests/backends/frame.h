/* Frames in awkward memory, where a stray access crashes or shows. */
#pragma once

#include "core/backend.h"

typedef struct {
  CifFrameSize size;
  CifFrame frame;
  struct {
    uint8_t *data; /* between two pages that cannot be touched */
    size_t size;
  } mappings[CIF_MAX_PLANES];
} TestFrame;

/* Planes lie against one of their guard pages or near it, with random strides of either sign. */
TestFrame test_frame_new(CifFrameSize size, GRand *rand);
void test_frame_clear(TestFrame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestFrame, test_frame_clear)

/* Noise, or runs of extreme values that drive filters to their greatest overshoot. */
void test_frame_randomise(TestFrame *frame, GRand *rand);

/* Sets the pixels to what the bytes around them hold. */
/* Gives a frame mostly one alpha, with a few patches of noise left; see the pass's `weighs`. */
void test_frame_level_alpha(TestFrame *frame, const CifPass *pass, GRand *rand);

void test_frame_erase(TestFrame *frame);

void test_frame_make_read_only(TestFrame *frame);

/* NULL if the pixels are equal and the bytes around `actual`'s are intact; else what is wrong. */
char *test_frame_compare(const TestFrame *actual, const TestFrame *expected);
