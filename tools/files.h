/* The input and output as files: the output appears whole or not at all. */
#pragma once

#include <glib.h>

typedef struct {
  const char *name;
  int descriptor; /* of the draft, which is what writers fill */
  char *draft;
  char *target; /* what the draft replaces; NULL for a FIFO or device, which gets a copy */
} Destination;

/* Returns the descriptor of a regular file that is not empty. */
int source_open(const char *name);

Destination destination_open(const char *name, int source);
void destination_write(const Destination *destination, const void *data, gsize size);
void destination_commit(Destination *destination);
