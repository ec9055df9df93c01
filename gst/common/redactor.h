/* Decides which boxes of each frame are hidden: `regions`, a detector's, and those still held. */
#pragma once

#include "core/settings.h"
#include "gst/common/meta-move.h"

/* It is the streaming thread's. */
typedef struct {
  GArray *regions;   /* the latest value of the property */
  int width, height; /* of the first frame that it met; a stop does not forget them */
  gboolean has_warned;

  GQuark region_type;
  GArray *labels;   /* GQuark, parsed from that */
  GArray *detected; /* CifNamedBox, of the latest frame */
  GArray *names;    /* CifBoxName, for each of its boxes that was not held */

  GArray *held;
  GstClockTime running_time; /* of the latest frame */
  GstClockTime now;          /* unlike timestamps, it is always known and never goes back */
} CifRedactor;

/* What is known of a frame as it arrives. */
typedef struct {
  GstBuffer *buffer;
  const CifVideo *video;
  GstClockTime running_time;
  const CifSettings *settings;
  GArray *regions; /* CifRect; each value of the property is another array */
} CifArrival;

void cif_redactor_init(CifRedactor *redactor);
void cif_redactor_clear(CifRedactor *redactor);

/* Forgets the held boxes. */
void cif_redactor_flush(CifRedactor *redactor);

/* Call it for every frame. `boxes` becomes the CifRects to hide, all within the frame. */
void cif_redactor_find_boxes(CifRedactor *redactor, const CifArrival *frame, GArray *boxes);

/* After that: a warning about a region that is off the frame, once until `has_warned` is reset. */
char *cif_redactor_take_warning(CifRedactor *redactor);
