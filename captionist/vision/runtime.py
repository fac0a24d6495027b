"""Runs a converted encoder on LiteRT."""

import threading
from pathlib import Path

import numpy as np

from captionist.core.files import read_json
from captionist.core.litert import Graph
from captionist.core.parallel import CORES

Features = dict[str, np.ndarray]


class Encoder:
    """Pixels to float16 features, one image a call.

    Call it from `workers` threads. Each carries its image down the chain of parts, so all cores
    are busy with one copy of the weights, and an image's features never depend on its neighbours.
    """

    def __init__(self, folder: Path) -> None:
        description = read_json(folder / "encoder.json")
        self.size: int = description["size"]
        self.precision: str = description["precision"]
        self.shapes = {name: tuple(shape) for name, shape in description["outputs"].items()}
        self.checksums: list[str] = list(description["parts"].values())
        self._paths = [folder / name for name in description["parts"]]
        self._parts: list[Graph] = []
        self._loading = threading.Lock()
        self.workers = min(CORES + 1, len(self._paths) + 1)

    def _load(self) -> list[Graph]:
        with self._loading:
            threads = max(1, CORES // max(1, len(self._paths) // 2))
            self._parts = self._parts or [Graph(path, threads) for path in self._paths]
        return self._parts

    def __call__(self, pixels: np.ndarray) -> Features:
        arrays = [pixels[None]]
        for part in self._load():
            arrays = part(*arrays)
        return {name: array[0].astype(np.float16) for name, array in zip(self.shapes, arrays, strict=True)}
