"""Results kept image by image, so that nothing is decoded or encoded twice.

They live in `.scratch/` of the main project, also in queued runs. Entries are keyed by everything
that went into them and carry a checksum, so experiments can share them, and they are safe to delete.
"""

import os
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import diskcache
from filelock import FileLock

from captionist.cache.entries import entries, entry, keep_newest
from captionist.errors import CaptionistError

FOLDER = ".scratch"
SIZE_LIMIT = 16 * 2**30  # The limit is for each kind of result, so that cheap results never push out costly ones.
KINDS = ("fingerprints", "pixels", "features", "words", "suggestions")
UNFINISHED = 16

GetOrCompute = Callable[[str, Callable[[], bytes]], bytes]


def always_compute(key: str, compute: Callable[[], bytes]) -> bytes:
    """A `GetOrCompute` that caches nothing."""
    return compute()


def scratch_folder(project: Path | None = None) -> Path:
    return (project or Path(os.environ.get("DVC_ROOT", "."))) / FOLDER


@contextmanager
def resumable(key: str) -> Iterator[Path]:
    """Yield a folder that survives an interruption, and is deleted once the work is done."""
    folder = entry(scratch_folder() / "unfinished", key)
    folder.mkdir(parents=True, exist_ok=True)
    keep_newest(folder, UNFINISHED)
    # If the same experiment is run twice at once, the second waits here.
    with FileLock(folder.parent / f"{key[:2]}.lock"):
        yield folder
        shutil.rmtree(folder, ignore_errors=True)


def scratch_entries(project: Path) -> list[Path]:
    """All that we keep in a project's scratch folder."""
    folder = scratch_folder(project)
    kept = [folder / kind for kind in KINDS if (folder / kind / diskcache.core.DBNAME).is_file()]
    return [*kept, *entries(folder / "unfinished")]


@contextmanager
def scratch(kind: str, project: Path | None = None) -> Iterator[GetOrCompute]:
    """Yield `get_or_compute(key, compute)`, which computes only what it has not kept."""
    folder = scratch_folder(project) / kind

    def get_or_compute(key: str, compute: Callable[[], bytes]) -> bytes:
        kept = cache.get(key)
        if isinstance(kept, bytes) and kept[:4] == _checksum(kept[4:]):
            return kept[4:]
        value = compute()
        cache.set(key, _checksum(value) + value)
        return value

    try:
        with diskcache.Cache(folder, size_limit=SIZE_LIMIT) as cache:
            yield get_or_compute
    except sqlite3.DatabaseError as error:
        raise CaptionistError(
            f"{folder} cannot be used ({error}). Check that the disk has room, or run `captionist cache --clear`."
        ) from error


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4, "big")
