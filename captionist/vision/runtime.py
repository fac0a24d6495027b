"""Runs a converted encoder on LiteRT."""

from pathlib import Path

import numpy as np

from captionist.compute.litert import Graph
from captionist.compute.threads import CORES
from captionist.storage.files import read_json

Features = dict[str, np.ndarray]


class Encoder:
    """Turns one image's pixels into float16 features.

    Call it from `workers` threads. Each thread takes its image through the parts in turn, so one copy of the
    weights keeps all cores busy, and an image's features never depend on other images.
    """

    def __init__(self, folder: Path, one_at_a_time: bool = False) -> None:
        """With `one_at_a_time`, all cores work on each image, which is quicker for one and slower for many."""
        description = read_json(folder / "encoder.json")
        self.size: int = description["size"]
        self.shapes = {name: tuple(shape) for name, shape in description["outputs"].items()}
        self.checksums: list[str] = list(description["parts"].values())
        self.workers = min(CORES, len(self.checksums)) + 1
        threads = CORES if one_at_a_time else max(1, CORES // max(1, len(self.checksums) // 2))
        self._parts = [Graph((folder / name).read_bytes(), threads) for name in description["parts"]]

    def __call__(self, pixels: np.ndarray) -> Features:
        arrays = [pixels[None]]
        for part in self._parts:
            arrays = part(*arrays)
        return {name: array[0].astype(np.float16) for name, array in zip(self.shapes, arrays, strict=True)}
