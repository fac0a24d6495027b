"""Weights in HDF5, and the state from which an interrupted run goes on.

A file has the attributes `format`, `history` (JSON, a row an epoch) and `checksum`, and a group of
numbered arrays for each named set of weights.
"""

import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from captionist.errors import CaptionistError
from captionist.storage.hdf5 import new_hdf5

FORMAT = 1


@dataclass
class Checkpoint:
    history: list[dict[str, float]] = field(default_factory=list)
    weights: dict[str, list[np.ndarray]] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        with new_hdf5(path) as file:
            file.attrs.update(format=FORMAT, history=json.dumps(self.history), checksum=self._checksum())
            for name, arrays in sorted(self.weights.items()):
                for index, array in enumerate(arrays):
                    file[f"{name}/{index:04}"] = array

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            with h5py.File(path, "r", locking=False) as file:
                weights = {name: [group[key][()] for key in sorted(group)] for name, group in file.items()}
                loaded = cls(json.loads(file.attrs["history"]), weights)
                if file.attrs["checksum"] == loaded._checksum():
                    return loaded
        except (OSError, KeyError, ValueError, RuntimeError):
            pass
        raise CaptionistError(f"{path} is missing or damaged. Run `dvc repro`.")

    def _checksum(self) -> int:
        checksum = zlib.crc32(json.dumps(self.history).encode())
        for _, arrays in sorted(self.weights.items()):
            for array in arrays:
                checksum = zlib.crc32(array.tobytes(), checksum)
        return checksum
