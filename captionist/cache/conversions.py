"""Models that are converted once for each user, and kept in the user's cache folder."""

import shutil
import zlib
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from captionist.cache.downloads import user_cache
from captionist.cache.entries import entry, keep_newest
from captionist.storage.files import atomic, files_in, read_json, write_json

FOLDER = "encoders"
KEPT = 12  # Each is 100 to 500 MB.
CHECKSUMS = "checksums.json"


def converted_once(key: str, convert: Callable[[Path], None]) -> Path:
    """The folder that `convert` makes. It is made again only if it is missing or damaged."""
    place = entry(user_cache() / FOLDER, key)
    place.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(place.with_suffix(".lock")):
        if not _is_whole(place):
            shutil.rmtree(place, ignore_errors=True)
            with atomic(place) as partial:
                partial.mkdir()
                convert(partial / "files")
                write_json(partial / CHECKSUMS, _checksums(partial / "files"))
    keep_newest(place, KEPT)
    return place / "files"


def _checksums(folder: Path) -> dict[str, int]:
    return {file.relative_to(folder).as_posix(): zlib.crc32(file.read_bytes()) for file in files_in(folder)}


def _is_whole(place: Path) -> bool:
    try:
        return bool(read_json(place / CHECKSUMS) == _checksums(place / "files"))
    except (OSError, ValueError):
        return False
