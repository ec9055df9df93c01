"""Usage: benchmark.py CLIP.mp4 [RUNS]

Frames a second from nvh264dec into a PyTorch loop, beside the decoder alone. Each figure is the
median of RUNS (default: 3), from the 50th frame on.
"""

import ctypes
import statistics
import sys
import time

import cudaimg
import torch
from gpu import call

WARM_UP = 50
ELEMENTS = "cudaimgtensor width=640 height=640 type=float16"
clip, runs = (sys.argv[1:] + ["3"])[:2]


def decoded():
    line = ("filesrc name=file ! qtdemux ! queue ! h264parse ! nvh264dec ! video/x-raw(memory:CUDAMemory) "
            "! appsink name=sink sync=false max-buffers=4 enable-last-sample=false")
    pipeline = call("reamer", "gst_parse_launch", line.encode(), None)
    file, sink = (call("reamer", "gst_bin_get_by_name", pipeline, name) for name in [b"file", b"sink"])
    call("reamer", "gst_util_set_object_arg", file, b"location", clip.encode())
    call("reamer", "gst_element_set_state", pipeline, 4)
    while sample := call("app", "gst_app_sink_try_pull_sample", sink, ctypes.c_uint64(10**10)):
        yield call("reamer", "gst_mini_object_unref", sample)
    call("reamer", "gst_element_set_state", pipeline, 1)


def consumed(stream):
    with torch.cuda.stream(stream):
        for frame in cudaimg.frames(clip, ELEMENTS, device="cuda"):
            yield torch.from_dlpack(frame).sum()


def rate(frames):
    times = [time.perf_counter() for _ in frames][WARM_UP:]
    return (len(times) - 1) / (times[-1] - times[0])


loops = {
    "nvh264dec alone": decoded,
    "frames(), unread": lambda: cudaimg.frames(clip, ELEMENTS, device="cuda"),
    "PyTorch, default stream": lambda: consumed(torch.cuda.default_stream()),
    "PyTorch, own stream": lambda: consumed(torch.cuda.Stream()),
}
print(ELEMENTS)
rates = []
for name, loop in loops.items():
    rates.append(statistics.median(rate(loop()) for _ in range(int(runs))))
    print(f"{name:24} {rates[-1]:7.0f} frames/s {rates[-1] / rates[0]:6.1%}", flush=True)
