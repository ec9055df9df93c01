"""Runs cudaimg, with Pillow and FFmpeg to make its inputs and to judge its outputs."""

import json
import os
import subprocess

import numpy as np
from PIL import Image
from support import TIMEOUT, Case, has_element

CUDAIMG = os.environ["CUDAIMG"]


def noise(*shape, top=255):
    values = np.random.default_rng(1).integers(0, top, shape, endpoint=True)
    return values.astype(np.uint8 if top < 256 else np.uint16)


def has_h264():
    return has_element("x264enc") and has_element("avdec_h264")


class ToolCase(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.directory)

    def cudaimg(self, *arguments):
        """Returns the list of what was dropped, as text."""
        *notes, summary = self.call(CUDAIMG, *arguments).splitlines()
        self.assertRegex(summary, r"^Wrote .*: \d+ frames?, [\d.]+ a second; .*back end (cpu|cuda)")
        self.assertRegex("\n".join(notes), r"\A(Dropped: .*)?\Z")
        return "".join(notes)

    def refuses(self, cause, *arguments, status=1):
        before = sorted(os.listdir())
        self.assertRegex(self.call(CUDAIMG, *arguments, status=status), rf"\Acudaimg: .*{cause}.*\n\Z")
        self.assertEqual(sorted(os.listdir()), before)

    def ffmpeg(self, line, data=b""):
        result = subprocess.run(["ffmpeg", "-v", "error", "-y", *line.split()], input=data,
                                capture_output=True, timeout=TIMEOUT)
        self.assertEqual((result.returncode, result.stderr), (0, b""), line)
        return result.stdout

    def probe(self, name):
        return json.loads(self.call("ffprobe", "-v", "error", "-of", "json", "-show_streams",
                                    "-show_format", "-show_chapters", name))

    def write(self, name, data):
        (self.directory / name).write_bytes(data)
        return name

    def read(self, name):
        return (self.directory / name).read_bytes()

    def picture(self, name):
        with Image.open(name) as image:
            image.load()
            return image

    def assert_near(self, got, expected, tolerance=0):
        got, expected = np.asarray(got, int), np.asarray(expected, int)
        if expected.ndim > 1:
            self.assertEqual(got.shape, expected.shape)
        self.assertLessEqual(np.abs(got - expected).max(), tolerance)
