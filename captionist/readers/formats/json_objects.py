"""What COCO's and Karpathy's layouts share: lists of objects, and an image's split and group."""

from typing import Any

from captionist.readers.caption_file import CaptionFile
from captionist.readers.records import BY_FOLDER, AmbiguityError
from captionist.readers.split_names import split_in_cell


def objects_with(value: Any, list_name: str, key: str) -> list[dict[str, Any]]:
    """The list that `value` holds under `list_name`, if its entries are objects with `key`. Otherwise nothing."""
    entries = value.get(list_name) if isinstance(value, dict) else None
    return (
        entries if isinstance(entries, list) and entries and isinstance(entries[0], dict) and key in entries[0] else []
    )


def split_of(image: dict[str, Any]) -> str:
    return split_in_cell(str(image["split"])) if "split" in image else ""


def group_of(image: dict[str, Any], file: CaptionFile) -> str:
    key = file.hints.group
    if not key or key == BY_FOLDER:
        return ""
    if key not in image:
        raise AmbiguityError(f"data.group is {key!r}, but the images of {file.name} have: {', '.join(image)}.")
    return str(image[key])
