"""A file that may hold captions, as it is handed to a reader."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import webencodings

from captionist.errors import CaptionistError
from captionist.images.packs import pack_of, read_bytes
from captionist.readers.image_names import ImageIndex, has_image_suffix
from captionist.readers.records import EncodingError, Hints, Source

MAX_BYTES = 2**30


def read_text(path: Path, encoding: str) -> str:
    """A byte-order mark, such as Excel's "Unicode Text" has, overrides `encoding`."""
    if not pack_of(path) and path.stat().st_size > MAX_BYTES:
        raise CaptionistError(f"{path} is over the limit of 1 GB for a caption file.")
    return decode(read_bytes(path), encoding, path)


def decode(data: bytes, encoding: str, path: Path) -> str:
    line = 1
    try:
        text, _ = webencodings.decode(data, encoding, errors="strict")
        if "\0" not in text:
            return str(text)
    except LookupError:
        raise CaptionistError(f"{encoding!r} is not the name of an encoding, such as windows-1252.") from None
    except UnicodeDecodeError as error:
        line += data.count(b"\n", 0, error.start)
    raise EncodingError(
        f'{path}, line {line}: this is not {encoding.upper()} text. Save it as UTF-8 ("CSV UTF-8" in Excel), or name '
        "its encoding in data.encoding or --encoding. Excel's plain CSV is windows-1252 in Western Europe and America."
    )


def split_lines(text: str) -> list[str]:
    """Only real line ends count: not U+2028, nor a lone carriage return in a file that has others."""
    return re.split(r"\r*\n", text) if text.count("\n") * 2 > text.count("\r") else re.split(r"\r\n?|\n", text)


@dataclass(frozen=True)
class CaptionFile:
    path: Path
    name: str  # Its path within the data set.
    index: ImageIndex
    hints: Hints
    others: Sequence[Source] = ()  # Tables that name the images, for a table that has only their keys.

    def with_images_in(self, column: str) -> "CaptionFile":
        """For a reader that has found the images itself."""
        return replace(self, hints=replace(self.hints, image_column=column), others=())

    def text(self) -> str:
        return read_text(self.path, self.hints.encoding)

    def is_image(self, cell: object) -> bool:
        """Whether a cell looks like the name of an image, or is the name of one that is there."""
        return has_image_suffix(cell) or self.index.knows(cell)
