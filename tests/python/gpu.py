"""Frames in CUDA memory, with PyTorch and CuPy."""

import ctypes
import importlib.util
import os
import re
import subprocess
import sys

from clips import COUNT, NEGATE, ClipCase, cudaimg, np, requires_gpu
from support import ROOT, main

H264 = ROOT / "tests/elements/data/clip.h264"
LONG = 600_000_000  # cycles; far more than the host needs for what it does meanwhile
MAP_READ_CUDA = 1 | 1 << 17
Pointer = ctypes.c_void_p


def call(library, name, *arguments):
    function = getattr(ctypes.CDLL(f"libgst{library}-1.0.so.0"), name)
    function.restype = Pointer
    return Pointer(function(*arguments))


class GpuCase(ClipCase):
    def setUp(self):
        global cupy, torch
        if not all(map(importlib.util.find_spec, ["torch", "cupy"])):
            self.skipTest("no PyTorch and CuPy")
        super().setUp()
        if next(cudaimg.frames(self.clip, NEGATE)).device == "cpu":
            (self.fail if requires_gpu() else self.skipTest)("no GPU")
        import cupy
        import torch

    def own_sample(self, line):
        """A pipeline's first frame, with the device pointer and the memory that GStreamer gives."""
        pipeline = call("reamer", "gst_parse_launch", f"{line} ! appsink name=sink".encode(), None)
        self.addCleanup(call, "reamer", "gst_element_set_state", pipeline, 1)
        call("reamer", "gst_element_set_state", pipeline, 4)
        sink = call("reamer", "gst_bin_get_by_name", pipeline, b"sink")
        sample = call("app", "gst_app_sink_try_pull_sample", sink, ctypes.c_uint64(20 * 10**9))
        self.assertTrue(sample, line)
        buffer, map_info = call("reamer", "gst_sample_get_buffer", sample), (Pointer * 13)()
        call("reamer", "gst_buffer_map", buffer, map_info, MAP_READ_CUDA)
        memory, _, pointer = map_info[:3]
        call("reamer", "gst_buffer_unmap", buffer, map_info)
        frame = cudaimg.Frame(cudaimg._native.wrap(sample.value))
        call("reamer", "gst_mini_object_unref", sample)
        return frame, pointer, Pointer(memory)

    def on_gpu(self, element, kind):
        return self.own_sample(f"filesrc location={self.clip} ! matroskademux ! {element} "
                               f"! {kind}(memory:CUDAMemory)")

    def assert_lends(self, frame, pointer, expected):
        self.assertEqual(frame.device, "cuda:0")
        tensor, array = torch.from_dlpack(frame), cupy.from_dlpack(frame)
        self.assertEqual((tensor.data_ptr(), array.data.ptr), (pointer, pointer))
        self.assert_same(tensor.clone().cpu().numpy(), expected)
        self.assert_same(array.copy().get(), expected)


