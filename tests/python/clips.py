"""Lossless clips of noise, which any GStreamer can read."""

import os
import sys
import warnings
from pathlib import Path

import cudaimg  # before NumPy, whose libstdc++ may be too old for another prefix's GStreamer
import numpy as np
from support import Case

COUNT, HEIGHT, WIDTH = 48, 36, 52
NEGATE = "cudaimgfilter op=negate"


class ClipCase(Case):
    def setUp(self):
        super().setUp()
        warnings.simplefilter("error", cudaimg.PipelineWarning)
        warnings.filterwarnings("ignore", "Running on the CPU")
        self.pixels = np.random.default_rng(1).integers(0, 256, (COUNT, HEIGHT, WIDTH, 3), np.uint8)
        self.clip = self.make_clip(self.pixels, "rgb")

    def make_clip(self, pixels, format, rest="matroskamux"):
        pixels.tofile(self.directory / "raw")
        self.launch(f"filesrc location=raw ! rawvideoparse format={format} width={WIDTH} "
                    f"height={HEIGHT} framerate=25/1 ! {rest} ! filesink location={format}.clip")
        return self.directory / f"{format}.clip"

    def arrays(self, *arguments):
        return [np.from_dlpack(frame) for frame in cudaimg.frames(*arguments, device="cpu")]

    def assert_same(self, got, expected):
        self.assertEqual(np.shape(got), np.shape(expected))
        np.testing.assert_array_equal(got, expected)

    def run_script(self, code, status=0):
        """In a process of its own, where `clip` names the clip."""
        prelude = f"import cudaimg, numpy as np; clip = {str(self.clip)!r}\n"
        return self.call(sys.executable, "-Wignore", "-c", prelude + code, status=status)


def is_open(path):
    return any(link.resolve() == Path(path).resolve() for link in Path("/proc/self/fd").iterdir())


def requires_gpu():
    return os.environ.get("CUDAIMGFILTER_REQUIRE_GPU") == "1"
