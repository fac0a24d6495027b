"""Recognises splits in the names of files, folders and columns, and in cells."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from captionist.readers.records import Row

# This means the test split. If there is a test split already, and no validation split, it means validation.
EVAL = "eval"
HELD_OUT = ("val", EVAL, "test")
KNOWN = ("train", *HELD_OUT)  # If an image is in several splits, the one that comes last here counts.
BLANK = "-"  # The split of a row that gives none, in a table that has a column for it.

_WORDS = {
    **dict.fromkeys(("train", "training", "restval", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev", "devel"), "val"),
    **dict.fromkeys(("eval", "evaluation", "holdout", "heldout"), EVAL),
    **dict.fromkeys(("test", "testing", "tests"), "test"),
}
_ANY_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_FILLER = (
    "data|dataset|set|split|list|id|image|img|photo|pic|picture|file|caption|annotation|label|text|shard|tar|parquet|of"
    "|[kmv]"
)
_JOINED = re.compile(rf"(?:(?:{_FILLER})s?)*({_ANY_WORD})?(?:(?:{_FILLER})s?)*")  # As in `testset` or `8ktrain`.
_TOKEN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NO_VALUE = ("", "-", "none", "null", "nan", "na", "n/a")


class Named(NamedTuple):
    split: str
    sure: bool  # `test/` and `test_images/` are surely a split. `test_tubes/` may not be.


@lru_cache(2**12)
def _read(name: str) -> Named:
    tokens = _TOKEN.findall(re.sub(r"(?i)(hold|held)[ _-]?out", "holdout", unicodedata.normalize("NFKC", name)))
    matches = [_JOINED.fullmatch(token.lower()) for token in tokens]
    found = {_WORDS[match[1]] for match in matches if match and match[1]}
    if not found or ("train" in found and len(found) > 1):  # `train_test_split` is neither.
        return Named("", False)
    return Named(max(found, key=KNOWN.index), all(matches))


def split_named(name: str) -> str:
    """The split in a name such as `Flickr_8k.devImages` or `captions_val2017`, or nothing."""
    return _read(name).split


def split_of_path(path: str) -> str:
    """The split that is named by the last part of `path` that names one."""
    return next(filter(None, map(split_named, reversed(path.split("/")))), "")


def split_in_cell(cell: str) -> str:
    """The split that a cell names. An empty cell gives `BLANK`, and an unknown name is returned as it is."""
    return split_named(cell) or (BLANK if cell.strip().lower() in _NO_VALUE else cell.strip())


def with_split(rows: list[Row], split: str) -> list[Row]:
    """The rows, with `split` for those that give none of their own."""
    return [row._replace(split=split) if row.split in ("", BLANK) else row for row in rows] if split else rows


def splits_of_paths(paths: Collection[str], files: bool = False) -> dict[str, Named]:
    """The split of each path that names one. The paths are of folders, unless `files`.

    A held-out part wins wherever it stands, so `test/train/` holds the test images of trains. The folders that all
    paths share count only where nothing below them does.
    """
    shared = len(posixpath.commonpath([posixpath.dirname(path) if files else path for path in paths] or [""]))
    found = _splits_below(paths, shared, files)
    return found if found or not shared else _splits_below(paths, 0, files)


def _splits_below(paths: Collection[str], start: int, files: bool) -> dict[str, Named]:
    parts = {path: path[start:].split("/") for path in paths}
    siblings = _by_siblings({part for each in parts.values() for part in each})
    found = {}
    for path, names in parts.items():
        named = [siblings.get(name) or _read(name) for name in names]
        if files:  # A split's name within a file's name is always taken seriously.
            named[-1] = named[-1]._replace(sure=True)
        if named := [each for each in named if each.split]:
            found[path] = max(named, key=lambda each: (each.sure, KNOWN.index(each.split)))
    return found


def _by_siblings(names: Iterable[str]) -> dict[str, Named]:
    """Find names that differ only in a split's word, such as `cocotrain` and `cocotest`.

    A name such as `contest`, which has no such sibling, is not a split.
    """
    frames: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name in names:
        for match in re.finditer(_ANY_WORD, lower := name.lower()):
            frames[lower[: match.start()], lower[match.end() :]][name] = _WORDS[match[0]]
    return {
        name: Named(split, True)
        for frame in frames.values()
        if len(set(frame.values())) > 1
        for name, split in frame.items()
        if split_named(name) in ("", split)
    }
