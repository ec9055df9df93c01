/* One round of the stress test: a filter or a tensor element between two pads of ours, and four
 * threads at it.
 *
 *   upstream.c     frames, caps, events and pools, from the streaming thread
 *   application.c  states, seeks and links; and properties, from a second thread
 *   downstream.c   a sink that blocks, fails and changes its pool and its memory
 *   judge.c        what must come out, in which order, and with which pixels
 *   main.c         runs rounds, and watches for hangs */
#pragma once

#include "tests/support/image.h"

enum { N_SHAPES = 6, N_PICTURES = 4, N_RECENT = 48 };

typedef struct {
  const char *format;
  int width, height;
} Shape;

extern const Shape shapes[N_SHAPES];

/* The properties that change, and the values that each takes. */
enum {
  PROPERTY_MAIN,
  PROPERTY_DETAIL,
  PROPERTY_DIRECTION,
  PROPERTY_REGIONS,
  N_PROPERTIES,
  MAX_VALUES = 8
};

typedef struct {
  const char *name;
  int n_values;
  const char *values[MAX_VALUES];
} Property;

/* The element under test. */
typedef struct {
  const char *name, *fixed_properties;
  const char *output; /* the name of its caps */
  Property properties[N_PROPERTIES];
} Subject;

extern const Subject filter_subject, tensor_subject;

typedef struct {
  guint8 value[N_PROPERTIES];
} Setting;

/* A frame or an event on its way. */
typedef struct {
  guint64 number;
  gboolean is_frame;
  gboolean may_be_lost; /* upstream was told that it was not taken */
  int shape, picture;
  gboolean is_turned_by_tag;
  guint32 segment;                   /* its seqnum */
  guint first_setting, last_setting; /* of those in force at some time during its push */
} Item;

typedef struct Round Round;

typedef struct {
  const char *name;
  int weight;
  void (*run)(Round *round, GRand *random);
} Action;

/* Each ends with an empty entry. */
extern const Action upstream_actions[], application_actions[], property_actions[],
    downstream_actions[];

struct Round {
  guint32 seed;
  const Subject *subject;
  gboolean uses_cuda_memory;
  GstElement *filter;
  GstPad *source, *sink;

  /* Held by the streaming thread, and by a seek or a stop once it has interrupted that. */
  GMutex stream_lock;
  guint n_starts;
  int shape;
  gboolean is_cuda_input, needs_pool;
  GstBufferPool *pool;

  /* The application's. */
  GstState state;

  /* The rest is under the lock. */
  GMutex lock;
  GCond changed;
  int actions_left;
  guint64 n_items, n_frames_out;
  const char *recent[N_RECENT];
  guint n_recent;

  gboolean is_interrupted; /* by a flush or a stop, which may lose frames */
  GQueue expected;         /* Item */
  GArray *settings;        /* Setting; the last is not yet in force while `is_setting` */
  gboolean is_setting;
  gboolean was_unlinked;
  gboolean is_sending_sticky; /* the filter's pad may be amid the push of a sticky event */
  int refusals[2]; /* errors and ends of stream from the sink that upstream may yet hear of */

  gboolean sink_blocks, sink_prerolls, sink_flushes, sink_wants_cuda;
  GstFlowReturn sink_flow;
  guint sink_pool_size; /* 0 for no pool */
  GstBuffer *last_buffer;
  guint32 segment_due; /* of the frame that is leaving the filter */
};

/* Sets a field under the lock, and wakes whoever waits for it. */
#define ROUND_SET(round, field, value)                                                             \
  G_STMT_START {                                                                                   \
    g_mutex_lock(&(round)->lock);                                                                  \
    (round)->field = (value);                                                                      \
    g_cond_broadcast(&(round)->changed);                                                           \
    g_mutex_unlock(&(round)->lock);                                                                \
  }                                                                                                \
  G_STMT_END

#define ROUND_LOCKED(round)                                                                        \
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(round)->lock)

/* Prints the round's seed, state and latest actions first. */
G_GNUC_NORETURN void round_fail(Round *round, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Lets a few frames go in, or a moment pass if they cannot. */
void round_pause(Round *round, GRand *random);

void upstream_push_frame(Round *round, GRand *random);
void upstream_drop_pool(Round *round);
void upstream_finish(Round *round);

void application_attach(Round *round);
void application_set_state(Round *round, GstState state);

void downstream_attach(Round *round);
void downstream_set_flushing(Round *round, gboolean flushing);

const Image *judge_picture(int shape, int picture);

/* Lets go of the tensors kept for comparison, which the leak tracer would report. */
void judge_forget_tensors(void);
void judge_attach(Round *round);
/* Numbers an item that is about to be pushed. */
guint64 judge_expect(Round *round, Item item);
void judge_pushed(Round *round, guint64 number, GstFlowReturn flow);
/* Everything pushed must be out by now, or, with `may_wait`, come out with no further push. */
void judge_all_out(Round *round, gboolean may_wait);
/* An interruption is over; nothing from before it may come out. */
void judge_forget(Round *round);
