"""Frames from a file or a URI."""

from __future__ import annotations

import atexit
import os
import re
import warnings
from collections.abc import Generator
from pathlib import Path
from typing import Literal

from . import _native
from ._frame import Frame

_MEMORIES = {"cuda": ["(memory:CUDAMemory)"], "cpu": [""], "auto": ["(memory:CUDAMemory)", ""]}

# In order of preference, so video is RGB unless the caller's caps say otherwise.
_KINDS = ["other/tensors{}", "video/x-raw{},format=RGB", "video/x-raw{}"]

_running: set[_native.Reader] = set()
_owner: int | None = None  # the process that has started a pipeline


class PipelineError(RuntimeError):
    """An element has failed."""


class PipelineWarning(RuntimeWarning):
    """An element goes on, but perhaps not as was meant."""


def frames(
    source: str | os.PathLike[str],
    elements: str = "cudaimgfilter video-direction=auto",
    *,
    device: Literal["auto", "cuda", "cpu"] = "auto",
) -> Generator[Frame, None, None]:
    """Decodes a picture or a video, and yields what `elements` make of each frame.

    `source` is a path or a URI, and `elements` a part of a gst-launch-1.0 line. `device` is where
    the results are: "auto" leaves them on the GPU if they are made there. The pipeline runs from
    the first frame that is asked for until the generator ends, is closed or is dropped.
    """
    if device not in _MEMORIES:
        raise ValueError(f"device is 'auto', 'cuda' or 'cpu', not {device!r}")
    caps = ";".join(kind.format(memory) for kind in _KINDS for memory in _MEMORIES[device])
    return _run(os.fspath(source), _uri_of(source), elements, caps)


def _uri_of(source: str | os.PathLike[str]) -> str:
    if isinstance(source, str) and re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", source):
        return source
    os.stat(source)  # for Python's usual exception
    return Path(source).absolute().as_uri()


def _run(name: str, uri: str, elements: str, caps: str) -> Generator[Frame, None, None]:
    global _owner
    if _is_forked():
        raise RuntimeError(
            "GStreamer's threads do not survive a fork, and the parent has already called frames(); "
            "start processes with 'spawn', as in DataLoader(multiprocessing_context='spawn')"
        )
    _owner = os.getpid()
    reader = _native.start(uri, elements, caps)
    try:
        _running.add(reader)
        error = None
        while True:
            # The reverse of the order in which they happen, so that none is missed.
            has_ended = _native.has_ended(reader)
            error = error or _read_bus(reader)
            frame = _native.pull(reader)
            if frame is not None:
                yield Frame(frame)
            elif error:
                raise PipelineError(f"{name}: {error}")
            elif has_ended:
                return
    finally:
        _native.stop(reader)
        _running.discard(reader)


def _is_forked() -> bool:
    return _owner not in (None, os.getpid())


def _read_bus(reader: _native.Reader) -> str | None:
    """Issues the warnings up to the next error, and returns that."""
    while problem := _native.next_problem(reader):
        is_error, message, details = problem
        # The first line of the details is a place in the element's source.
        text = b"\n".join([message, *details.splitlines()[1:]]).decode(errors="replace")
        if is_error:
            return text
        warnings.warn(text, PipelineWarning, stacklevel=3)
    return None


@atexit.register
def _stop_all() -> None:
    """Threads that outlive the interpreter would crash in libraries that are being unloaded."""
    if _is_forked():
        return
    for reader in list(_running):
        _native.stop(reader)
    _native.finish()
