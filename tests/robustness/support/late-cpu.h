/* The CPU back end is done with a frame as soon as it is given it. Made to finish late, like a GPU,
 * it holds on to its input, and computes and fails in the output thread. */
#pragma once

#include <glib.h>

/* Applies to the elements that start from now on. */
void make_cpu_finish_late(gboolean is_late);
