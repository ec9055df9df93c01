"""The command line, messages, and the output as a file."""

import os
import pty
import signal
import stat
import subprocess
import time

import numpy as np
from harness import CUDAIMG, ToolCase, noise
from PIL import Image
from support import ROOT, TIMEOUT, main


class MannersCase(ToolCase):
    def setUp(self):
        super().setUp()
        Image.fromarray(noise(20, 40, 3)).save("in.png")


class Arguments(MannersCase):
    def test_the_manual_page_has_every_option_and_suffix(self):
        page = (ROOT / "tools/cudaimg.1").read_text().replace("\\-", "-")
        words = [word.strip(".") for word in self.call(CUDAIMG, "--help").split() if word[:2] == "--" or word[0] == "."]
        self.assertGreater(len(words), 10)
        for word in words:
            self.assertIn(word, page)

    def test_too_few_bring_the_usage(self):
        self.assertIn("Usage:", self.call(CUDAIMG, "in.png", status=2))
        self.refuses("--colour", "in.png", "out.png", "--colour", status=2)

    def test_sizes(self):
        for size, expected in [("20x", (20, 10)), ("x5", (10, 5)), ("299x299", (299, 299))]:
            self.cudaimg("in.png", "out.png", "--size", size)
            self.assertEqual(self.picture("out.png").size, expected)

    def test_scaling_is_pillows(self):
        self.cudaimg("in.png", "out.png", "op=scale", "scale-factor=0.25")
        self.assert_near(self.picture("out.png"), self.picture("in.png").resize((10, 5), Image.BILINEAR), 1)

    def test_mistakes_are_named(self):
        for cause, *words in [
            ("not PROPERTY=VALUE", "negate"), ("no property colour", "colour=red"),
            ("no property qos", "qos=true"), ("no property active-backend", "active-backend=cpu"),
            ("op cannot be", "op=negate+nothing"), ("sigma cannot be", "op=blur", "sigma=101"),
            ("sigma cannot be", "op=blur", "sigma=1,5"), ("sigma cannot be", "op=blur", "sigma=nan"),
            ("op cannot be", "op=negate ! fakesink"), ("op cannot be", "op="),
            ("sigma does nothing without op=blur", "op=reflect", "sigma=8"),
            ("white-level does nothing", "white-level=9"),
            ("without op=redact", "regions=<<0,0,4,4>>"), ("hides nothing without boxes", "op=redact"),
            ("Box 2 .* off the 40x20 frame", "op=redact", "regions=<<0,0,4,4>,<40,0,4,4>>"),
            ("off the 40x20 frame", "op=redact", "regions=<<0,20,4,4>>"),
            ("is empty", "op=redact", "regions=<<0,0,0,4>>"), ("four numbers", "op=redact", "regions=<0,0,4,4>"),
            ("--size takes", "--size=x"), ("--size takes", "--size=0x4"), ("--size takes", "--size=32769x"),
            ("both set the size", "--size=4x4", "scale-factor=2"),
            ("the limit is", "op=scale", "scale-factor=1000"),
        ]:
            with self.subTest(words):
                self.refuses(cause, "in.png", "out.png", *words)

    def test_file_names_stay_text(self):
        for name in ["a ! b", "-v", "a=b", "%s%n é", "a.png[n=2]", "file:a", "new\nline", "\udcff"]:
            os.link("in.png", name)
            result = subprocess.run([CUDAIMG, "--", name, f"{name}.png"], capture_output=True, timeout=TIMEOUT)
            self.assertEqual((result.returncode, result.stdout, result.stderr.count(b"\n")), (0, b"", 1))
            self.assert_near(self.picture(f"{name}.png"), self.picture("in.png"))

    def test_a_picture_stays_on_the_cpu_unless_told(self):
        self.assertTrue(self.call(CUDAIMG, "in.png", "out.png", "op=blur").endswith("back end cpu\n"))
        self.assertRegex(self.call(CUDAIMG, "in.png", "out.png", "op=blur", "backend=auto"),
                         r"back end (cuda|cpu \(Running on the CPU. .+\))\n")


