/* Where the box 4,8,10,12 of a 64x48 frame must end up, whichever meta carries it. */
#pragma once

#include "tests/support/settings.h"

typedef struct {
  const char *properties, *downstream;
  Box expected; /* empty when it must go */
} BoxCase;

static const Box moved_box = {4, 8, 10, 12};

static const BoxCase box_cases[] = {
    {"op=negate+blur", "", {4, 8, 10, 12}},
    {"op=reflect", "", {50, 8, 10, 12}},
    {"op=reflect flip=vertical", "", {4, 28, 10, 12}},
    {"op=rotate", "", {28, 4, 12, 10}},
    {"video-direction=90l", "", {8, 50, 12, 10}},
    {"op=scale", "width=64,height=64", {4, 16, 10, 12}},
    {"op=scale scale-factor=2", "", {8, 16, 20, 24}},
    {"op=scale scale-factor=0.25", "", {1, 2, 3, 3}},
    {"op=crop crop-left=6 crop-top=2", "", {0, 6, 8, 12}},
    {"op=crop crop-left=14", "", {0}},
    {"op=translate offset-x=55 offset-y=-10", "", {59, 0, 5, 10}},
    {"op=translate offset-x=60", "", {0}},
    /* The corners land within x 9.75 to 24.41 and y -3.86 to 11.54. */
    {"op=rotate angle=30", "", {9, 0, 16, 12}},
    {"op=crop+reflect+scale crop-right=32 scale-factor=2", "", {36, 16, 20, 24}},
};

static inline void assert_box(Box got, Box expected) {
  g_assert_cmpint(got.x, ==, expected.x);
  g_assert_cmpint(got.y, ==, expected.y);
  g_assert_cmpint(got.width, ==, expected.width);
  g_assert_cmpint(got.height, ==, expected.height);
}
