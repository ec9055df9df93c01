"""A scratch directory with sample files for each test, and a runner that speaks TAP."""

import functools
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
GST_LAUNCH = shutil.which("gst-launch-1.0")
SYSTEM_PYTHON = "/usr/bin/python3"  # the one that the distribution's PyGObject is for
TIMEOUT = 120
FRAMES = 6

VIDEO = f"videotestsrc num-buffers={FRAMES} ! video/x-raw,width=320,height=180"
H264 = f"{VIDEO},format=I420 ! x264enc ! h264parse"
AUDIO = "audiotestsrc num-buffers=9 ! audioconvert"
STILL = "videotestsrc num-buffers=1 ! video/x-raw,width=101,height=75"

# Each pipeline makes the sample of that name.
SAMPLES = {
    "clip.mp4": f"{H264} ! mp4mux",
    "aac.mp4": f"{AUDIO} ! avenc_aac ! queue ! mux. {H264} ! mp4mux name=mux",
    "vorbis.mkv": f"{AUDIO} ! vorbisenc ! queue ! mux. {H264} ! matroskamux name=mux",
    "street.mp4": f"{H264} ! mp4mux".replace("width=320,height=180", "width=640,height=480"),
    "phone.mp4": f"{H264} ! mp4mux",
    "interlaced.mkv": f"{VIDEO},format=I420 ! interlace field-pattern=2:2 ! x264enc interlaced=true"
    " ! h264parse ! matroskamux",
    "sensor.mkv": f"{VIDEO},format=GRAY16_LE ! avenc_ffv1 ! matroskamux",
    "hdr.mkv": f"{VIDEO},format=I420_10LE,colorimetry=bt2100-pq ! avenc_ffv1 ! matroskamux",
    "frame.bayer": "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY16_LE,width=1920,height=1080",
    "sound.ogg": f"{AUDIO} ! vorbisenc ! oggmux",
    "photo.jpg": f"{STILL},format=I420 ! jpegenc",
    "desk.jpg": "videotestsrc num-buffers=1 ! video/x-raw,format=I420,width=2448,height=3264 ! jpegenc",
    "photo.png": f"{STILL},format=RGB ! pngenc",
    "scan.pgm": f"{STILL},format=GRAY8 ! pnmenc",
    "scan16.pgm": f"{STILL},format=GRAY16_LE ! pnmenc",
}
SAMPLE_DIRECTORY = tempfile.TemporaryDirectory()


def tag_as_turned(path):
    """Gives an MP4's track the matrix of a quarter turn, which mp4mux cannot write."""
    data = bytearray(path.read_bytes())
    matrix = data.rindex(b"tkhd") + 44
    struct.pack_into(">9i", data, matrix, 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    path.write_bytes(data)


def succeeds(*command):
    return subprocess.run(command, capture_output=True, timeout=TIMEOUT).returncode == 0


@functools.cache
def has_element(name):
    return succeeds("gst-inspect-1.0", "--exists", name)


@functools.cache
def has_gpu():
    return succeeds(GST_LAUNCH, "cudamandelbrotsrc", "backend=cuda", "num-buffers=1", "!", "fakesink")


@functools.cache
def has_python_bindings():
    """Whether PyGObject loads a GStreamer in which the plugin under test works."""
    script = (
        "import gi, numpy; gi.require_version('Gst', '1.0'); from gi.repository import Gst;"
        "Gst.init([]); print('version %d.%d.' % Gst.version()[:2], end='')"
    )
    # Another GStreamer must not write to this one's registry.
    environment = os.environ | {"GST_REGISTRY_DISABLE": "yes"}
    theirs = subprocess.run([SYSTEM_PYTHON, "-c", script], env=environment, capture_output=True, text=True)
    ours = subprocess.check_output([GST_LAUNCH, "--version"], text=True)
    return theirs.returncode == 0 and theirs.stdout in ours


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.directory = Path(scratch.name) / "work"
        self.directory.mkdir()
        self.displayed = Path(scratch.name) / "displayed"
        self.environment = os.environ | {
            "PATH": f"{HERE / 'stand-ins'}:{os.environ['PATH']}",
            "REAL_GST_LAUNCH": GST_LAUNCH,
            "DISPLAYED": str(self.displayed),
            "G_DEBUG": "fatal-criticals",
            "LC_ALL": "C.UTF-8",
        }

    def need_stock_elements(self, text):
        """Some builds of GStreamer, conda-forge's among them, come without these."""
        for name in ("x264enc", "avenc_aac", "avenc_ffv1"):
            if name in text and not has_element(name):
                self.skipTest(f"no {name}")

    def need_gpu(self):
        if not (has_gpu() and has_element("nvh264dec")):
            if os.environ.get("CUDAIMGFILTER_REQUIRE_GPU") == "1":
                self.fail("no GPU, and CUDAIMGFILTER_REQUIRE_GPU is set")
            self.skipTest("no GPU")

    def need_python_bindings(self):
        if not has_python_bindings():
            self.skipTest("no PyGObject and NumPy for this GStreamer")

    def sample(self, name, rename=None):
        made = Path(SAMPLE_DIRECTORY.name) / name
        if not made.exists():
            self.need_stock_elements(SAMPLES[name])
            self.launch(f"{SAMPLES[name]} ! filesink location={made}")
            if name == "phone.mp4":
                tag_as_turned(made)
        shutil.copy(made, self.directory / (rename or name))
        return rename or name

    def call(self, *command, status=0, **environment):
        """Runs a command in the scratch directory, and returns all that it printed."""
        # Unlike subprocess's own limit, timeout(1) also ends a script's children.
        result = subprocess.run(
            ["timeout", "--kill-after=5", str(TIMEOUT), *command],
            cwd=self.directory, env=self.environment | environment,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        )
        self.assertEqual(result.returncode, status, f"{command}\n{result.stdout}")
        return result.stdout

    def launch(self, line):
        return self.call(GST_LAUNCH, *line.split())


class TapResult(unittest.TextTestResult):
    """One line of TAP for each test, however many of its subtests fail or are skipped."""

    def startTest(self, test):
        super().startTest(test)
        self.n_problems, self.n_skipped = len(self.failures + self.errors), len(self.skipped)

    def stopTest(self, test):
        super().stopTest(test)
        line = f"ok {self.testsRun} {test.id().removeprefix('__main__.')}"
        if len(self.failures + self.errors) > self.n_problems:
            line = f"not {line}"
        elif len(self.skipped) > self.n_skipped:
            line += f" # SKIP {self.skipped[-1][1]}"
        print(line, flush=True)

    def stopTestRun(self):
        print(f"1..{self.testsRun}", flush=True)


def main():
    unittest.main(testRunner=unittest.TextTestRunner(verbosity=0, resultclass=TapResult))
