"""What readers hand to the normaliser, and what it finds wrong."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

SPLITS = ("train", "val", "test")
_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "restval", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


class Row(NamedTuple):
    """One caption of one image, as it is written. In JSON and Parquet, `line` counts entries."""

    image: str
    caption: str
    file: str
    line: int
    split: str = ""  # Empty where none is given.
    group: str = ""
    alias: str = ""  # The image's id, by which results files name it.


class Problem(NamedTuple):
    kind: str
    file: str
    line: int | None
    detail: str

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.kind}: {self.detail}"


@dataclass
class Source:
    """What one file says. A split list has `listed` rows, without captions."""

    name: str
    layout: str
    rows: list[Row] = field(default_factory=list)
    listed: list[Row] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    sure: bool = True  # False where the text may be mere labels.


@dataclass(frozen=True)
class Hints:
    """What the user says where a guess would be ambiguous: the params of these names under `data`."""

    captions: str | None = None
    image_column: str | None = None
    caption_column: str | None = None
    group: str | None = None


def split_named(name: str) -> str:
    """The split in a name such as `Flickr_8k.devImages` or `captions_val2017`, if it holds just one."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    found = {_SPLIT_WORDS[word.lower()] for word in words if word.lower() in _SPLIT_WORDS}
    return found.pop() if len(found) == 1 else ""


def split_of_path(path: str) -> str:
    """The split that the innermost telling part of `path` names."""
    return next(filter(None, map(split_named, reversed(path.split("/")))), "")
