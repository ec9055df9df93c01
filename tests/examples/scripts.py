"""The scripts and applications in pipelines/, run headless."""

import os
import re
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

from support import FRAMES, ROOT, TIMEOUT, Case, main, succeeds

SCRIPTS = ["demo", "gpu-decode", "letterbox", "mandelbrot", "picture", "redact", "video", "webcam"]
BUILD = Path(os.environ["BUILD_DIR"])


class ScriptCase(Case):
    def script(self, name, *arguments, **options):
        return self.call(ROOT / "pipelines" / name, *arguments, **options)

    def files(self):
        return sorted(os.listdir(self.directory))

    def decode(self, name, branch):
        """The bytes of one stream of a file, and the caps that were seen on the way."""
        log = self.launch(f"-v filesrc location={name} ! {branch} ! filesink location=../decoded")
        return (self.directory.parent / "decoded").read_bytes(), log

    def pixels(self, name):
        """A file's frames as (width, height, bytes)."""
        demux = {".mp4": "qtdemux ! video/x-h264 !", ".mkv": "matroskademux ! video/x-h264 !"}
        branch = f"{demux.get(Path(name).suffix, '')} decodebin ! videoconvert ! video/x-raw,format=RGBA"
        data, log = self.decode(name, branch)
        size = re.search(r"filesink.*width=\(int\)(\d+), height=\(int\)(\d+)", log)
        return int(size[1]), int(size[2]), data


class Manners(ScriptCase):
    def test_each_script_has_help(self):
        for name in SCRIPTS:
            self.assertIn(f"Usage: pipelines/{name}", self.script(name, "--help"))

    def test_missing_arguments_bring_the_usage(self):
        for name in ["gpu-decode", "letterbox", "picture", "redact", "video"]:
            self.assertIn("Usage:", self.script(name, status=2))

    def test_a_missing_input_is_named(self):
        for name, *rest in [["demo"], ["gpu-decode"], ["letterbox", "a.rgb"], ["picture", "a.png"],
                            ["redact", "a.png", "0,0,9,9"], ["video", "a.mp4"]]:
            self.assertIn("cannot read absent.mp4", self.script(name, "absent.mp4", *rest, status=1))
        self.assertIn("no camera at absent", self.script("webcam", "--device", "absent", status=1))
        self.assertEqual(self.files(), [])

    def test_awkward_file_names(self):
        for name in ["a b", "it's", 'say "hi', "a ! b", "-v", "a=b", "a\\", "$(id) *", "%d é"]:
            self.script("picture", self.sample("scan.pgm", f"{name}.pgm"), f"{name}.png")
            self.assertIn(f"{name}.png", self.files())

    def test_the_input_is_never_overwritten(self):
        original = (self.directory / self.sample("photo.png")).read_bytes()
        os.symlink("photo.png", self.directory / "link.png")
        for name, *rest in [["picture"], ["video"], ["letterbox"], ["redact", "0,0,9,9"]]:
            for output in ["./photo.png", "link.png"]:
                self.assertIn("is the input", self.script(name, "photo.png", output, *rest, status=1))
        self.assertEqual((self.directory / "photo.png").read_bytes(), original)

    def test_a_failure_leaves_the_old_output(self):
        (self.directory / "out.png").write_text("old")
        self.script("picture", self.sample("scan.pgm"), "out.png", "op=crop", "crop-top=999", status=1)
        self.assertEqual((self.directory / "out.png").read_text(), "old")
        self.assertEqual(self.files(), ["out.png", "scan.pgm"])

    def test_a_signal_leaves_no_file(self):
        self.environment["PATH"] = os.environ["PATH"]  # the stand-in would end the zoom early
        with subprocess.Popen([ROOT / "pipelines/mandelbrot", "--save", "zoom.rgb"],
                              cwd=self.directory, env=self.environment,
                              stdout=subprocess.DEVNULL) as script:
            while script.poll() is None and not any(f.stat().st_size for f in self.directory.iterdir()):
                time.sleep(0.01)
            script.send_signal(signal.SIGTERM)
            self.assertEqual(script.wait(TIMEOUT), 143)
        self.assertEqual(self.files(), [])

    def test_unusable_files_are_explained(self):
        (self.directory / "notes.txt").write_text("no picture here")
        for name in ["notes.txt", self.sample("sound.ogg")]:
            self.assertIn("cannot decode", self.script("picture", name, "a.png", status=1))
        self.assertIn("must end in", self.script("picture", "notes.txt", "a.doc", status=1))
        self.assertIn("cannot write", self.script("picture", "notes.txt", "no/a.png", status=1))


