"""`captionist serve` under eight clients, beside the batch command on the same photos."""

import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import CAPTIONIST, Row, Setting, process, serving, timed
from benchmarks.photos import WEB, enlarged

CLIENTS, PHOTOS, ROUNDS = 8, 300, 3


def run(setting: Setting) -> Iterator[Row]:
    photos = enlarged(setting.images(PHOTOS), WEB, setting.scratch / "web")
    batch, _ = process(*CAPTIONIST, "caption", *photos, cwd=setting.project)
    waits, sizes = list[float](), []
    with serving("serve", cwd=setting.project) as (address, server):

        def ask(photo: Path) -> float:
            """A request that is lost or refused raises an error, which ends the benchmark."""
            return timed(lambda: urllib.request.urlopen(f"{address}/caption", photo.read_bytes()).read())

        start = time.perf_counter()
        for _ in range(ROUNDS):
            waits += ThreadPoolExecutor(CLIENTS).map(ask, photos)
            sizes.append(f"{psutil.Process(server).memory_info().rss / 2**20:,.0f}")
        seconds = (time.perf_counter() - start) / ROUNDS
    replies = "median {:.2f} s, 99th percentile {:.2f} s, slowest {:.2f} s".format(*np.percentile(waits, [50, 99, 100]))
    notes = f"{len(photos) / seconds:.1f} images/s; {replies}; {', '.join(sizes)} MB after each round"
    yield Row(
        f"`captionist serve`, {CLIENTS} clients, {len(photos)} JPEGs", seconds, "`captionist caption`", batch, notes
    )
