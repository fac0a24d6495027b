"""A file that may hold captions, as it is handed to a reader."""

import re
from dataclasses import dataclass
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.readers.image_names import ImageIndex, has_image_suffix
from captionist.readers.records import Hints


def read_text(path: Path) -> str:
    data = path.read_bytes()
    try:
        text = data.decode("utf-8-sig")
        if "\0" not in text:
            return text
        line = 1
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    raise CaptionistError(f'{path}, line {line}: this is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel).')


def split_lines(text: str) -> list[str]:
    """Only real line ends count: not U+2028, nor a lone carriage return in a file that has others."""
    return re.split(r"\r*\n", text) if text.count("\n") * 2 > text.count("\r") else re.split(r"\r\n?|\n", text)


@dataclass(frozen=True)
class CaptionFile:
    path: Path
    name: str  # Its path within the data set.
    index: ImageIndex
    hints: Hints

    def is_image(self, cell: object) -> bool:
        """Whether a cell looks like the name of an image, or is the name of one that is there."""
        return has_image_suffix(cell) or self.index.knows(cell)
