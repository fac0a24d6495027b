"""A table of cells, and how its header is found."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from captionist.readers.tables.headings import is_known

IsImage = Callable[[object], bool]
HEADER_ROWS = 30  # How far down a header may stand.


@dataclass
class Table:
    header: list[str]  # Numbers from "1", where the file has no header.
    rows: list[tuple[int, list[Any]]] = field(repr=False)
    headed: bool = True
    separator: str = ""  # Only a text file has one. Its rows may have too many cells or too few.
    name: str = ""  # The name of the sheet, in a workbook.


def object_table(objects: Iterable[tuple[int, Mapping[str, Any]]]) -> Table:
    numbered = list(objects)
    header = list(dict.fromkeys(key for _, each in numbered for key in each))
    return Table(header, [(number, [each.get(key) for key in header]) for number, each in numbered])


def table_with_header(lines: Iterable[tuple[int, list[str]]], is_image: IsImage, separator: str) -> Table:
    """Drop empty rows and any title, and find the header if there is one."""
    rows = [(number, cells) for number, cells in lines if "".join(cells).strip()]
    for _, cells in rows:
        while not cells[-1].strip():
            cells.pop()
    top = [cells for _, cells in rows[:HEADER_ROWS]]
    # A heading stays one even beside a file such as `image.jpg`.
    named = (any(is_image(cell) and not is_known(cell) for cell in cells) for cells in top)
    first = next((index for index, names_an_image in enumerate(named) if names_an_image), len(top))
    merits = {index: sum(map(is_known, cells)) for index, cells in enumerate(top[:first]) if len(cells) > 1}
    if merits:
        index = max(reversed(merits), key=merits.__getitem__)
        if merits[index] or (first < len(top) and len(top[index]) >= _usual_width(rows[first:], separator)):
            header = [cell.strip() for cell in top[index]]
            body = [row for row in rows[index + 1 :] if row[1] != top[index]]  # Joined files repeat their header.
            return Table(header, body, True, separator)
    body = rows[first if first < len(top) else 0 :]
    body = [row for row in rows[:first] if len(row[1]) > 1 and first < len(top)] + body
    return Table([str(number + 1) for number in range(_usual_width(body, separator))], body, False, separator)


def _usual_width(rows: Sequence[tuple[int, list[str]]], separator: str) -> int:
    """The number of columns.

    Commas and semicolons also occur within captions, so with those separators the narrowest of the common widths
    counts.
    """
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    common = [width for width, count in widths.items() if count * 10 >= widths.total()]
    return min(common, default=1) if separator in (",", ";") else max(widths, default=1)
