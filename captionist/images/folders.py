"""Lists a data set's files: only those that DVC hashes, so that no change goes unnoticed."""

import os
from collections.abc import Iterator
from pathlib import Path

from captionist.errors import CaptionistError, quoted
from captionist.images.loading import SUFFIXES
from captionist.images.packs import PACKS, names_in

MAX_DEPTH = 32
FEW_IMAGES = 9  # A packed set may come with a few loose samples.
LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}


def is_image(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def list_files(root: Path, for_dvc: bool = True) -> list[str]:
    """Sorted paths below `root`, without hidden files and litter.

    With `for_dvc`, whatever DVC could not hash is refused, even in hidden folders. Otherwise links are followed.
    """
    if not root.is_dir():
        found = "is a file. Name the folder that holds the images and captions" if root.exists() else "does not exist"
        raise CaptionistError(f"{root} {found}.")
    return sorted(_walk(root, "", (root.resolve(),), for_dvc))


def with_packed(root: Path, files: list[str]) -> list[str]:
    """`files`, and those within the packs among them. Packs beside a set of loose images are taken to be its copies."""
    if sum(map(is_image, files)) > FEW_IMAGES:
        return files
    packs = [file for file in files if file.lower().endswith(PACKS)]
    packed = (f"{pack}/{name}" for pack in packs for name in names_in(root / pack))
    return sorted([*files, *(name for name in packed if not any(map(_is_litter, name.split("/"))))])


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in LITTER


def _walk(folder: Path, prefix: str, above: tuple[Path, ...], for_dvc: bool, hidden: bool = False) -> Iterator[str]:
    if len(above) > MAX_DEPTH + 1:
        raise CaptionistError(f"{folder} is over the limit of {MAX_DEPTH} nested folders.")
    for entry in list(os.scandir(folder)):
        unseen = hidden or _is_litter(entry.name)
        if entry.name in (".git", ".hg", ".dvc") or (unseen and not for_dvc):
            continue
        if for_dvc:
            _refuse_unhashable(entry, unseen)
        if entry.is_file():
            if not unseen:
                yield prefix + entry.name
        elif entry.is_dir() and not (for_dvc and entry.is_symlink()):
            path = Path(entry.path)
            if path.resolve() not in above and not (path / ".dvc").is_dir():  # DVC skips other projects.
                yield from _walk(path, f"{prefix}{entry.name}/", (*above, path.resolve()), for_dvc, unseen)


def _refuse_unhashable(entry: os.DirEntry[str], unseen: bool) -> None:
    if entry.name == ".dvcignore":
        fault = "is within the data set, which DVC does not allow. Move it out"
    elif entry.is_dir():
        if unseen or not entry.is_symlink():
            return
        fault = (
            "is a link to a folder, and DVC would not notice changes behind it. Replace it with the folder itself, or "
            f"with a folder of links to the files (`cp -rs {quoted(os.path.realpath(entry))} NEW_FOLDER`)"
        )
    elif not entry.is_file():
        kind = "a link to nothing" if entry.is_symlink() else "not an ordinary file"
        fault = f"is {kind}, on which DVC would fail. Move it out of the data set"
    elif not os.access(entry, os.R_OK):
        fault = "may not be read, so DVC would fail on it. Change its permissions"
    else:
        return
    raise CaptionistError(f"{entry.path} {fault}.")
