"""Whole-or-nothing writes, JSON and content hashes."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from captionist.errors import CaptionistError


@contextmanager
def atomic(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Yield a place to write a file or a folder, and move it to `path` only once it is whole.

    A second writer of the same path is refused. A replaced file keeps its mode, and a link to it stays a link.
    """
    from filelock import FileLock, Timeout

    target = path.resolve()
    folder = target.parent / f".partial-{digest(target.name)[:16]}"
    work, lock = folder / "work", FileLock(folder / "lock", timeout=0)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock.acquire()
    except Timeout:
        raise CaptionistError(f"Another process is writing {path}. Wait for it, or choose another place.") from None
    try:
        if not overwrite and target.exists():
            raise CaptionistError(f"{path} exists already. Choose another place.")
        shutil.rmtree(work, ignore_errors=True)  # A killed process may have left it.
        work.mkdir()
        yield work / path.name
        if target.is_file():
            shutil.copymode(target, work / path.name)
        os.replace(work / path.name, target)
    finally:
        shutil.rmtree(work, ignore_errors=True)
        with suppress(OSError):
            os.unlink(lock.lock_file)
        lock.release()
        with suppress(OSError):  # The next writer may be in it already.
            folder.rmdir()


def write_text(path: Path, text: str, overwrite: bool = True) -> None:
    with atomic(path, overwrite) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=indent, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*values: object) -> str:
    """A hash of plain values, which is the same in every process."""
    return hashlib.sha256(repr(values).encode()).hexdigest()


def files_in(path: Path) -> list[Path]:
    """The files below a folder in a fixed order, or a file by itself."""
    return [each for each in (path, *sorted(path.rglob("*"))) if each.is_file() and "__pycache__" not in each.parts]


def disk_size(folder: Path) -> int:
    """The bytes in a folder's files. Plain strings are several times quicker than `Path`s for so many files."""
    return sum(os.lstat(os.path.join(parent, name)).st_size for parent, _, names in os.walk(folder) for name in names)
