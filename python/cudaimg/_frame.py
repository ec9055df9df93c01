"""A buffer as a DLPack producer."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

from . import _native

_CUDA = 2  # DLPack's kDLCUDA
_LEGACY_DEFAULT_STREAM = 1


class Item(NamedTuple):
    """One picture in a tensor."""

    matrix: tuple[tuple[float, float, float], tuple[float, float, float]]
    """From the item's (x, y, 1) to the input's (x, y). Pixel i covers [i, i + 1)."""
    id: int | None
    label: str | None


class Frame:
    """A tensor, or a picture of height x width x channels. Give it to a `from_dlpack`."""

    shape: tuple[int, ...]
    dtype: str
    device: str
    """Either "cpu" or like "cuda:0"."""
    pts: int | None
    """The buffer's timestamp, in nanoseconds."""
    time: float | None
    """The position in the video, in seconds."""

    def __init__(self, native: _native.Frame) -> None:
        self._native = native
        self.shape, self.dtype, self._device, self.pts, time = _native.describe(native)
        self.device = f"cuda:{self._device[1]}" if self._device[0] == _CUDA else "cpu"
        self.time = None if time is None else time / 1e9

    def __repr__(self) -> str:
        return f"<cudaimg.Frame {self.dtype}{list(self.shape)} on {self.device}, pts={self.pts}>"

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """One for each index of a tensor's first dimension; none for video."""
        return tuple(
            Item(matrix, None if box_id < 0 else box_id, label or None)
            for matrix, box_id, label in _native.list_items(self._native)
        )

    def to_source(self, boxes: Any, item: int = 0) -> Any:
        """Maps boxes from an item's pixels to those of the frame that cudaimgtensor was given.

        A box is (left, top, right, bottom) and any further numbers, which are kept. Lists give
        lists, and an array of NumPy, CuPy or PyTorch gives a new one of float32 on its device.
        """
        if len(self.shape) == 3:
            raise ValueError("to_source needs a tensor from cudaimgtensor, and this is video")
        matrix = self.items[item].matrix
        if isinstance(boxes, (list, tuple)):
            if not boxes or isinstance(boxes[0], (list, tuple)):
                return [self.to_source(box, item) for box in boxes]
            return [*_map_box(matrix, *boxes[:4]), *boxes[4:]]
        # float16 cannot count a large frame's pixels. PyTorch's float() may return its argument.
        result = boxes.astype("float32") if hasattr(boxes, "astype") else boxes.float().clone()
        if result.shape[0] > 0:
            for i, side in enumerate(_map_box(matrix, *(result[..., i] for i in range(4)))):
                result[..., i] = side
        return result

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device is not None and tuple(dl_device) != self._device:
            raise BufferError(f"the frame is on {self.device}; choose with frames(device=...)")
        if copy:
            raise BufferError("a frame is only lent; copy the array instead")
        return _native.lend(self._native, _LEGACY_DEFAULT_STREAM if stream is None else stream)


def _map_box(matrix: Any, left: Any, top: Any, right: Any, bottom: Any) -> list[Any]:
    """By its centre and size, so that its sides stay in order through flips and turns."""
    x, y, width, height = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    axes = [(a * x + b * y + c, (abs(a) * width + abs(b) * height) / 2) for a, b, c in matrix]
    return [centre + sign * reach for sign in (-1, 1) for centre, reach in axes]


def wrap(sample: Any) -> Frame:
    """The frame in a `Gst.Sample` of the application's own pipeline."""
    # Asking its type spares the package an import of PyGObject.
    if getattr(getattr(type(sample), "__gtype__", None), "name", None) != "GstSample":
        raise TypeError(f"wrap takes a Gst.Sample, not {type(sample).__name__}")
    # PyGObject hashes a boxed value to its address.
    return Frame(_native.wrap(hash(sample)))
