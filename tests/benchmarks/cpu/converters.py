"""libyuv and swscale, set to filter chroma as we do. Either gives None for work that it lacks."""

import ctypes
import ctypes.util
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

Call = Callable[[], object]
Size = tuple[int, int]


@dataclass(frozen=True)
class Picture:
    format: str
    planes: list[int]  # addresses
    strides: list[int]  # bytes
    memory: object  # owns the planes


def load(name: str) -> ctypes.CDLL | None:
    for file in (f"lib{name}.so", ctypes.util.find_library(name)):
        try:
            return ctypes.CDLL(file) if file else None
        except OSError:
            continue
    return None


YUV, SWSCALE = load("yuv"), load("swscale")

# Those that interpolate chroma, or have none to resample. Its ARGB is BGRA in memory.
YUV_FUNCTIONS = {
    ("I420", "BGRx"): "I420ToARGBMatrixFilter",
    ("I420", "RGB"): "I420ToRGB24MatrixFilter",
    ("Y42B", "BGRx"): "I422ToARGBMatrixFilter",
    ("Y444", "BGRx"): "I444ToARGBMatrix",
    ("P010_10LE", "BGRx"): "P010ToARGBMatrixFilter",
    ("I420_10LE", "BGRx"): "I010ToARGBMatrixFilter",
    ("I420_10LE", "P010_10LE"): "I010ToP010",
    ("BGRx", "Y444"): "ARGBToI444",
    ("I420", "Y444"): "I420ToI444",
    ("NV12", "I420"): "NV12ToI420",
    ("I420", "NV12"): "I420ToNV12",
    ("YUY2", "Y42B"): "YUY2ToI422",
    ("Y42B", "UYVY"): "I422ToUYVY",
    ("BGR", "BGRx"): "RGB24ToARGB",
    ("RGB", "BGRx"): "RAWToARGB",
    ("BGRx", "BGR"): "ARGBToRGB24",
    ("BGRx", "RGB"): "ARGBToRAW",
    ("RGB", "BGR"): "RAWToRGB24",
    ("RGBA", "BGRA"): "ARGBToABGR",
    ("RGB", "RGBP"): "SplitRGBPlane",
    ("GRAY8", "BGRx"): "J400ToARGB",
    ("BGRx", "GRAY8"): "ARGBToJ400",
}
YUV_BILINEAR = 2

PIXEL_FORMATS = {
    "NV12": "nv12", "I420": "yuv420p", "Y42B": "yuv422p", "Y444": "yuv444p", "YUY2": "yuyv422",
    "UYVY": "uyvy422", "P010_10LE": "p010le", "I420_10LE": "yuv420p10le", "GRAY8": "gray",
    "RGB": "rgb24", "BGR": "bgr24", "BGRx": "bgr0", "RGBA": "rgba", "BGRA": "bgra", "RGBP": "gbrp",
}  # fmt: skip
SWS_BILINEAR, SWS_FULL_CHR_H_INT, SWS_FULL_CHR_H_INP, SWS_ACCURATE_RND = 2, 0x2000, 0x4000, 0x40000


def libyuv(source: Picture, target: Picture, size: Size) -> Call | None:
    name = YUV_FUNCTIONS.get((source.format, target.format), "")
    if not YUV or not name or not hasattr(YUV, name):
        return None
    arguments: list[object] = []
    for picture in (source, target):
        sample_bytes = 2 if picture.format.endswith("10LE") else 1
        for plane, stride in zip(picture.planes, picture.strides):
            arguments += [ctypes.c_void_p(plane), stride // sample_bytes]
    if "Matrix" in name:
        arguments.append(ctypes.byref(ctypes.c_char.in_dll(YUV, "kYuvH709Constants")))
    arguments += [*size, YUV_BILINEAR] if name.endswith("Filter") else size
    function = getattr(YUV, name)
    return lambda: function(*arguments)


def swscale(stack: ExitStack, source: Picture, target: Picture, size: Size) -> Call | None:
    library = SWSCALE
    if not library or not {source.format, target.format} <= PIXEL_FORMATS.keys():
        return None
    formats = [library.av_get_pix_fmt(PIXEL_FORMATS[p.format].encode()) for p in (source, target)]
    flags = SWS_BILINEAR | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP | SWS_ACCURATE_RND
    library.sws_getContext.restype = ctypes.c_void_p
    context = ctypes.c_void_p(
        library.sws_getContext(*size, formats[0], *size, formats[1], flags, None, None, None)
    )
    stack.callback(library.sws_freeContext, context)
    before, after = (
        ((ctypes.c_void_p * 4)(*p.planes), (ctypes.c_int * 4)(*p.strides)) for p in (source, target)
    )
    scale = library.sws_scale
    return lambda: scale(context, *before, 0, size[1], *after)
