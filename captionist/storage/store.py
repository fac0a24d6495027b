"""HDF5 files that hold arrays image by image: resized pixels, and features.

Layout: the attribute `format`; `images`, the names, which may repeat where an image has several
views; and one contiguous data set per array, with a row for each name. Nothing else is written,
so equal content gives equal bytes.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import DTypeLike

from captionist.errors import CaptionistError
from captionist.storage.hdf5 import new_hdf5

FORMAT = 1


def write_store(
    path: Path,
    images: Sequence[str],
    shapes: Mapping[str, tuple[int, ...]],
    dtype: DTypeLike,
    rows: Iterable[Mapping[str, np.ndarray]],
) -> None:
    with new_hdf5(path) as file:
        file.attrs["format"] = FORMAT
        file.create_dataset("images", data=list(images), dtype=h5py.string_dtype())
        arrays = {name: file.create_dataset(name, (len(images), *shape), dtype) for name, shape in shapes.items()}
        for index, row in zip(range(len(images)), rows, strict=True):
            for name, array in arrays.items():
                array[index] = row[name]


class Store:
    """Reads only the rows that are asked for, so a store may be larger than memory."""

    def __init__(self, path: Path) -> None:
        self._file = h5py.File(path, "r", locking=False)
        if self._file.attrs["format"] > FORMAT:
            raise CaptionistError(f"{path} is from a newer Captionist. Run `captionist upgrade`.")
        self._arrays = {name: array for name, array in self._file.items() if name != "images"}
        self.shapes: dict[str, tuple[int, ...]] = {name: array.shape[1:] for name, array in self._arrays.items()}
        self.rows: dict[str, list[int]] = {}
        for row, image in enumerate(self._file["images"].asstr()[:]):
            self.rows.setdefault(image, []).append(row)

    def read(self, name: str, image: str, view: int = 0) -> np.ndarray:
        return np.asarray(self._arrays[name][self.rows[image][view]])

    def batch(self, names: Iterable[str], images: Sequence[str]) -> list[np.ndarray]:
        return [np.stack([self.read(name, image) for image in images]) for name in names]
