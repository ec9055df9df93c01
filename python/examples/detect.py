#!/usr/bin/env python3
"""Finds the objects in a picture, then classifies a crop of each.

Needs timm and transformers, and downloads its models.
"""

import argparse

import cudaimg
import torch
from classify import INPUT, Classifier
from transformers import DetrForObjectDetection

SIDE = 800
LEAST_SCORE = 0.9


def detect(picture: str) -> tuple[list[list[float]], list[str]]:
    """Boxes in the picture's own pixels, and their labels."""
    model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    letterbox = f"{INPUT} width={SIDE} height={SIDE} fill-color=0xff727272"
    frame = next(cudaimg.frames(picture, letterbox))
    with torch.inference_mode():
        found = model.to(frame.device)(torch.from_dlpack(frame))
    scores, classes = found.logits[0].softmax(1)[:, :-1].max(1)  # the last class is "nothing"
    sure = scores > LEAST_SCORE
    centres, sizes = (found.pred_boxes[0, sure] * SIDE).split(2, dim=1)
    boxes = frame.to_source(torch.cat([centres - sizes / 2, centres + sizes / 2], dim=1))
    return boxes.tolist(), [model.config.id2label[index] for index in classes[sure].tolist()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    picture = parser.parse_args().picture
    boxes, labels = detect(picture)
    if not boxes:
        print("nothing found")
        return

    regions = ",".join(f"<{x:f},{y:f},{right - x:f},{bottom - y:f}>" for x, y, right, bottom in boxes)
    crops = next(cudaimg.frames(picture, f'{INPUT} source=regions regions="<{regions}>"'))
    for box, label, name in zip(boxes, labels, Classifier()(crops), strict=True):
        print(f"{label} at {[round(side) for side in box]}: {name}")


if __name__ == "__main__":
    main()
