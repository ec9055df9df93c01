#pragma once

#include <glib.h>

/* The names, one a line, of the kernels that this process has not launched; NULL if none. */
char *kernels_not_launched(void);