class Video(GpuCase):
    def test_consumers_get_the_elements_own_pointer(self):
        frame, pointer, _ = self.on_gpu(NEGATE, "video/x-raw")
        self.assert_lends(frame, pointer, 255 - self.pixels[0])

    def test_a_frame_in_a_decoders_own_context(self):
        rgb = "cudaimgfilter ! video/x-raw(memory:CUDAMemory),format=RGB"
        frame, pointer, _ = self.own_sample(f"filesrc location={H264} ! h264parse ! nvh264dec ! {rgb}")
        self.assert_lends(frame, pointer, self.arrays(H264, "cudaimgfilter backend=cpu")[0])

    def test_decoded_frames_stay_on_the_gpu_and_outlive_the_pipeline(self):
        # These caps make it an error if even the first frame is in system memory.
        frames = cudaimg.frames(H264, f"video/x-raw(memory:CUDAMemory) ! {NEGATE}")
        tensors = [torch.from_dlpack(frame) for frame in frames]
        self.assert_same(torch.stack(tensors).cpu().numpy(), self.arrays(H264, f"{NEGATE} backend=cpu"))

    def test_the_hardware_decoder_feeds_the_element_directly(self):
        script = f"import cudaimg; list(cudaimg.frames({str(H264)!r}))"
        log = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True,
                             env=os.environ | {"GST_DEBUG": "GST_EVENT:4"}).stderr
        raw_caps = re.findall(r"creating caps event (video/x-raw[^,]*)", log)
        self.assertEqual(set(raw_caps), {"video/x-raw(memory:CUDAMemory)"})

    def test_no_frame_is_lost_when_the_size_changes(self):
        parts = [H264, H264.with_name("larger.h264"), H264]
        joined = self.directory / "joined.h264"
        joined.write_bytes(b"".join(part.read_bytes() for part in parts))
        expected = [frame.shape for part in parts for frame in cudaimg.frames(part)]
        self.assertEqual([frame.shape for frame in cudaimg.frames(joined)], expected)

    def test_the_consumers_stream_waits_and_the_host_does_not(self):
        frame, _, memory = self.on_gpu(NEGATE, "video/x-raw")
        if not hasattr(ctypes.CDLL("libgstcuda-1.0.so.0"), "gst_cuda_memory_get_stream"):
            self.skipTest("memory has no stream before GStreamer 1.24")
        handle = call("cuda", "gst_cuda_stream_get_handle", call("cuda", "gst_cuda_memory_get_stream", memory))
        ours, written = torch.cuda.ExternalStream(handle.value), torch.from_dlpack(frame)
        # The first round loads kernels, which may wait.
        for value, theirs in enumerate([torch.cuda.Stream(), torch.cuda.Stream(), torch.cuda.default_stream()]):
            got = torch.empty(written.shape, dtype=written.dtype, device="cuda")
            torch.cuda.synchronize()
            with torch.cuda.stream(ours):
                torch.cuda._sleep(LONG)
                written.fill_(value)
            with torch.cuda.stream(theirs):
                got.copy_(torch.from_dlpack(frame))
            self.assertTrue(value == 0 or not ours.query(), "the host waited")
            torch.cuda.synchronize()
            self.assertEqual(got.cpu().unique().tolist(), [value])

    def check_slow_consumer(self, device):
        frames, stream = cudaimg.frames(self.clip, NEGATE, device=device), torch.cuda.Stream()
        got = torch.empty(self.pixels[0].shape, dtype=torch.uint8, device="cuda")
        with torch.cuda.stream(stream):
            got.copy_(torch.from_dlpack(next(frames)))
            tensor = torch.from_dlpack(next(frames))
            torch.cuda._sleep(LONG)
            got.copy_(tensor, non_blocking=True)
            pointer = tensor.data_ptr()
            del tensor
        later = [torch.from_dlpack(next(frames)).data_ptr() for _ in range(20)]
        was_busy = not stream.query()
        stream.synchronize()
        self.assert_same(got.cpu().numpy(), 255 - self.pixels[1])
        self.assertTrue(was_busy, "the host waited")
        self.assertNotIn(pointer, later)

    def test_a_buffer_is_kept_until_the_consumers_stream_is_done(self):
        self.check_slow_consumer("cuda")

    def test_so_is_a_pinned_one(self):
        self.check_slow_consumer("cpu")

    def test_held_arrays_stay_and_the_others_are_reused(self):
        held, pointers = {}, set()
        for i, frame in enumerate(cudaimg.frames(self.clip, NEGATE)):
            with cupy.cuda.Stream(non_blocking=True):  # is destroyed before the array
                array = cupy.from_dlpack(frame)
                self.assert_same(array.copy().get(), 255 - self.pixels[i])
            pointers.add(array.data.ptr)
            if i % 8 == 0:
                held[i] = array
        self.assert_same([array.get() for array in held.values()], 255 - self.pixels[::8])
        self.assertLess(len(pointers), COUNT * 3 // 4)


class Tensors(GpuCase):
    def test_consumers_get_the_elements_own_pointer(self):
        for type in ["float32", "float16"]:
            frame, pointer, _ = self.on_gpu(f"cudaimgtensor type={type}", "other/tensors")
            self.assert_lends(frame, pointer, (self.pixels[:1] / 255).astype(type).transpose(0, 3, 1, 2))

    def test_decoded_letterboxes_are_the_cpus(self):
        element = "cudaimgtensor width=96 height=96"
        copies = []
        for frame in cudaimg.frames(H264, element):
            copies.append(torch.from_dlpack(frame).clone())
        self.assert_same(torch.stack(copies).cpu().numpy(), self.arrays(H264, f"{element} backend=cpu"))
        boxes = frame.to_source(torch.tensor([[8, 16, 32, 64]], device="cuda", dtype=torch.float16))
        np.testing.assert_allclose(boxes.cpu().numpy(), frame.to_source([[8, 16, 32, 64]]), atol=1e-3)

    def test_regions_and_none(self):
        element = "cudaimgtensor source=regions width=8 height=8"
        self.assertEqual(torch.from_dlpack(next(cudaimg.frames(self.clip, element))).shape, (0, 3, 8, 8))
        element += ' regions="<<4,6,18,9>,<20,10,8,8>>"'
        tensor = torch.from_dlpack(next(cudaimg.frames(self.clip, element, device="cuda")))
        self.assert_same(tensor.cpu().numpy(), self.arrays(self.clip, f"{element} backend=cpu")[0])


if __name__ == "__main__":
    main()
