"""The records that readers return, and the hints that they are given."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from captionist.errors import CaptionistError

SPLITS = ("train", "val", "test")
BY_FOLDER = "folder"  # The value of `data.group` that names no column.
EMBEDDED = "embedded"  # The value of `data.captions` for the captions within the image files.


class Row(NamedTuple):
    """One caption of one image, as it is written. In JSON and Parquet, `line` counts entries."""

    image: str
    caption: str
    file: str
    line: int
    split: str = ""  # Empty where none is given. See `split_names.split_in_cell`.
    group: str = ""
    alias: str = ""  # The image's id, by which results files name it.
    cells: Mapping[str, str] | None = None  # In a table, the cells beside the image and the captions, by heading.


class Problem(NamedTuple):
    kind: str
    file: str
    line: int | None
    detail: str

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.kind}: {self.detail}"


@dataclass
class Source:
    """The contents of one caption file, or of all the files that a pattern such as `*.txt` names.

    A list of a split's images has `listed` rows, which have no captions.
    """

    name: str
    layout: str
    rows: list[Row] = field(default_factory=list)
    listed: list[Row] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    sure: bool = True  # False where the text may be mere labels.
    passed_over: list[str] = field(default_factory=list)  # Other columns of text.

    @property
    def home(self) -> str:
        """The folder from which it names images."""
        return "" if self.name.startswith("*") else posixpath.dirname(self.name)


@dataclass(frozen=True)
class Hints:
    """The user's answers where a guess would be ambiguous. They are the params of these names under `data`."""

    captions: str | None = None
    image_column: str | None = None
    caption_column: str | None = None
    encoding: str = "utf-8"
    group: str | None = None
    splits: str = "given"
    unlisted: str = "auto"
    find_copies: bool = True
    facts: Sequence[str] = ()
    corrections: Path | None = None
    names_only: bool = False  # This one is no param. It reads a table only for its images and splits.


class EncodingError(CaptionistError):
    """Text that is not in the encoding that the user named."""


class NoCaptionsError(CaptionistError):
    """A folder in which no file holds captions."""


class AmbiguityError(CaptionistError):
    """A file that names the images, and could be read in more than one way."""
