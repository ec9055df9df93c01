"""cudaimg.wrap(), on an application's own pipeline."""

import gc

from clips import ClipCase, cudaimg, np
from support import main


class Samples(ClipCase):
    def setUp(self):
        global Gst, GstVideo
        super().setUp()
        self.need_python_bindings()
        import gi
        gi.require_versions({"Gst": "1.0", "GstVideo": "1.0"})
        from gi.repository import Gst, GstVideo
        Gst.init([])

    def sample_of(self, caps, buffer):
        return Gst.Sample.new(buffer, Gst.Caps.from_string(caps), None, None)

    def test_an_array_outlives_its_sample_and_pipeline(self):
        pipeline = Gst.parse_launch(f"filesrc location={self.clip} ! matroskademux ! cudaimgfilter "
                                    "op=negate ! appsink name=sink sync=false max-buffers=1")
        pipeline.set_state(Gst.State.PLAYING)
        arrays = []
        while sample := pipeline.get_by_name("sink").emit("pull-sample"):
            self.assertEqual(cudaimg.wrap(sample).pts, sample.get_buffer().pts)
            arrays.append(np.from_dlpack(cudaimg.wrap(sample)))
        pipeline.set_state(Gst.State.NULL)
        del pipeline
        gc.collect()
        self.assert_same(arrays, 255 - self.pixels)

    def test_a_video_meta_gives_stride_and_offset(self):
        buffer = Gst.Buffer.new_wrapped(bytes(range(20)))
        GstVideo.buffer_add_video_meta_full(buffer, GstVideo.VideoFrameFlags.NONE,
                                            GstVideo.VideoFormat.GRAY8, 2, 2, 1, [3, 0, 0, 0], [7, 0, 0, 0])
        frame = cudaimg.wrap(self.sample_of("video/x-raw,format=GRAY8,width=2,height=2", buffer))
        self.assert_same(np.from_dlpack(frame)[..., 0], [[3, 4], [10, 11]])
        self.assertEqual((frame.pts, frame.time, frame.items), (None, None, ()))

    def test_what_is_no_array_is_refused(self):
        video, tensor = "video/x-raw,width=4,height=4,format=", "other/tensors,types="
        cases = [(video + name, name) for name in ["NV12", "YUY2", "RGB16", "GRAY16_BE", "RGB10A2_LE", "v210"]]
        for caps, cause in [*cases, (video + "RGBA", "too few"), ("audio/x-raw", "audio"),
                            (tensor + "float32,dimensions=(string)4:4:3:1", "too few"),
                            (tensor + "uint8,dimensions=(string)4:x:3:1", "4:x"),
                            (tensor + "int64,dimensions=(string)1:1:1:1", "float32")]:
            with self.subTest(caps), self.assertRaisesRegex(ValueError, cause):
                cudaimg.wrap(self.sample_of(caps, Gst.Buffer.new_wrapped(bytes(48))))
        for other in [None, 1234, Gst.Buffer.new()]:
            self.assertRaises(TypeError, cudaimg.wrap, other)


if __name__ == "__main__":
    main()
