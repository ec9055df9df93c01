"""cudaimg.frames(): sources, arrays, errors and stopping."""

import gc
import os
import re
import shutil

from clips import COUNT, HEIGHT, NEGATE, WIDTH, ClipCase, cudaimg, is_open, np
from PIL import Image, ImageOps
from support import ROOT, main


class Arrays(ClipCase):
    def test_every_frame_comes_with_its_time(self):
        frames = list(cudaimg.frames(self.clip, NEGATE, device="cpu"))
        self.assertEqual([frame.pts for frame in frames], [i * 40_000_000 for i in range(COUNT)])
        self.assertEqual(frames[25].time, 1)
        self.assertEqual((frames[0].shape, frames[0].dtype, frames[0].device),
                         ((HEIGHT, WIDTH, 3), "uint8", "cpu"))
        self.assert_same([np.from_dlpack(frame) for frame in frames], 255 - self.pixels)

    def test_video_is_rgb_unless_caps_say_otherwise(self):
        grey = self.pixels[..., :1]
        clip = self.make_clip(grey, "gray8")
        self.assert_same(self.arrays(clip), grey.repeat(3, -1))
        self.assert_same(self.arrays(clip, "cudaimgfilter ! video/x-raw,format=GRAY8"), grey)
        self.assert_same(self.arrays(clip, "cudaimgfilter ! video/x-raw,format=GRAY16_LE"),
                         grey.astype(np.uint16) * 257)
        bgra = np.array(self.arrays(self.clip, "cudaimgfilter ! video/x-raw,format=BGRA"))
        self.assert_same(bgra[..., 2::-1], self.pixels)

    def test_padded_rows(self):
        self.assert_same(self.arrays(self.clip, "cudaimgfilter op=crop crop-left=1"),
                         self.pixels[:, :, 1:])

    def test_a_format_that_the_filter_lacks(self):
        self.need_stock_elements("avenc_ffv1")
        grey = self.pixels[:2, ..., :1].repeat(3, -1)
        clip = self.make_clip(grey, "rgb", "videoconvert ! video/x-raw,format=Y41B ! avenc_ffv1 ! matroskamux")
        np.testing.assert_allclose(self.arrays(clip), grey.astype(int), atol=4)

    def test_arrays_of_a_frame_share_its_memory(self):
        frame = next(cudaimg.frames(self.clip, NEGATE, device="cpu"))
        self.assertTrue(np.shares_memory(np.from_dlpack(frame), np.from_dlpack(frame)))
        self.assertRaises(BufferError, frame.__dlpack__, copy=True)
        self.assertRaises(BufferError, frame.__dlpack__, dl_device=(2, 0))

    def test_an_array_outlives_its_frame_and_pipeline(self):
        frames = cudaimg.frames(self.clip, NEGATE, device="cpu")
        array = np.from_dlpack(next(frames))
        del frames
        gc.collect()
        self.assertFalse(is_open(self.clip))
        self.arrays(self.clip, "cudaimgfilter op=reflect")  # would take over freed memory
        self.assert_same(array, 255 - self.pixels[0])

    def test_held_arrays_are_never_overwritten_and_the_others_are_reused(self):
        held, addresses = {}, []
        for i, frame in enumerate(cudaimg.frames(self.clip, NEGATE, device="cpu")):
            frame.__dlpack__()  # a capsule that nobody takes holds nothing
            addresses.append(np.from_dlpack(frame).ctypes.data)
            if i % 8 == 0:
                held[i] = np.from_dlpack(frame)[2:]
        for i, array in held.items():
            self.assert_same(array, 255 - self.pixels[i, 2:])
            self.assertNotIn(addresses[i], addresses[i + 1:])
        self.assertLess(len(set(addresses)), COUNT // 2)


class Sources(ClipCase):
    def test_a_name_is_only_a_name(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.directory)
        for name in ["a ! fakesink", "100%20 #1?.mkv", "it's \"é\"\\", "12:30.mkv", "-", "\udcff"]:
            with self.subTest(name=ascii(name)):
                shutil.copy(self.clip, name)
                self.assert_same(self.arrays(name), self.pixels)

    def test_a_uri(self):
        self.assert_same(self.arrays(self.clip.as_uri()), self.pixels)

    def test_sound_is_left_out(self):
        clip = self.make_clip(self.pixels, "rgb", "queue ! mux. audiotestsrc num-buffers=90 ! queue "
                              "! matroskamux name=mux")
        self.assert_same(self.arrays(clip), self.pixels)

    def test_time_starts_at_0_despite_reordering(self):
        frames = list(cudaimg.frames(self.directory / self.sample("aac.mp4")))
        self.assertEqual([round(frame.time * 30) for frame in frames], list(range(6)))

    def test_full_range_in_mp4_keeps_every_level(self):
        self.need_stock_elements("avenc_aac")  # libav's plugin
        ramp = np.arange(256, dtype=np.uint8)
        (self.directory / "raw").write_bytes(ramp.tobytes() + b"\x80" * 128)
        self.call(*"ffmpeg -v error -f rawvideo -pix_fmt yuvj420p -s 16x16 -i raw -c:v libx264 -qp 0 -color_range pc"
                  " -colorspace bt709 -color_primaries bt709 -color_trc bt709 full.mp4".split())
        self.assert_same(self.arrays(self.directory / "full.mp4"), ramp.repeat(3).reshape(1, 16, 16, 3))

    def test_a_photograph_is_upright_and_has_pillows_values(self):
        exif = Image.Exif()
        exif[0x112] = 6  # the orientation
        for progressive in [False, True]:
            Image.fromarray(self.pixels[0, ..., 0]).save(self.clip, "JPEG", exif=exif, progressive=progressive)
            error = self.arrays(self.clip)[0][..., 0] - np.array(ImageOps.exif_transpose(Image.open(self.clip)), int)
            self.assertLessEqual(abs(error).max(), 1)
            self.assertLess(abs(error.mean()), 0.1)

    def test_a_photograph_keeps_its_full_chroma(self):
        self.need_stock_elements("avenc_aac")  # libav's plugin
        Image.fromarray(self.pixels[0, 1:, 1:]).save(self.clip, "JPEG", subsampling=0)
        np.testing.assert_allclose(self.arrays(self.clip)[0], np.array(Image.open(self.clip), int), atol=4)

    def test_the_manuals_code(self):
        self.clip.rename(self.directory / "clip.mp4")
        blocks = re.findall(r"```py\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
        (block,) = [block for block in blocks if "numpy" in block]
        self.assertEqual(self.run_script(block).count("\n"), COUNT)


class Errors(ClipCase):
    def fails(self, pattern, *arguments):
        with self.assertRaisesRegex(cudaimg.PipelineError, pattern):
            self.arrays(*arguments)

    def test_bad_arguments(self):
        self.assertRaises(FileNotFoundError, cudaimg.frames, self.directory / "missing.mp4")
        self.assertRaisesRegex(ValueError, "gpu", cudaimg.frames, self.clip, device="gpu")
        self.assertRaisesRegex(ValueError, "cudaimgfliter", self.arrays, self.clip, "cudaimgfliter")
        self.assertRaisesRegex(ValueError, "sgima", self.arrays, self.clip, "cudaimgfilter sgima=1")
        self.assertRaisesRegex(ValueError, "NV12", self.arrays, self.clip,
                               "cudaimgfilter ! video/x-raw,format=NV12")

    def test_files_without_video(self):
        self.fails("directory", self.directory)
        self.fails("No URI handler", "nothing://here")
        self.clip.write_bytes(b"")
        self.fails("rgb.clip: .*(no data|empty)", self.clip)
        self.clip.write_text("Some notes, which are not a video.\n" * 9)
        self.fails("text|type", self.clip)
        self.launch("audiotestsrc num-buffers=2 ! matroskamux ! filesink location=sound")
        self.fails("no picture or video", self.directory / "sound")

    def test_a_demuxers_early_error_is_never_lost(self):
        data = (self.directory / self.sample("clip.mp4")).read_bytes()
        self.clip.write_bytes(data[: data.rindex(b"moov") - 40])
        for _ in range(40):
            self.fails("no playable streams", self.clip)

    def test_a_gif_is_refused(self):
        self.need_stock_elements("avenc_aac")  # libav's plugin
        Image.fromarray(self.pixels[0]).save(self.clip, "GIF")
        self.fails("GIF", self.clip)

    def test_a_jpeg_that_would_be_garbled_is_refused(self):
        self.fails("4:1:1", self.make_clip(self.pixels[:1], "rgb", "videoconvert ! video/x-raw,format=Y41B ! jpegenc"))

    def test_a_png_that_would_be_garbled_is_refused(self):
        self.pixels.tofile(self.directory / "raw")
        for layout in "rgb48be", "rgba64be", "ya16be":
            self.call(*f"ffmpeg -v error -f rawvideo -pix_fmt {layout} -s 8x8 -i raw -frames:v 1 {layout}.png".split())
            with self.assertRaisesRegex(cudaimg.PipelineError, "PNG of 16 bits"):
                next(cudaimg.frames(self.directory / f"{layout}.png"))

    def test_a_local_playlist_is_not_followed(self):
        playlist = self.directory / "list.m3u8"
        playlist.write_text("#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nrgb.clip\n#EXT-X-ENDLIST\n")
        self.fails("playlist", playlist)

    def test_an_elements_error_names_the_cause(self):
        self.fails("crop", self.clip, "cudaimgfilter op=crop crop-left=999")

    def test_frames_before_an_error_come_first(self):
        got = []
        with self.assertRaises(cudaimg.PipelineError):
            got.extend(cudaimg.frames(self.clip, "identity error-after=4", device="cpu"))
        self.assertEqual(len(got), 3)

    def test_an_elements_warning_is_a_warning(self):
        with self.assertWarnsRegex(cudaimg.PipelineWarning, "op=blur"):
            self.arrays(self.clip, "cudaimgfilter backend=cpu sigma=3")


class Stopping(ClipCase):
    def test_leaving_the_loop(self):
        for _ in cudaimg.frames(self.clip, NEGATE):
            self.assertTrue(is_open(self.clip))
            break
        self.assertFalse(is_open(self.clip))

    def test_ctrl_c_while_no_frame_comes(self):
        log = self.run_script(
            "import os, signal, threading\n"
            "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
            "os.mkfifo('silent'); writer = os.open('silent', os.O_RDWR)\n"
            "threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()\n"
            "try: list(cudaimg.frames(f'fd://{writer}'))\n"
            "except KeyboardInterrupt: print('running:', len(cudaimg._reader._running))")
        self.assertEqual(log, "running: 0\n")

    def test_exit_with_a_running_pipeline_and_a_live_frame(self):
        log = self.run_script(f"frames = cudaimg.frames(clip, {NEGATE!r}); kept = next(frames).__dlpack__()")
        self.assertEqual(log, "")

    def test_a_forked_child_works_or_says_why_not(self):
        log = self.run_script(
            "import os, sys\n"
            "for _ in range(2):\n"
            "    if not os.fork():\n"
            "        try: print(len(list(cudaimg.frames(clip))))\n"
            "        except RuntimeError as error: print(error)\n"
            "        sys.exit()\n"
            "    os.wait()\n"
            "    running = cudaimg.frames(clip, 'cudaimgfilter backend=cpu'); next(running)")
        self.assertRegex(log, f"^{COUNT}\n.*spawn.*\n$")

    def test_pygobject_is_not_imported(self):
        self.run_script("import sys; list(cudaimg.frames(clip)); assert 'gi' not in sys.modules")


if __name__ == "__main__":
    main()
