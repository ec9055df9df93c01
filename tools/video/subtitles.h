/* Subtitles in text, on their way from a demuxer to a muxer. */
#pragma once

#include <gst/gst.h>

gboolean subtitles_are_text(const GstCaps *caps);

/* Turns Pango markup that leaves the pad into plain text. `keeps_styles` leaves tags such as <i>.
 */
void subtitles_make_plain(GstPad *pad, gboolean keeps_styles);

/* Starts what enters the pad with a blank. An MP4 track would otherwise start with an empty edit,
 * for which FFmpeg cuts the last subtitle short. */
void subtitles_start_at_zero(GstPad *pad);
