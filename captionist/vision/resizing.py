"""Decodes a data set's images once, to the size that the encoder takes."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from captionist.cache.keys import cache_key
from captionist.cache.scratch import GetOrCompute
from captionist.compute.cluster import LOCAL, Executor
from captionist.compute.threads import progress, thread_map
from captionist.errors import CaptionistError
from captionist.images.loading import ImageError, load_pixels
from captionist.images.packs import read_bytes
from captionist.storage.files import digest
from captionist.storage.store import write_store


def resize_images(
    root: Path,
    checksums: Mapping[str, str],
    size: int,
    output: Path,
    get_or_compute: GetOrCompute,
    executor: Executor = LOCAL,
) -> None:
    """Write the store `pixels` for the images below `root` that `checksums` names."""
    method, shape = cache_key(__name__), (size, size, 3)

    def compute(name: str) -> bytes:
        content = read_bytes(root / name)
        if hashlib.sha256(content).hexdigest() != checksums[name]:
            raise CaptionistError(
                f"{root / name} has changed since `ingest` read it. Run `dvc repro --force ingest`, then `dvc repro`."
            )
        return executor.call(_resized, content, size, method if executor.remote else None)

    def resize(name: str) -> dict[str, np.ndarray]:
        try:
            data = get_or_compute(digest(method, size, checksums[name]), lambda: compute(name))
        except ImageError as error:
            raise CaptionistError(f"{root / name} cannot be read: {error}") from error
        return {"pixels": np.frombuffer(data, np.uint8).reshape(shape)}

    rows = progress(thread_map(resize, checksums, executor.threads), "Resizing", len(checksums))
    write_store(output, list(checksums), {"pixels": shape}, np.uint8, rows)


@cache
def _workers_method() -> str:
    return cache_key(__name__)


def _resized(content: bytes, size: int, expected_method: str | None) -> bytes:
    if expected_method and expected_method != _workers_method():
        raise CaptionistError("A Dask worker has other code or packages than this project. Start it in a copy.")
    return load_pixels(content, size).tobytes()
