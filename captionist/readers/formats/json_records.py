"""Plain JSON layouts: lists of records or of names, pandas' orientations, and names mapped to captions."""

from collections.abc import Iterable
from typing import Any

from captionist.readers.caption_file import CaptionFile
from captionist.readers.formats.nested_records import flattened
from captionist.readers.image_names import has_image_suffix, names_in_cell
from captionist.readers.records import Row, Source
from captionist.readers.split_names import split_named
from captionist.readers.tables.headings import is_known
from captionist.readers.tables.rows import read_table
from captionist.readers.tables.table import Table, object_table


def read_records(records: Iterable[tuple[int, dict[str, Any]]], file: CaptionFile, layout: str) -> list[Source]:
    return read_table(object_table((number, flattened(record)) for number, record in records), file, layout)


def read_list(value: Any, file: CaptionFile) -> list[Source] | None:
    if not isinstance(value, list):
        return None
    entries = [(number, entry) for number, entry in enumerate(value, 1) if entry is not None]
    if all(isinstance(entry, dict) for _, entry in entries):
        return read_records(entries, file, "JSON records")
    if all(isinstance(entry, str | int) for _, entry in entries):
        listed = [Row(str(entry), "", file.name, number) for number, entry in entries]
        return [Source(file.name, "split list", listed=listed)]
    if all(isinstance(entry, list) for _, entry in entries):
        header = [str(column + 1) for column in range(max(len(entry) for _, entry in entries))]
        return read_table(Table(header, entries, headed=False), file, "JSON rows")
    return None


def read_columns(value: Any, file: CaptionFile) -> list[Source] | None:
    """A table that is stored column by column, or as its header and its rows."""
    if not isinstance(value, dict) or not value:
        return None
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        keys = value.get("index") or range(len(value["data"]))
        rows = [dict(zip(map(str, value["columns"]), cells, strict=False)) for cells in value["data"]]
        return _read_keyed(zip(keys, rows, strict=False), file, "JSON columns")
    columns = list(value.values())
    if any(map(split_named, value)) or any(map(file.is_image, value)) or len({*map(type, columns)}) > 1:
        return None
    if isinstance(columns[0], list) and len(columns) > 1 and len({*map(len, columns)}) == 1:
        if any(isinstance(column[0], dict) for column in columns if column):
            return None
        rows = [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]
        return read_records(enumerate(rows, 1), file, "JSON columns")
    if isinstance(columns[0], dict) and all(column.keys() == columns[0].keys() for column in columns):
        if any(map(is_known, columns[0])):  # The outer keys are those of the rows.
            return None
        rows = [{name: column[key] for name, column in value.items()} for key in columns[0]]
        return _read_keyed(zip(columns[0], rows, strict=True), file, "JSON columns")
    return None


def read_mapping(value: Any, file: CaptionFile) -> list[Source] | None:
    if not isinstance(value, dict) or not value:
        return None
    records = all(isinstance(item, dict) and _names_a_file(item) for item in value.values())
    if not (records or any(map(file.is_image, value))):
        return None
    rows = (item if isinstance(item, dict) else {"caption": item} for item in value.values())
    return _read_keyed(zip(value, rows, strict=True), file, "JSON mapping")


def _read_keyed(rows: Iterable[tuple[Any, dict[str, Any]]], file: CaptionFile, layout: str) -> list[Source]:
    """A row's key may be its image's name, or only its number. So it is an `id`, unless it is surely a name."""
    keyed = list(rows)
    name = "image" if any(has_image_suffix(key) for key, _ in keyed) else "id"
    return read_records(enumerate(({name: key, **row} for key, row in keyed), 1), file, layout)


def _names_a_file(record: dict[str, Any]) -> bool:
    cells = (cell for cell in record.values() if isinstance(cell, str))
    return any(has_image_suffix(name) for cell in cells for name in names_in_cell(cell))
