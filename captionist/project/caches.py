"""The space that reusable work takes. Only what we made is counted or deleted."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from captionist.cache import conversions
from captionist.cache.downloads import user_cache
from captionist.cache.entries import entries
from captionist.cache.scratch import scratch_entries, scratch_folder
from captionist.storage.files import disk_size


def cache_sizes(project: Path | None, clear: bool) -> Iterator[tuple[Path, int]]:
    """Each cache folder, and the bytes of ours that it held."""
    caches = {scratch_folder(project): scratch_entries(project)} if project else {}
    caches |= {folder: entries(folder) for folder in (user_cache() / conversions.FOLDER, user_cache() / "downloads")}
    for folder, ours in caches.items():
        size = sum(map(disk_size, ours))
        for path in ours if clear else ():
            shutil.rmtree(path)
        yield folder, size
