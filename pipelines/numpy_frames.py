#!/usr/bin/python3
"""Filters NumPy frames through appsrc and appsink, with new settings for every frame.

A striped square crosses the frame while a redaction box follows it and the picture turns.
"""

import argparse
import os
import sys
from pathlib import Path

import gi
import numpy as np
from numpy.typing import NDArray

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import Gst, GstVideo  # noqa: E402

Frame = NDArray[np.uint8]


class Filter:
    """cudaimgfilter as a function from one RGB frame to another."""

    def __init__(self) -> None:
        self.pipeline = Gst.parse_launch(
            "appsrc name=source ! cudaimgfilter name=filter ! appsink name=sink sync=false"
        )
        self.source = self.pipeline.get_by_name("source")
        self.element = self.pipeline.get_by_name("filter")
        self.sink = self.pipeline.get_by_name("sink")
        self.pipeline.set_state(Gst.State.PLAYING)

    def set(self, **properties: object) -> None:
        """Takes values as gst-launch-1.0 spells them. They apply from the next frame."""
        for name, value in properties.items():
            Gst.util_set_object_arg(self.element, name, str(value))

    def __call__(self, frame: Frame) -> Frame:
        height, width, _ = frame.shape
        caps = Gst.Caps.from_string(f"video/x-raw,format=RGB,width={width},height={height}")
        self.source.set_property("caps", caps)
        # GStreamer expects rows padded to four bytes.
        rows = np.pad(frame.reshape(height, -1), ((0, 0), (0, -3 * width % 4)))
        self.source.emit("push-buffer", Gst.Buffer.new_wrapped(rows.tobytes()))
        while not (sample := self.sink.emit("try-pull-sample", Gst.SECOND // 10)):
            if message := self.pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                raise RuntimeError(message.parse_error()[0].message)

        info = GstVideo.VideoInfo.new_from_caps(sample.get_caps())
        data = sample.get_buffer().extract_dup(0, info.size)
        shape, strides = (info.height, info.width, 3), (info.stride[0], 3, 1)
        return np.ndarray(shape, np.uint8, data, strides=strides)

    def close(self) -> None:
        self.pipeline.set_state(Gst.State.NULL)


def find_plugin() -> None:
    """Prefers an installed plugin, and falls back on this checkout's build."""
    if not Gst.ElementFactory.find("cudaimgfilter"):
        build = Path(__file__).resolve().parents[1] / os.environ.get("BUILD_DIR", "build")
        Gst.Registry.get().scan_path(str(build / "gst"))
    if not Gst.ElementFactory.find("cudaimgfilter"):
        sys.exit("numpy_frames.py: the plugin is not built yet; run pipelines/demo first")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", metavar="FILE.npy", help="keep the filtered frames")
    arguments = parser.parse_args()
    Gst.init([])
    find_plugin()

    image_filter = Filter()
    image_filter.set(op="redact+rotate", canvas="keep")
    results = []
    for step in range(10):
        x = 20 + 20 * step
        frame = np.full((240, 322, 3), (30, 90, 150), np.uint8)
        frame[80:160:2, x : x + 80] = 255
        image_filter.set(regions=f"<<{x},80,80,80>>", angle=3 * step)
        results.append(image_filter(frame))
        print(f"frame {step}: brightest value {frame.max()} -> {results[-1].max()}")
    print("back end:", image_filter.element.get_property("active-backend").value_nick)
    image_filter.close()
    if arguments.save:
        np.save(arguments.save, np.stack(results))


if __name__ == "__main__":
    main()
