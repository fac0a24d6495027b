"""Writes HDF5 files so that a full disk is an ordinary error."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

from captionist.storage.files import atomic


@contextmanager
def new_hdf5(path: Path) -> Iterator[h5py.File]:
    """Yield a file that appears at `path` once it is whole. HDF5's own file driver crashes when a write fails."""
    with atomic(path) as partial, partial.open("w+b") as raw, h5py.File(raw, "w") as file:
        yield file
