"""Caption files in JSON: COCO, Karpathy, lists of objects, and names mapped to captions."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from captionist.core.errors import CaptionistError
from captionist.dataset.columns import BY_FOLDER, AmbiguityError
from captionist.dataset.delimited import read_text, split_lines
from captionist.dataset.names import ImageIndex, has_image_suffix
from captionist.dataset.records import Hints, Row, Source
from captionist.dataset.split_names import split_in_cell, split_named, with_split
from captionist.dataset.table_rows import captions_in, table_source
from captionist.dataset.tables import object_table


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
    """An image that is a key twice has both its captions."""
    found = dict(pairs)
    if len(found) < len(pairs):
        values = defaultdict(list)
        for key, value in pairs:
            values[key].append(value)
        found = {key: each if len(each) > 1 else each[0] for key, each in values.items()}
    return found


def json_source(path: Path, file: str, index: ImageIndex, hints: Hints) -> Source | None:
    value = parse_json(read_text(path).rstrip(), path)
    if path.suffix.lower() != ".json" and isinstance(value, dict):  # JSON Lines with one line.
        value = [value]
    try:
        return _read(value, file, index, hints)
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise CaptionistError(f"{path} has an entry that does not fit its layout ({error!r}).") from error


def _read(value: Any, file: str, index: ImageIndex, hints: Hints) -> Source | None:
    if isinstance(value, list):
        entries = [(number, entry) for number, entry in enumerate(value, 1) if entry is not None]
        if all(isinstance(entry, dict) for _, entry in entries):
            return table_source(object_table(entries), file, index, hints, "JSON records")
        if all(isinstance(entry, str | int) for _, entry in entries):
            return Source(file, "split list", listed=[Row(str(entry), "", file, number) for number, entry in entries])
        return None
    if not isinstance(value, dict):
        return None
    images, notes = value.get("images", []), value.get("annotations", [])
    if _objects(notes) and "image_id" in notes[0]:
        return _coco(value, file, hints) if "caption" in notes[0] else None
    if _objects(images) and "sentences" in images[0]:
        return _karpathy(images, file, hints)
    if any(has_image_suffix(key) or index.knows(key) for key in value):
        objects = [
            {"image": key, **(item if isinstance(item, dict) else {"caption": item})} for key, item in value.items()
        ]
        return table_source(object_table(enumerate(objects, 1)), file, index, hints, "JSON mapping")

    merged = Source(file, "JSON")  # Records or names one level down, perhaps under each split's name.
    for key, item in value.items():
        if part := _read(item, file, index, hints):
            merged.rows += with_split(part.rows, split_named(key))
            merged.listed += with_split(part.listed, split_named(key))
    return merged


def _objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _split(image: dict[str, Any]) -> str:
    return split_in_cell(str(image["split"])) if "split" in image else ""


def _group(image: dict[str, Any], file: str, hints: Hints) -> str:
    if not hints.group or hints.group == BY_FOLDER:
        return ""
    if hints.group not in image:
        raise AmbiguityError(f"data.group is {hints.group!r}, but the images of {file} have: {', '.join(image)}.")
    return str(image[hints.group])


def _coco(value: dict[str, Any], file: str, hints: Hints) -> Source:
    images = {str(image["id"]): image for image in value.get("images") or []}
    known = {
        key: (str(image.get("file_name", key)), _split(image), _group(image, file, hints))
        for key, image in images.items()
    }
    rows = []
    for number, note in enumerate(value["annotations"], 1):
        key = str(note["image_id"])
        name, split, group = known.get(key, (key, "", ""))
        rows += [Row(name, text, file, number, split, group, key) for text in captions_in(note.get("caption")) or [""]]
    return Source(file, "COCO", rows)


def _karpathy(images: list[dict[str, Any]], file: str, hints: Hints) -> Source:
    rows = []
    for number, image in enumerate(images, 1):
        name = "/".join(filter(None, (image.get("filepath"), image["filename"])))
        details = (
            _split(image),
            _group(image, file, hints),
            str(image.get("cocoid", image.get("imgid", ""))),
        )
        texts = [text for each in image["sentences"] for text in captions_in(each) or [" ".join(each["tokens"])]]
        rows += [Row(name, text, file, number, *details) for text in texts or [""]]
    return Source(file, "Karpathy", rows)
