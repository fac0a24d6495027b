"""Tables from text files, spreadsheets, Parquet and lists of JSON objects."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from captionist.core.errors import CaptionistError
from captionist.dataset.delimited import IsImage, choose_separator, read_text, records, split_lines
from captionist.dataset.headings import is_known

HEADER_ROWS = 30  # How far down a header may stand.


@dataclass
class Table:
    header: list[str]  # Numbers from "1", where the file has no header.
    rows: list[tuple[int, list[Any]]] = field(repr=False)
    headed: bool = True
    separator: str = ""  # Of a text file, in which a row may have too many cells or too few.
    name: str = ""  # Of a sheet.


def text_table(path: Path, is_image: IsImage) -> Table:
    lines = split_lines(read_text(path))
    if re.fullmatch(r'"?sep=."?\W*', lines[0]):  # Excel's hint.
        lines[0] = ""
    separator = choose_separator(lines, is_image)
    return _with_header(records(lines, separator, is_image), is_image, separator)


def workbook_tables(path: Path, is_image: IsImage) -> Iterator[Table]:
    import pandas as pd

    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except Exception as error:  # Damage shows as errors of zipfile, XML and openpyxl alike.
        raise CaptionistError(f"{path} cannot be read as a workbook: {error}") from error
    for name, sheet in sheets.items():
        table = _with_header(enumerate(([*map(str, row)] for row in sheet.to_numpy()), 1), is_image, "")
        table.name = name if len(sheets) > 1 else ""
        yield table


def parquet_table(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        plain = [column.name for column in pq.read_schema(path) if "binary" not in str(column.type)]
        return object_table(enumerate(pq.read_table(path, columns=plain).to_pylist(), 1))
    except pa.ArrowException as error:
        raise CaptionistError(f"{path} cannot be read as Parquet: {error}") from error


def object_table(objects: Iterable[tuple[int, Mapping[str, Any]]]) -> Table:
    numbered = list(objects)
    header = list(dict.fromkeys(key for _, each in numbered for key in each))
    return Table(header, [(number, [each.get(key) for key in header]) for number, each in numbered])


def _with_header(lines: Iterable[tuple[int, list[str]]], is_image: IsImage, separator: str) -> Table:
    """Drop empty rows and any title, and find the header if there is one."""
    rows = [(number, cells) for number, cells in lines if "".join(cells).strip()]
    for _, cells in rows:
        while not cells[-1].strip():
            cells.pop()
    top = [cells for _, cells in rows[:HEADER_ROWS]]
    first = next((index for index, cells in enumerate(top) if any(map(is_image, cells))), len(top))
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
    """Commas and semicolons also occur within captions, so there the narrowest common row counts."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    common = [width for width, count in widths.items() if count * 10 >= widths.total()]
    return min(common, default=1) if separator in (",", ";") else max(widths, default=1)
