"""What cudaimgtensor makes, as arrays, and the way back to the picture."""

from clips import COUNT, HEIGHT, WIDTH, ClipCase, cudaimg, np
from support import main


class Tensors(ClipCase):
    def first(self, settings):
        return next(cudaimg.frames(self.clip, f"cudaimgtensor {settings}", device="cpu"))

    def test_types_and_layouts(self):
        for type in ["uint8", "float16", "float32"]:
            for layout, axes in [("nhwc", (0, 1, 2, 3)), ("nchw", (0, 3, 1, 2))]:
                with self.subTest(type=type, layout=layout):
                    got = np.concatenate(self.arrays(self.clip, f"cudaimgtensor type={type} layout={layout}"))
                    expected = self.pixels if type == "uint8" else (self.pixels / 255).astype(type)
                    self.assertEqual(got.dtype, type)
                    self.assert_same(got, expected.transpose(axes))

    def test_other_spellings_of_the_dimensions(self):
        for dimensions in ["8:6:3", "8:6:3:1:1:1"]:
            frame = self.first(f"! other/tensors,dimensions=(string){dimensions}")
            self.assertEqual(frame.shape, (1, 3, 6, 8))

    def test_boxes_go_back_through_a_letterbox(self):
        frame = self.first(f"width={2 * WIDTH} height={2 * HEIGHT + 20}")
        self.assertEqual(frame.items, (cudaimg.Item(((0.5, 0, 0), (0, 0.5, -5)), None, None),))
        box, expected = [2, 14, 20, 30, 0.75], [1, 2, 10, 10, 0.75]
        self.assertEqual(frame.to_source(box), expected)
        self.assertEqual(frame.to_source([box, box]), [expected, expected])
        for type in ["float16", "float32", "float64"]:
            boxes = np.array([[box, box]], type)
            self.assert_same(frame.to_source(boxes), [[expected, expected]])
            self.assert_same(boxes, [[box, box]])
        self.assert_same(frame.to_source(np.array([1, 11, 3, 13])), [0.5, 0.5, 1.5, 1.5])
        self.assertEqual(frame.to_source([]), [])
        self.assertEqual(frame.to_source(np.zeros((0, 4))).shape, (0, 4))

    def test_a_box_holds_the_same_pixels_after_any_turn(self):
        for direction in ["90r", "180", "90l", "horiz", "ur-ll"]:
            frame = self.first(f"type=uint8 layout=nhwc video-direction={direction}")
            left, top, right, bottom = map(round, frame.to_source([3, 5, 10, 9]))
            self.assert_same(np.sort(np.from_dlpack(frame)[0, 5:9, 3:10], None),
                             np.sort(self.pixels[0, top:bottom, left:right], None))

    def test_video_has_no_way_back(self):
        self.assertRaises(ValueError, next(cudaimg.frames(self.clip)).to_source, [0, 0, 1, 1])

    def test_regions_are_items(self):
        frame = self.first('source=regions regions="<<4,6,8,8>,<20,10,8,8>>" width=8 height=8 '
                           "type=uint8 layout=nhwc")
        self.assert_same(np.from_dlpack(frame), [self.pixels[0, 6:14, 4:12], self.pixels[0, 10:18, 20:28]])
        self.assertEqual(frame.to_source([0, 0, 8, 8], item=1), [20, 10, 28, 18])

    def test_no_regions_are_an_empty_array(self):
        arrays = self.arrays(self.clip, "cudaimgtensor source=regions width=8 height=6")
        self.assertEqual([array.shape for array in arrays], [(0, 3, 6, 8)] * COUNT)


if __name__ == "__main__":
    main()
