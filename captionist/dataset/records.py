"""What readers hand to the normaliser, and what it finds wrong."""

from dataclasses import dataclass, field
from typing import NamedTuple

SPLITS = ("train", "val", "test")


class Row(NamedTuple):
    """One caption of one image, as it is written. In JSON and Parquet, `line` counts entries."""

    image: str
    caption: str
    file: str
    line: int
    split: str = ""  # Empty where none is given. See `split_names.split_in_cell`.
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
    splits: str = "given"
    unlisted: str = "auto"
    find_copies: bool = True
    names_only: bool = False  # Not a param. It reads a table for its images and splits, and not for captions.
