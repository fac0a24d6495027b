"""How often does a word's heat map peak on the object that it names? A detector, DETR, supplies the objects' boxes.

Usage: python -m benchmarks.heat_maps MODEL PEERS IMAGE...
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measure import Setting
from captionist import Captioner

PEOPLE = "man men woman women boy girl child children people baby kid player lady guy toddler surfer skier rider"
LABELS = dict.fromkeys(f"{PEOPLE} snowboarder skateboarder biker climber".split(), "person")
LABELS |= {"bike": "bicycle", "ball": "sports ball", "motorbike": "motorcycle", "table": "dining table", "puppy": "dog"}
SIDE = 56


def peak(weights: np.ndarray) -> tuple[float, float]:
    """Where a map is brightest once it is enlarged as the pages enlarge it, in shares of the width and the height."""
    enlarged = Image.fromarray(weights.astype(np.float32)).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    row, column = divmod(int(np.asarray(enlarged).argmax()), SIDE)
    return (column + 0.5) / SIDE, (row + 0.5) / SIDE


def inside(point: tuple[float, float], boxes: Sequence[Sequence[float]]) -> bool:
    return any(left <= point[0] <= right and top <= point[1] <= bottom for left, top, right, bottom in boxes)


def main(model: str, peers: str, *images: str) -> None:
    detected = Setting(Path(), Path(peers).absolute(), Path()).peer("detr.py", *images)
    results = []
    for caption, objects in zip(Captioner.load(model).caption(images, attention=True), detected, strict=True):
        assert caption.attention is not None
        for word, weights in zip(map(str.lower, caption.words), caption.attention, strict=True):
            names = {LABELS.get(form, form) for form in (word, word.removesuffix("s"))}
            if boxes := [box for label, box in objects if label in names]:
                results.append((inside(peak(weights), boxes), inside((0.5, 0.5), boxes)))
    hits, central = np.array(results).T
    print(f"{len(hits)} words. In the box: the peak {hits.mean():.0%}, the image's centre {central.mean():.0%}.")
    print(f"For the {(~central).sum()} objects that are off the centre, the peak {hits[~central].mean():.0%}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