class Pictures(ScriptCase):
    def test_png_is_negated_exactly(self):
        self.script("picture", self.sample("photo.png"), "out.png", "op=negate")
        before, after = self.pixels("photo.png")[2], self.pixels("out.png")[2]
        self.assertEqual(after[0::4], bytes(255 - v for v in before[0::4]))

    def test_jpeg_is_turned(self):
        self.script("picture", self.sample("photo.jpg"), "out.jpg", "op=rotate")
        self.assertEqual(self.pixels("out.jpg")[:2], (75, 101))

    def test_sixteen_bits_survive_pgm_and_png(self):
        values = [1000 + 1021 * i for i in range(35)]
        (self.directory / "in.pgm").write_bytes(b"P5\n7 5\n65535\n" + struct.pack(">35H", *values))
        self.script("picture", "in.pgm", "direct.pgm", "op=negate")
        self.script("picture", "in.pgm", "between.png", "op=negate")
        self.script("picture", "between.png", "indirect.pgm")
        for name in ["direct.pgm", "indirect.pgm"]:
            got = struct.unpack(">35H", (self.directory / name).read_bytes()[-70:])
            self.assertEqual(list(got), [65535 - v for v in values], name)

    def test_only_the_box_is_redacted(self):
        self.script("redact", self.sample("photo.png"), "out.png", "10,20,40,30")
        (width, _, before), after = self.pixels("photo.png"), self.pixels("out.png")[2]
        changed = [divmod(i // 4, width) for i in range(len(before)) if before[i] != after[i]]
        self.assertEqual((changed[0], changed[-1]), ((20, 10), (49, 49)))
        self.assertTrue(all(10 <= x < 50 for _, x in changed))

    def test_a_malformed_box_is_refused(self):
        log = self.script("redact", self.sample("photo.png"), "out.png", "1,2,3", status=1)
        self.assertIn("1,2,3 is not", log)


class Videos(ScriptCase):
    def assert_video(self, name, width, height, frames=FRAMES):
        got_width, got_height, data = self.pixels(name)
        self.assertEqual((got_width, got_height, len(data)), (width, height, frames * width * height * 4))

    def test_aac_is_copied(self):
        self.script("video", self.sample("aac.mp4"), "out.mp4", "op=scale", "scale-factor=0.5")
        self.assert_video("out.mp4", 160, 90)
        sound = "qtdemux ! audio/mpeg"
        self.assertEqual(self.decode("out.mp4", sound)[0], self.decode("aac.mp4", sound)[0])

    def test_other_sound_is_encoded(self):
        self.script("video", self.sample("vorbis.mkv"), "out.mp4", "op=negate")
        self.assert_video("out.mp4", 320, 180)
        self.assertTrue(any(self.decode("out.mp4", "qtdemux ! audio/mpeg ! decodebin")[0]))

    def test_a_silent_phone_clip_comes_out_upright(self):
        self.script("video", self.sample("phone.mp4"), "out.mp4")
        self.assert_video("out.mp4", 180, 320)
        self.script("video", "out.mp4", "again.mp4")
        self.assert_video("again.mp4", 180, 320)

    def test_odd_sizes_can_be_encoded(self):
        self.script("video", self.sample("street.mp4"), "out.mp4", "op=crop", "crop-left=1", "crop-top=3")
        self.assertGreater(len(self.pixels("out.mp4")[2]), 0)

    def test_interlaced_video_can_be_turned(self):
        self.script("video", self.sample("interlaced.mkv"), "out.mp4", "op=rotate")
        self.assertEqual(self.pixels("out.mp4")[:2], (180, 320))

    def test_redaction_keeps_the_sound(self):
        self.script("redact", self.sample("aac.mp4"), "out.mp4", "0,0,64,64", "-5,100,30,30")
        self.assert_video("out.mp4", 320, 180)
        self.assertTrue(self.decode("out.mp4", "qtdemux ! audio/mpeg")[0])

    def test_letterbox_is_upright_with_grey_borders(self):
        self.script("letterbox", self.sample("phone.mp4"), "out.rgb", "64")
        data = (self.directory / "out.rgb").read_bytes()
        self.assertEqual(len(data), FRAMES * 64 * 64 * 3)
        row = [data[3 * x : 3 * x + 3] == b"\x72\x72\x72" for x in range(64)]
        self.assertEqual(row, [True] * 14 + [False] * 36 + [True] * 14)

    def test_letterbox_discards_the_sound(self):
        self.script("letterbox", self.sample("aac.mp4"), "out.rgb", "64")
        self.assertEqual((self.directory / "out.rgb").stat().st_size, FRAMES * 64 * 64 * 3)

    def test_mandelbrot_zooms(self):
        self.script("mandelbrot", "max-iterations=50")
        frames, size = self.displayed.read_bytes(), 1280 * 720 * 4
        self.assertNotEqual(frames[:size], frames[-size:])

    def test_gpu_decode_gives_the_cpus_bytes(self):
        self.need_gpu()
        shutil.copy(ROOT / "tests/elements/data/clip.h264", self.directory)
        self.script("gpu-decode", "clip.h264")
        self.script("gpu-decode", "--save", "out.rgb", "clip.h264", "op=negate+blur")
        expected, _ = self.decode("clip.h264", "h264parse ! nvh264dec ! video/x-raw ! cudaimgfilter"
                                  " backend=cpu op=negate+blur ! video/x-raw,format=RGB")
        self.assertEqual((self.directory / "out.rgb").read_bytes(), expected)


class Cameras(ScriptCase):
    def check(self, camera, *arguments):
        self.script("webcam", "--device", os.devnull, "--size", "160x120", *arguments, CAMERA=camera)
        self.assertEqual(self.displayed.stat().st_size, 5 * 160 * 120 * 4)

    def test_raw(self):
        self.check("raw")

    def test_mjpeg_only(self):
        self.check("mjpeg", "op=negate")

    def test_mjpeg_by_request(self):
        self.check("mjpeg", "--mjpeg")


class Demo(ScriptCase):
    def check(self, *arguments, result):
        if not succeeds(ROOT / "scripts/setup", "--check"):
            self.skipTest("the demo would install packages")
        log = self.script("demo", *arguments)
        self.assertRegex(log, r"[\d.]+ a second; .*back end (cpu|cuda)")
        self.assertIn(str(BUILD / result), log)
        shutil.copy(BUILD / result, self.directory)
        return self.pixels(result)[:2]

    def test_without_a_file(self):
        self.need_stock_elements("x264enc")
        self.assertEqual(self.check(result="demo.mp4"), (1280, 720))

    def test_with_a_picture(self):
        self.assertEqual(self.check(self.sample("photo.jpg"), result="demo.png"), (101, 75))


class Applications(ScriptCase):
    def test_c_changes_the_picture_while_playing(self):
        source = "videotestsrc is-live=true pattern=white ! video/x-raw,format=GRAY8,width=64,height=64"
        self.call(BUILD / "pipelines/live-preview", "--seconds=3", f"--source={source}",
                  "--sink=video/x-raw,format=GRAY8 ! filesink location=out.raw")
        data = (self.directory / "out.raw").read_bytes()
        frames = [data[i : i + 64 * 64] for i in range(0, len(data), 64 * 64)]
        self.assertEqual({frame[32 * 64 + 32] > 128 for frame in frames}, {True, False}, "op changes")
        self.assertGreater(len(set(frames)), 10, "the angle changes")

    def test_c_plays_in_a_window(self):
        if not shutil.which("xvfb-run"):
            self.skipTest("no Xvfb")
        self.call("xvfb-run", "--auto-servernum", BUILD / "pipelines/live-preview", "--seconds=2",
                  "--sink=ximagesink")

    def test_c_reports_errors(self):
        log = self.call(BUILD / "pipelines/live-preview", "--source=filesrc location=absent",
                        "--sink=fakesink", status=1)
        self.assertIn("live-preview: ", log)

    def test_python_redacts_each_frame(self):
        self.need_python_bindings()
        brightest = re.findall(r"255 -> (\d+)", self.script("numpy_frames.py", "--save", "out.npy"))
        self.assertEqual(len(brightest), 10)
        self.assertLess(max(map(int, brightest)), 220)
        self.assertIn(b"(10, 240, 322, 3)", (self.directory / "out.npy").read_bytes()[:128])


if __name__ == "__main__":
    main()
