"""Keeps an unfinished batch's results beside its output, so that the same command goes on where it stopped.

The journal is a hidden folder that `diskcache` manages. It maps a key to an image's record, and is deleted once the
batch is whole. A key covers `FORMAT`, the model, the options, the image and its facts.
"""

import shutil
import sqlite3
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import diskcache

from captionist.errors import CaptionistError
from captionist.storage.files import digest

FORMAT = 1

Journal = MutableMapping[str, Any]


def journal_key(image: Path, *settings: object) -> str:
    try:
        status = image.stat()
    except (OSError, ValueError):
        return ""
    return digest(FORMAT, str(image.resolve()), status.st_size, status.st_mtime_ns, settings)


@contextmanager
def journal_for(output: Path | None) -> Iterator[Journal | None]:
    """A batch that writes no files has no journal."""
    if not output:
        yield None
        return
    target = output.resolve()
    folder = target.parent / f".partial-journal-{digest(target.name)[:16]}"
    finished = False
    try:
        with diskcache.Cache(folder, disk=diskcache.JSONDisk, eviction_policy="none") as journal:
            try:
                yield journal
                finished = True
            finally:
                finished |= not len(journal)
    except sqlite3.DatabaseError as error:
        raise CaptionistError(f"{folder} cannot be used ({error}). Check that the disk has room.") from error
    finally:
        if finished:
            shutil.rmtree(folder, ignore_errors=True)
