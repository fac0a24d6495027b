"""Entries of a cache folder. The folder may hold a user's files too, so ours are told by their names."""

import os
import re
import shutil
from pathlib import Path

_OURS = re.compile(r"captionist-[0-9a-f]{24}")


def entry(folder: Path, key: str) -> Path:
    """The path in `folder` of the entry with this key."""
    return folder / f"captionist-{key[:24]}"


def entries(folder: Path) -> list[Path]:
    """The entries that we made, which are the only things in `folder` that we may delete."""
    return [path for path in folder.glob("*") if _OURS.fullmatch(path.name) and path.is_dir()]


def keep_newest(used: Path, count: int) -> None:
    """Mark an entry as just used, and delete all but the `count` last used entries beside it."""
    used.touch()
    for stale in sorted(entries(used.parent), key=os.path.getmtime)[:-count]:
        shutil.rmtree(stale, ignore_errors=True)
