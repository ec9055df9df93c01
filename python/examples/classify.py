#!/usr/bin/env python3
"""Names what each picture, or each frame of a video, shows. Needs timm, and downloads its model."""

import argparse

import cudaimg
import timm
import torch
from timm.data import ImageNetInfo

# ImageNet's "resize to 256, crop 224".
VIEW = "crop-to-fit=true zoom=1.142857"
INPUT = 'cudaimgtensor width=224 height=224 mean="<0.485,0.456,0.406>" std="<0.229,0.224,0.225>"'


class Classifier:
    def __init__(self) -> None:
        self.model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
        self.names = ImageNetInfo()

    def __call__(self, frame: cudaimg.Frame) -> list[str]:
        """A label for each of the frame's items."""
        with torch.inference_mode():
            best = self.model.to(frame.device)(torch.from_dlpack(frame)).argmax(1)
        return [self.names.index_to_description(index) for index in best.tolist()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE")
    files = parser.parse_args().files
    classify = Classifier()
    for file in files:
        for frame in cudaimg.frames(file, f"{INPUT} {VIEW}"):
            print(f"{file} at {frame.time or 0:.2f} s: {classify(frame)[0]}")


if __name__ == "__main__":
    main()
