"""Reads training batches from a store of ten times the project's features, none of it in memory. Linux only."""

import os
from collections.abc import Iterator

import numpy as np

from benchmarks.measure import Row, Setting, timed
from captionist.pipeline import paths
from captionist.storage.store import Store, write_store

BATCHES, BATCH = 200, 32


def run(setting: Setting) -> Iterator[Row]:
    small, path = Store(setting.project / paths.FEATURES), setting.scratch / "features.h5"
    names = [str(number) for number in range(10 * len(small.rows))]
    row = {name: small.read(name, next(iter(small.rows))) for name in small.shapes}
    write_store(path, names, small.shapes, np.float16, (row for _ in names))
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    store, batches = Store(path), np.random.default_rng(0).permutation(names)[: BATCHES * BATCH].reshape(-1, BATCH)
    seconds = timed(lambda: [len(store.batch(store.shapes, batch.tolist())) for batch in batches]) / len(batches)
    yield Row(f"Reading one batch from {path.stat().st_size / 1e9:.1f} GB of features on disk", seconds)
