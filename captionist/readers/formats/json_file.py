"""JSON and JSON Lines. The file is parsed here, and read by the first layout that recognises it."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from captionist.errors import CaptionistError
from captionist.readers.caption_file import CaptionFile, read_text, split_lines
from captionist.readers.formats import coco, json_records, karpathy
from captionist.readers.records import Source
from captionist.readers.split_names import split_named, with_split

SUFFIXES = (".json", ".jsonl", ".ndjson")
JSON_ENCODING = "utf-8"  # The format fixes it, whatever the tables beside it are in.

# Each layout takes the parsed value and the file. It returns None if the value is not in that layout.
LAYOUTS = [coco.read, karpathy.read, json_records.read_list, json_records.read_columns, json_records.read_mapping]


def read(file: CaptionFile) -> list[Source]:
    value = parse_json(read_text(file.path, JSON_ENCODING).rstrip(), file.path)
    if file.path.suffix.lower() != ".json" and isinstance(value, dict):  # This is JSON Lines with only one line.
        value = [value]
    try:
        return _read_value(value, file)
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise CaptionistError(f"{file.path} has an entry that does not fit its layout ({error!r}).") from error


def _read_value(value: Any, file: CaptionFile) -> list[Source]:
    for layout in LAYOUTS:
        if (sources := layout(value, file)) is not None:
            return sources
    if not isinstance(value, dict):
        return []
    merged = Source(file.name, "JSON")  # The captions may be one level down, perhaps under each split's name.
    for key, item in value.items():
        if key == "schema":  # Beside a table, pandas describes its columns.
            continue
        for part in _read_value(item, file):
            if part.rows:
                merged.layout, merged.passed_over = part.layout, part.passed_over
            merged.problems += part.problems
            merged.rows += with_split(part.rows, split_named(key))
            merged.listed += with_split(part.listed, split_named(key))
    return [merged]


def parse_json(text: str, path: Path, line: int | None = None) -> Any:
    try:
        return json.loads(text, strict=False, object_pairs_hook=_keeping_repeats)
    except RecursionError as error:
        raise CaptionistError(f"{path} is nested too deeply to be a caption file.") from error
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and line is None:  # JSON Lines.
            lines = enumerate(split_lines(text), 1)
            return [parse_json(each, path, number) if each.strip() else None for number, each in lines]
        raise CaptionistError(f"{path}, line {line or error.lineno}: this is not valid JSON ({error.msg}).") from error


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make an object from JSON's pairs. A key that occurs twice keeps both its values, so no caption is lost."""
    found = dict(pairs)
    if len(found) < len(pairs):
        values = defaultdict(list)
        for key, value in pairs:
            values[key].append(value)
        found = {key: each if len(each) > 1 else each[0] for key, each in values.items()}
    return found