class Inputs(MannersCase):
    def test_unusable_ones_are_explained(self):
        os.mkfifo("pipe")
        self.ffmpeg("-f lavfi -i sine=d=0.1 sound.wav")
        playlist = b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nabsent.ts\n#EXT-X-ENDLIST\n"
        for cause, name in [("No such file", "absent"), ("is empty", self.write("empty.png", b"")),
                            ("not a regular file", "."), ("not a regular file", "pipe"),
                            ("not a picture or a video", self.write("zeros.mp4", bytes(5000))),
                            ("text file", self.write("notes.txt", b"No picture here.\n" * 9)),
                            ("finds no picture", "sound.wav"), ("playlist", self.write("a.m3u8", playlist))]:
            with self.subTest(name):
                self.refuses(cause, name, "out.webm")

    def test_the_content_counts_and_not_the_name(self):
        self.cudaimg(self.write("in.mp4", self.read("in.png")), "out.PNG")
        self.assert_near(self.picture("out.PNG"), self.picture("in.png"))


class Outputs(MannersCase):
    def test_unusable_ones_are_explained(self):
        os.mkdir("folder.png")
        os.symlink("loop.png", "loop.png")
        os.symlink("in.png", "soft.png")
        os.link("in.png", "hard.png")
        os.symlink("/dev/full", "full.png")
        for cause, name in [("must end in", "out.doc"), ("No such file", "absent/out.png"),
                            ("is a directory", "folder.png"), ("symbolic links", "loop.png"),
                            ("is the input", "./in.png"), ("is the input", "soft.png"),
                            ("is the input", "hard.png"), ("No space", "full.png")]:
            self.refuses(cause, "in.png", name)

    def test_a_failed_write_leaves_the_old_file(self):
        self.cudaimg("in.png", "first.png")  # which writes GStreamer's registry
        for name in ["out.png", "out.jpg", "out.tif", "out.webp", "out.ppm", "out.rgb", "out.webm"]:
            self.write(name, b"old")
            log = self.call("prlimit", "--fsize=300", CUDAIMG, "in.png", name, status=1)
            self.assertRegex(log, rf"\Acudaimg: cannot write {name}: .*\n\Z")
            self.assertEqual(self.read(name), b"old")
        self.assertEqual([name for name in os.listdir() if name[0] == "."], [])

    def test_modes(self):
        self.addCleanup(os.umask, os.umask(0o027))
        self.cudaimg("in.png", "out.png")
        self.assertEqual(stat.S_IMODE(os.stat("out.png").st_mode), 0o640)
        for mode in [0o600, 0o666]:
            os.chmod("out.png", mode)
            self.cudaimg("in.png", "out.png")
            self.assertEqual(stat.S_IMODE(os.stat("out.png").st_mode), mode)

    def test_links_are_written_through(self):
        os.mkdir("links")
        os.symlink("../real", "links/out.png")
        for size in [4, 8]:  # the target is missing at first
            self.cudaimg("in.png", "links/out.png", f"--size={size}x")
            self.assertEqual((os.path.islink("links/out.png"), self.picture("real").width), (True, size))

    def test_a_fifo_is_written_through(self):
        os.mkfifo("out.rgb")
        reader = os.open("out.rgb", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.cudaimg("in.png", "out.rgb")
        self.assertEqual(os.read(reader, 9999), self.picture("in.png").tobytes())
        self.assertTrue(stat.S_ISFIFO(os.stat("out.rgb").st_mode))

    def start_long_job(self, **streams):
        first, *others = [Image.fromarray(np.full((16, 16), i % 256, np.uint8)) for i in range(2000)]
        first.save("in.gif", save_all=True, append_images=others)
        process = subprocess.Popen([CUDAIMG, "in.gif", "out.webm", "--size=1920x1080", "backend=cpu"], **streams)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def test_a_signal_leaves_no_file(self):
        process = self.start_long_job()
        while process.poll() is None and len(os.listdir()) == 2:
            time.sleep(0.01)
        process.terminate()
        self.assertEqual((process.wait(TIMEOUT), sorted(os.listdir())), (-signal.SIGTERM, ["in.gif", "in.png"]))

    def test_a_terminal_shows_the_time_left(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.start_long_job(stderr=theirs)
        os.close(theirs)
        shown = b""
        while b"left" not in shown:
            shown += os.read(ours, 999)
        self.assertRegex(shown, rb"\[[# ]+\] +\d+%, \d+:\d\d left")


if __name__ == "__main__":
    main()
