"""Results kept image by image, so that nothing is decoded or encoded twice.

They live in `.scratch/` of the main project, also in queued runs. Entries are keyed by everything
that went into them and carry a checksum, so the folder is safe to share and safe to delete.
"""

import os
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import diskcache

from captionist.core.errors import CaptionistError

FOLDER = ".scratch"
SIZE_LIMIT = 16 * 2**30  # The oldest entries go first beyond this.

Remember = Callable[[str, Callable[[], bytes]], bytes]


def forget(key: str, compute: Callable[[], bytes]) -> bytes:
    """The `Remember` that keeps nothing."""
    return compute()


@contextmanager
def scratch(project: Path | None = None) -> Iterator[Remember]:
    """Yield `remember(key, compute)`, which computes only what it has not kept."""
    folder = (project or Path(os.environ.get("DVC_ROOT", "."))) / FOLDER

    def remember(key: str, compute: Callable[[], bytes]) -> bytes:
        kept = cache.get(key)
        if isinstance(kept, bytes) and kept[:4] == _checksum(kept[4:]):
            return kept[4:]
        value = compute()
        cache.set(key, _checksum(value) + value)
        return value

    try:
        with diskcache.Cache(folder, size_limit=SIZE_LIMIT) as cache:
            yield remember
    except sqlite3.DatabaseError as error:
        raise CaptionistError(
            f"{folder} cannot be used ({error}). Check that the disk has room, or run `captionist cache --clear`."
        ) from error


def clear(project: Path) -> None:
    shutil.rmtree(project / FOLDER, ignore_errors=True)


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4, "big")
