#!/usr/bin/env python3
"""Times CV-CUDA and torchvision on the work of bench-kernels, in each way that they offer.

As there, frames are noise on the GPU, 16 in rotation. CV-CUDA refuses to be captured in a graph, so
calls are queued behind a long kernel, which keeps Python's time out. That leaves the gaps between
launches in, so the time inside kernels alone is given too. A peer that is missing is skipped.
"""

import functools
import importlib
import math
import random
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

Size = tuple[int, int]
Step = Callable[[Any, Any], object]  # takes the target and the source
Launch = Callable[[int], object]  # starts the frame of that number
Stage = tuple[Step, list[Any], list[Any]]  # with each frame's target and source
Ways = Mapping[str, Callable[[], Launch]]  # how to set up each
Row = tuple[str, Ways]

HD, FULL_HD, UHD = (1280, 720), (1920, 1080), (3840, 2160)
FRAMES, LAUNCHES, REPLAYS = 16, 32, 5
LONG_KERNEL_CYCLES = 20_000_000
SIDE, PICTURE, BORDER = 640, (640, 360), 140  # the letterbox
N_BOXES, ITEM = 32, (224, 224)


def load(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        print(f"Skipped: {name} ({error})")
        return None


torch, cvcuda, torchvision = load("torch"), load("cvcuda"), load("torchvision")


def queued_time(launch: Launch) -> float:
    """Microseconds a frame; infinite if the calls wait for the GPU, so that Python would count."""
    times = []
    for _ in range(REPLAYS):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda._sleep(LONG_KERNEL_CYCLES)
        start.record()
        for i in range(LAUNCHES):
            launch(i % FRAMES)
        end.record()
        has_begun = start.query()
        end.synchronize()
        times.append(math.inf if has_begun else 1000 * float(start.elapsed_time(end)) / LAUNCHES)
    return statistics.median(times)


def kernel_time(launch: Launch) -> float:
    activities = [torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=activities, acc_events=True) as profile:
        for i in range(LAUNCHES):
            launch(i % FRAMES)
        torch.cuda.synchronize()
    on_gpu = [event for event in profile.events() if event.device_type.name == "CUDA"]
    return float(sum(event.time_range.elapsed_us() for event in on_gpu)) / LAUNCHES


def print_table(title: str, rows: Iterable[Row]) -> None:
    print(f"\n{title}\n\n| Work | Way | Queued, µs | In kernels, µs |\n|---|---|---:|---:|")
    for work, ways in rows:
        for way, set_up in ways.items():
            try:
                launch = set_up()
                for frame in range(FRAMES):
                    launch(frame)
                queued = f"{queued_time(launch):.1f}".replace("inf", "waits")
                cells = f"{queued} | {kernel_time(launch):.1f}"
            except (RuntimeError, TypeError, ValueError) as error:
                cells = f"skipped: {str(error).splitlines()[0]} |"
            print(f"| {work} | {way} | {cells} |", flush=True)


def noise(size: Size, channels: int, count: int = 1) -> Any:
    return torch.randint(256, (count, size[1], size[0], channels), dtype=torch.uint8, device="cuda")


def wrap(array: Any, layout: str = "NHWC") -> Any:
    """Names the array's stream, without which CV-CUDA would wait for the whole GPU."""
    stream = torch.cuda.current_stream().cuda_stream
    interface = {**array.__cuda_array_interface__, "version": 3, "stream": stream}
    buffer = SimpleNamespace(owner=array, __cuda_array_interface__=interface)
    return cvcuda.as_tensor(buffer, layout)


def frames(size: Size, channels: int) -> list[Any]:
    return [wrap(noise(size, channels)) for _ in range(FRAMES)]


def scratch(size: Size, channels: int) -> list[Any]:
    return [wrap(noise(size, channels))] * FRAMES


def tensors(size: Size, count: int = 1) -> list[Any]:
    shape = (count, 3, size[1], size[0])
    return [wrap(torch.empty(shape, device="cuda"), "NCHW") for _ in range(FRAMES)]


def nv12(size: Size) -> Size:
    return size[0], size[1] * 3 // 2


def chain(*stages: Stage) -> Launch:
    return lambda i: [step(targets[i], sources[i]) for step, targets, sources in stages]


def call(name: str, *arguments: object, **options: object) -> Step:
    function = f"{name}_into"
    return lambda target, source: getattr(cvcuda, function)(target, source, *arguments, **options)


def alone(steps: dict[str, Step], source: Size, target: Size, channels: tuple[int, int]) -> Ways:
    def set_up(step: Step) -> Launch:
        return chain((step, frames(target, channels[1]), frames(source, channels[0])))

    return {name: functools.partial(set_up, step) for name, step in steps.items()}


def scalers(mode: Any, channels: int) -> dict[str, Step]:
    """Those that do not alias when they shrink."""
    form = {3: cvcuda.Format.RGB8, 4: cvcuda.Format.RGBA8}.get(channels, cvcuda.Format.U8)
    return {
        "hq_resize": call("hq_resize", antialias=True, interpolation=mode),
        "pillowresize": call("pillowresize", form, mode),
        **({"tvresize": call("tvresize", mode, True)} if mode == cvcuda.Interp.LINEAR else {}),
    }


def shrinkers(channels: int) -> dict[str, Step]:
    area = call("resize", cvcuda.Interp.AREA)
    return {**scalers(cvcuda.Interp.LINEAR, channels), "resize by area": area}


def warp(name: str, matrix: Any, mode: Any, inverse: bool = False) -> dict[str, Step]:
    flags = mode | cvcuda.Interp.WARP_INVERSE_MAP if inverse else int(mode)
    border = {"border_mode": cvcuda.Border.CONSTANT, "border_value": torch.zeros(4).numpy()}
    return {name: call(name, torch.tensor(matrix, dtype=torch.float32).numpy(), flags, **border)}


def rotators(degrees: float, target: Size, mode: Any) -> dict[str, Step]:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    x, y = (UHD[0] - 1) / 2, (UHD[1] - 1) / 2
    shift = (target[0] - 1) / 2 - cos * x + sin * y, (target[1] - 1) / 2 - sin * x - cos * y
    matrix = [[cos, -sin, shift[0]], [sin, cos, shift[1]]]
    return {"rotate": call("rotate", -degrees, shift, mode), **warp("warp_affine", matrix, mode)}


def perspective() -> dict[str, Step]:
    """The top corners lie 300 pixels in and 20 down."""
    width, height = UHD
    narrowing = (width - 600) / width
    slope = (narrowing - 1) / height
    to_source = [[narrowing, -300 / height, 300], [0, narrowing - 20 / height, 20], [0, slope, 1]]
    return warp("warp_perspective", to_source, cvcuda.Interp.LINEAR, inverse=True)


def blur(sigma: int, channels: int) -> dict[str, Step]:
    taps, between = 6 * sigma + 1, scratch(UHD, channels)[0]
    square, across, down = (
        call("gaussian", size, (sigma, sigma), cvcuda.Border.REPLICATE)
        for size in ((taps, taps), (taps, 1), (1, taps))
    )
    return {
        "gaussian": square,
        "gaussian, across and down": lambda target, source: down(target, across(between, source)),
    }


def kernel_rows(channels: int) -> Iterator[Row]:
    linear, turned = cvcuda.Interp.LINEAR, UHD[::-1]
    enlargers = {"resize": call("resize", linear), **scalers(linear, channels)}
    for work, steps, source, target in [
        ("negate", {"invert": call("invert")}, UHD, UHD),
        ("mirror", {"flip": call("flip", 1)}, UHD, UHD),
        ("quarter turn", rotators(90, turned, cvcuda.Interp.NEAREST), UHD, turned),
        ("rotate 30, linear", rotators(30, UHD, linear), UHD, UHD),
        ("rotate 30, cubic", rotators(30, UHD, cvcuda.Interp.CUBIC), UHD, UHD),
        ("4K to 720p, linear", shrinkers(channels), UHD, HD),
        ("1080p to 4K, linear", enlargers, FULL_HD, UHD),
        ("1080p to 4K, lanczos", scalers(cvcuda.Interp.LANCZOS, channels), FULL_HD, UHD),
        *((f"blur, sigma {sigma}", blur(sigma, channels), UHD, UHD) for sigma in (1, 2, 8)),
        ("perspective, linear", perspective(), UHD, UHD),
    ]:
        yield work, alone(steps, source, target, (channels, channels))


def converters() -> dict[str, Step]:
    code = cvcuda.ColorConversion.YUV2RGB_NV12
    advanced = call("advcvtcolor", code, cvcuda.ColorSpec.BT709)
    return {"cvtcolor": call("cvtcolor", code), "advcvtcolor": advanced}


def to_floats(size: Size, mode: Any) -> Step:
    return call("resize_crop_convert_reformat", size, mode, (0, 0), scale=1 / 255)


def finish_letterbox(picture: list[Any], has_border: bool) -> list[Stage]:
    if not has_border:
        return [(to_floats(PICTURE, cvcuda.Interp.NEAREST), tensors(PICTURE), picture)]
    square, boxed = (SIDE, SIDE), scratch((SIDE, SIDE), 3)
    pad = call("copymakeborder", cvcuda.Border.CONSTANT, [0, 0, 0], top=BORDER, left=0)
    convert = to_floats(square, cvcuda.Interp.NEAREST)
    return [(pad, boxed, picture), (convert, tensors(square), boxed)]


def convert_then_shrink(size: Size, convert: Step, shrink: Step, has_border: bool) -> Launch:
    rgb, small = scratch(size, 3), scratch(PICTURE, 3)
    first = (convert, rgb, frames(nv12(size), 1))
    return chain(first, (shrink, small, rgb), *finish_letterbox(small, has_border))


def planes_of(frame: Any) -> tuple[Any, Any]:
    height, width = frame.shape[1] * 2 // 3, frame.shape[2]
    return wrap(frame[:, :height]), wrap(frame[:, height:].view(1, height // 2, width // 2, 2))


def shrink_then_convert(size: Size, shrink: Step) -> Launch:
    lumas, chromas = zip(*(planes_of(noise(nv12(size), 1)) for _ in range(FRAMES)))
    small, rgb = noise(nv12(PICTURE), 1), scratch(PICTURE, 3)
    luma, chroma = planes_of(small)
    return chain(
        (shrink, [luma] * FRAMES, list(lumas)),
        (shrink, [chroma] * FRAMES, list(chromas)),
        (converters()["cvtcolor"], rgb, [wrap(small)] * FRAMES),
        *finish_letterbox(rgb, has_border=True),
    )


def aliased(size: Size, convert: Step) -> Launch:
    rgb, shrink = scratch(size, 3), to_floats(PICTURE, cvcuda.Interp.LINEAR)
    return chain((convert, rgb, frames(nv12(size), 1)), (shrink, tensors(PICTURE), rgb))


def tensor_rows() -> Iterator[Row]:
    partial, convert = functools.partial, converters()["cvtcolor"]
    yield "4K NV12 to RGB", alone(converters(), nv12(UHD), UHD, (1, 3))
    for name, size in ("1080p", FULL_HD), ("4K", UHD):
        for work, has_border in (f"{name} NV12, letterbox", True), ("The same, no border", False):
            yield work, {
                way: partial(convert_then_shrink, size, convert, shrink, has_border)
                for way, shrink in shrinkers(3).items()
            }
        yield "The same, no border, aliased", {
            way: partial(aliased, size, step) for way, step in converters().items()
        }
        yield f"{name} letterbox, shrunk as NV12, so with half the chroma", {
            way: partial(shrink_then_convert, size, shrink)
            for way, shrink in scalers(cvcuda.Interp.LINEAR, 2).items()
        }


def detected_boxes() -> Iterator[tuple[int, int, int, int]]:
    """Left, top, right and bottom, with sides of 50 to 400 pixels as in work.c."""
    draw = random.Random(0).randint
    for _ in range(N_BOXES):
        width, height = draw(50, 400), draw(50, 400)
        x, y = draw(0, FULL_HD[0] - width), draw(0, FULL_HD[1] - height)
        yield x, y, x + width, y + height


def batch_of(items: Iterable[Any]) -> Any:
    batch = cvcuda.TensorBatch(N_BOXES)
    batch.pushback([wrap(item, "HWC") for item in items])
    return batch


def cvcuda_boxes() -> Launch:
    rgb, items = noise(FULL_HD, 3), noise(ITEM, 3, N_BOXES)
    boxes = [(top, left, bottom, right) for left, top, right, bottom in detected_boxes()]
    crop = call("hq_resize", antialias=True, roi=boxes, interpolation=cvcuda.Interp.LINEAR)
    return chain(
        (converters()["cvtcolor"], [wrap(rgb)] * FRAMES, frames(nv12(FULL_HD), 1)),
        (crop, [batch_of(items)] * FRAMES, [batch_of([rgb[0]] * N_BOXES)] * FRAMES),
        (to_floats(ITEM, cvcuda.Interp.NEAREST), tensors(ITEM, N_BOXES), [wrap(items)] * FRAMES),
    )


def roi_align() -> Launch:
    pictures = [torch.rand(1, 3, *FULL_HD[::-1], device="cuda") for _ in range(FRAMES)]
    boxes = torch.tensor([(0, *box) for box in detected_boxes()], device="cuda").float()
    return lambda i: torchvision.ops.roi_align(pictures[i], boxes, ITEM, aligned=True)


def main() -> None:
    if not torch or not torch.cuda.is_available():
        print("Skipped: CV-CUDA and torchvision are timed through PyTorch, on a GPU")
        return
    print(torch.cuda.get_device_name())
    stream, boxes = torch.cuda.Stream(), "32 boxes of 1080p to 224x224 float32"
    torch.cuda.set_stream(stream)
    if torchvision:
        ways = {"roi_align, from a float frame": roi_align}
        print_table(f"torchvision {torchvision.__version__}", [(boxes, ways)])
    if cvcuda:
        name = f"CV-CUDA {cvcuda.__version__}"
        with cvcuda.as_stream(stream.cuda_stream):
            print_table(f"{name}: conversion, and 640x640 float32 tensors", tensor_rows())
            print_table(f"{name}: GRAY8", kernel_rows(1))
            print_table(f"{name}: RGBA", kernel_rows(4))
            print_table(f"{name}: boxes", [(boxes, {"hq_resize, from NV12": cvcuda_boxes})])


if __name__ == "__main__":
    main()
