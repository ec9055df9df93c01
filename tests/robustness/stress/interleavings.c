/* Orders of events that the random rounds meet only by chance. */
#include "support/reference.h"
#include "support/rig.h"
#include "support/runner.h"

/* A looping player's next segment must not be told that the last one had ended. */
TEST(the_end_of_one_segment_does_not_end_the_next) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=negate");
  rig_set_caps(rig, input, NULL);
  rig->flow = GST_FLOW_EOS;
  rig_hold(rig);
  rig_push(rig, image_to_buffer(input));
  rig_release(rig);
  rig_send(rig, gst_event_new_segment_done(GST_FORMAT_TIME, 0));
  rig_send_segment(rig, 0);
  rig->flow = GST_FLOW_OK;
  g_autoptr(Image) output = rig_filter(rig, input);
  assert_filtered(output, input, "op=negate");
}
