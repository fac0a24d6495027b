"""Plain JSON layouts: a list of records or of names, and names mapped to captions."""

from typing import Any

from captionist.readers.caption_file import CaptionFile
from captionist.readers.records import Row, Source
from captionist.readers.tables.rows import read_table
from captionist.readers.tables.table import object_table


def read_list(value: Any, file: CaptionFile) -> list[Source] | None:
    if not isinstance(value, list):
        return None
    entries = [(number, entry) for number, entry in enumerate(value, 1) if entry is not None]
    if all(isinstance(entry, dict) for _, entry in entries):
        return read_table(object_table(entries), file, "JSON records")
    if all(isinstance(entry, str | int) for _, entry in entries):
        listed = [Row(str(entry), "", file.name, number) for number, entry in entries]
        return [Source(file.name, "split list", listed=listed)]
    return None


def read_mapping(value: Any, file: CaptionFile) -> list[Source] | None:
    if not isinstance(value, dict) or not any(map(file.is_image, value)):
        return None
    objects = [{"image": key, **(item if isinstance(item, dict) else {"caption": item})} for key, item in value.items()]
    return read_table(object_table(enumerate(objects, 1)), file, "JSON mapping")
