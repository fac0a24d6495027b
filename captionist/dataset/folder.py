"""Lists a data set's files: only those that DVC hashes, so that no change goes unnoticed."""

import os
from collections.abc import Iterator
from pathlib import Path

from captionist.core.errors import CaptionistError
from captionist.core.images import SUFFIXES

MAX_DEPTH = 32
LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}


def is_image(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def list_files(root: Path, follow_links: bool = False) -> list[str]:
    """Sorted paths below `root`, without hidden files and litter. `follow_links` is for work outside DVC."""
    if not root.is_dir():
        found = "is a file. Name the folder that holds the images and captions" if root.exists() else "does not exist"
        raise CaptionistError(f"{root} {found}.")
    return sorted(_walk(root, "", (root.resolve(),), follow_links))


def _walk(folder: Path, prefix: str, above: tuple[Path, ...], follow_links: bool) -> Iterator[str]:
    if len(above) > MAX_DEPTH + 1:
        raise CaptionistError(f"{folder} is over the limit of {MAX_DEPTH} nested folders.")
    for entry in list(os.scandir(folder)):
        if entry.name.startswith((".", "~$")) or entry.name.lower() in LITTER:
            continue
        if not entry.is_dir():
            if entry.is_file():
                yield prefix + entry.name
            continue
        path = Path(entry.path)
        if entry.is_symlink() and not follow_links:
            raise CaptionistError(
                f"{path} is a link to a folder, and DVC would not notice changes behind it. Replace it with the "
                f"folder itself, or with a folder of links to the files (`cp -rs {path.resolve()} NEW_FOLDER`)."
            )
        if path.resolve() not in above and not (path / ".dvc").is_dir():  # DVC skips other projects.
            yield from _walk(path, f"{prefix}{entry.name}/", (*above, path.resolve()), follow_links)
