/* Where pixels go. One geometry serves caps, plans, boxes and pointer events. */
#pragma once

#include "core/format/colour.h"
#include "core/geometry/grid.h"
#include "core/geometry/optics.h"

enum { CIF_MAX_SIDE = 32768 };
#define CIF_MAX_FRAME_BYTES (G_GINT64_CONSTANT(1) << 31)

/* A frame's size and pixel aspect ratio. */
typedef struct {
  int width, height, par_n, par_d;
} CifShape;

/* x' = xx x + xy y + x0, and y' likewise. Pixel i covers [i, i + 1). */
typedef struct {
  double xx, xy, x0, yx, yy, y0;
} CifAffine;

/* In the order in which the steps run. */
typedef struct {
  CifFormat input_format, output_format;
  CifShape input;
  CifRect visible; /* the input outside it counts as fill */
  CifOptics optics;
  CifShape rectified;
  CifRect crop;
  CifOrientation orientation; /* direction, reflection and an exact turn, as one */
  CifShape oriented;
  double angle; /* of a free rotation, in degrees; 0 if there is none */
  CifShape rotated;
  CifSpan view_x, view_y; /* the part of that picture that is scaled */
  CifShape output;
  CifRect scaled;         /* the picture within the output, inside any borders */
  int offset_x, offset_y; /* translation */
} CifGeometry;

/* Fails, naming the limit, if a frame of this size is too large. `what` says which frame. */
gboolean cif_check_size(const CifFormat *format, double width, double height, const char *what,
                        GError **error);

/* The direction, the reflection and, if it is an exact move, the rotation. */
CifOrientation cif_settings_orientation(const CifSettings *settings);

/* The angle of the rotation if that is not an exact move, else 0. */
double cif_settings_free_angle(const CifSettings *settings);

/* Whether that rotation grows the frame. */
bool cif_settings_expand_canvas(const CifSettings *settings);

/* Whether the picture is scaled to downstream's caps, not by a factor. */
bool cif_settings_take_size_from_downstream(const CifSettings *settings);

CifShape cif_shape_from_video(const GstVideoInfo *video);

/* Works out the steps for frames of `input`. The output has the size that the settings ask for.
 * Fails, naming the cause, if the steps or the conversion cannot be done. */
gboolean cif_geometry_init(CifGeometry *geometry, const CifSettings *settings,
                           const CifFormat *input_format, CifShape input,
                           const CifFormat *output_format, GError **error);

/* That size, had a factor's sides been rounded to pixels and not to chroma samples. */
CifShape cif_geometry_scaled_in_pixels(const CifGeometry *geometry, const CifSettings *settings);

/* Scales to a negotiated output instead. */
gboolean cif_geometry_scale_to(CifGeometry *geometry, const CifSettings *settings, CifShape output,
                               GError **error);

/* The side that shows `picture` undistorted in a frame with the other side and pixels of `frame`:
 * the picture's own if it rounds to that, else the nearest multiple of `unit`. */
int cif_shape_width_for(CifShape picture, CifShape frame, int unit);
int cif_shape_height_for(CifShape picture, CifShape frame, int unit);

/* Whether `picture` fills `frame` undistorted, but for the rounding of a side. */
bool cif_shape_fills(CifShape picture, CifShape frame, const CifFormat *format);

/* Whether the view is resampled, at all and down the frame; borders alone do not count. */
bool cif_geometry_scales(const CifGeometry *geometry);
bool cif_geometry_scales_rows(const CifGeometry *geometry);

/* Where the picture is in the output, perhaps in part outside it. */
CifRect cif_geometry_placed(const CifGeometry *geometry);

/* Whether every pixel stays where it is. */
bool cif_geometry_keeps_pixels(const CifGeometry *geometry);

/* Maps the result of moving a width x height picture back to that picture. */
CifAffine cif_orientation_source(CifOrientation orientation, int width, int height);

/* Maps the turned picture back to the oriented one. */
CifAffine cif_geometry_rotation_source(const CifGeometry *geometry);

/* Maps the output back to the rectified picture, which is the input unless there are optics. */
CifAffine cif_geometry_source(const CifGeometry *geometry);

/* Maps a point of the output back to the input; see cif_optics_to_input(). */
CifPoint cif_geometry_to_input(const CifGeometry *geometry, CifPoint point);

/* The map from the input to the output, as it is around a point; not numbers if there is none. */
CifAffine cif_geometry_map_near(const CifGeometry *geometry, CifPoint point);

/* The bounding box in the output of a box in the input; empty if none of it shows. */
CifRect cif_geometry_map_box(const CifGeometry *geometry, CifRect box);

typedef struct {
  CifPoint centre, size;
  double angle; /* in radians, clockwise */
} CifTurnedBox;

/* Makes a box in the input the one in the output that lies along its width and covers all of it,
 * however it is sheared or bent. Fails if a part of it is beyond a horizon or a lens's fold. */
bool cif_geometry_map_turned(const CifGeometry *geometry, CifTurnedBox *box);

/* The map that applies `first`, then `second`. */
CifAffine cif_affine_then(CifAffine first, CifAffine second);
CifAffine cif_affine_invert(CifAffine map);
void cif_affine_apply(CifAffine map, double *x, double *y);
