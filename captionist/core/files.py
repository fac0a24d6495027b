"""Whole-or-nothing writes, JSON and content hashes."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a place to write a file or a folder, and move it to `path` only once it is whole."""
    folder = path.parent / f".partial-{digest(path.name)[:16]}"
    shutil.rmtree(folder, ignore_errors=True)  # What a killed process left.
    folder.mkdir(parents=True)
    try:
        yield folder / path.name
        os.replace(folder / path.name, path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def keep_newest(folder: Path, count: int) -> None:
    """Mark `folder` as just used, and delete all but the `count` last used folders beside it."""
    folder.touch()
    for stale in sorted(filter(Path.is_dir, folder.parent.iterdir()), key=os.path.getmtime)[:-count]:
        shutil.rmtree(stale, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=indent, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*values: object) -> str:
    """A key for plain values, the same in every process."""
    return hashlib.sha256(repr(values).encode()).hexdigest()


def code_digest(*modules: ModuleType) -> str:
    """A key for code, so that what it computed is not reused once it has been edited."""
    return digest(*(file_digest(Path(str(module.__file__))) for module in modules))
