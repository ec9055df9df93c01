"""Video frames and tensors for PyTorch, CuPy, NumPy or any other DLPack consumer, with no copy.

    for frame in cudaimg.frames("clip.mp4", "cudaimgtensor width=640 height=640"):
        boxes = frame.to_source(model(torch.from_dlpack(frame)))
"""

from ._frame import Frame, Item, wrap
from ._reader import PipelineError, PipelineWarning, frames

__all__ = ["Frame", "Item", "PipelineError", "PipelineWarning", "frames", "wrap"]
