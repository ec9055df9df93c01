/* Feeds a chain of elements as fast as it takes frames, and maps each frame that comes out. */
#pragma once

#include "work.h"

typedef enum {
  FEED_POOL,     /* buffers from the pool that the chain offers */
  FEED_OWN_POOL, /* from a pool of the caller's, in ordinary memory */
  FEED_PAGEABLE, /* the caller's own memory */
  FEED_APP,      /* the caller's own memory, through appsrc and appsink */
  FEED_UPLOAD,   /* from the offered pool to CUDA memory */
  FEED_CUDA,     /* CUDA memory in and out; frames count once the GPU has finished them */
  FEED_MAPPED,   /* CUDA memory in and out, which the application maps to write and to read */
} Feed;

typedef struct Rig Rig;

/* `chain` is part of a launch line; NULL for our element with the work's properties. Returns NULL
 * if the chain's elements are missing or do not work. */
Rig *rig_new(Work work, const Prepared *prepared, Feed feed, const char *chain);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* Pushes frames and waits for them all; returns microseconds a frame. */
double rig_run(Rig *rig, int n_frames);

/* The median of several runs of some tens of milliseconds. */
double rig_time(Rig *rig);

typedef struct {
  const char *property;        /* NULL for a detector's metas, from a value for `regions` */
  char *(*value_at)(int step); /* as in a launch line */
} Animation;

/* Changes a property of the chain's first filter before each frame. */
void rig_animate(Rig *rig, const Animation *animation);

/* The last frame that came out. */
GstBuffer *rig_result(Rig *rig);

/* Microseconds for a frame's upload and another's download at once, with no kernel. */
double bus_ceiling(size_t up_bytes, size_t down_bytes);

/* Microseconds for a pinned upload and a download, one after the other, waited for by spinning. */
double bus_round_trip(size_t bytes);
