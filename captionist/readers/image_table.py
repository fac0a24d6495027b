"""Reads a table that names images and need not caption them, such as a table of facts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.readers.caption_file import CaptionFile
from captionist.readers.image_names import ImageIndex, plain_name
from captionist.readers.matching import find_all
from captionist.readers.records import Hints, Row
from captionist.readers.registry import READABLE, read_file


def read_image_table(path: Path, index: ImageIndex, hints: Hints) -> list[Row]:
    """A row for each line of the table, or none if it names no images."""
    if not path.is_file():
        raise CaptionistError(f"{path} does not exist, or is not a file.")
    if not path.name.lower().endswith(READABLE):
        raise CaptionistError(f"{path} must be one of: {', '.join(READABLE)}.")
    sources = read_file(CaptionFile(path, str(path), index, replace(hints, names_only=True)), "")
    if problems := [problem for source in sources for problem in source.problems]:
        raise CaptionistError(f"{problems[0]}.")
    return [row for source in sources for row in {(row.line, row.image): row for row in source.listed}.values()]


def images_of_rows(rows: Sequence[Row], index: ImageIndex, folder: str) -> list[list[str]]:
    """The images that each row may mean, if its table is in `folder`."""
    names = [(plain_name(row.image), folder, "") for row in rows]
    found = find_all(set(names), index)
    return [found[name] for name in names]
