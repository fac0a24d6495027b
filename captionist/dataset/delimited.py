"""Splits CSV, TSV and their relatives into cells, as people and spreadsheets really write them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from captionist.core.errors import CaptionistError
from captionist.dataset.headings import is_known

SEPARATORS = "\t|;,"
MAX_QUOTED_LINES = 200
SAMPLE = 300

Line = tuple[int, list[str]]
IsImage = Callable[[object], bool]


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


def choose_separator(lines: Sequence[str], is_image: IsImage) -> str:
    """The one that best parts image names from the rest. A space means: a name, then its caption."""
    sample = [line for line in lines[:SAMPLE] if line.strip()]

    def merit(separator: str) -> tuple[int, bool, int]:
        rows = [cells for _, cells in records(sample, separator, is_image) if len(cells) > 1]
        others = set(SEPARATORS) - {separator}
        named = sum(any(is_image(cell) and not others.intersection(cell) for cell in cells) for cells in rows)
        headed = any(is_known(cell) for cells in rows[:10] for cell in cells)
        return named, headed, max(Counter(map(len, rows)).values(), default=0)

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    spaced = sum(len(cells) > 1 and is_image(cells[0]) for _, cells in records(sample, " ", is_image))
    return " " if spaced > 2 * merits[best][0] and not merits[best][1] else best


def records(lines: Sequence[str], separator: str, is_image: IsImage) -> Iterator[Line]:
    """Each record's first line number and its cells."""
    number = 0
    while number < len(lines):
        line, used = lines[number], 1
        if separator == " ":
            cells = line.split(maxsplit=1)
        elif '"' in line:
            cells, used = _quoted(lines, number, separator, is_image)
        else:
            cells = line.split(separator)
        yield number + 1, cells
        number += used


def _quoted(lines: Sequence[str], first: int, separator: str, is_image: IsImage) -> tuple[list[str], int]:
    """Quotes that do not pair up are text, so that a stray one cannot swallow the next images' rows."""
    padding = re.compile(rf'(?<=") +(?={re.escape(separator)}|$)')

    def following() -> Iterator[str]:
        for offset, line in enumerate(lines[first : first + MAX_QUOTED_LINES]):
            if offset and separator in line and is_image(line.partition(separator)[0].strip('" ')):
                return
            yield line.replace("\r", " ") + "\n"

    for candidate in (following(), (padding.sub("", line) for line in following())):
        with suppress(csv.Error):
            reader = csv.reader(candidate, delimiter=separator, skipinitialspace=True, strict=True)
            return next(reader), reader.line_num
    return lines[first].split(separator), 1
