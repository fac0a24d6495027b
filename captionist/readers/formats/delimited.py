"""Splits CSV, TSV and their relatives into cells, as people and spreadsheets really write them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from captionist.readers.caption_file import CaptionFile, split_lines
from captionist.readers.records import Source
from captionist.readers.tables.headings import is_known
from captionist.readers.tables.rows import read_table
from captionist.readers.tables.table import IsImage, table_with_header

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".caption", ".token", ".lst", ".list")
SEPARATORS = "\t|;,"
MAX_QUOTED_LINES = 200
SAMPLE = 300

Line = tuple[int, list[str]]


def read(file: CaptionFile) -> list[Source]:
    lines = split_lines(file.text())
    if re.fullmatch(r'"?sep=."?\W*', lines[0]):  # Excel may name the separator on the first line.
        lines[0] = ""
    separator = choose_separator(lines, file.is_image)
    return read_table(table_with_header(records(lines, separator, file.is_image), file.is_image, separator), file)


def choose_separator(lines: Sequence[str], is_image: IsImage) -> str:
    """The separator that best sets image names apart from the other cells.

    A space means that each line is a name followed by its caption.
    """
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
