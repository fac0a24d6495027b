"""COCO's layout: `annotations` that name one of `images` by its id."""

from typing import Any

from captionist.readers.caption_file import CaptionFile
from captionist.readers.formats.json_objects import group_of, objects_with, split_of
from captionist.readers.image_names import has_image_suffix
from captionist.readers.records import Problem, Row, Source
from captionist.readers.tables.columns import TRUE
from captionist.readers.tables.headings import CAPTION, FLAG, heading
from captionist.readers.tables.rows import captions_in


def read(value: Any, file: CaptionFile) -> list[Source] | None:
    if not (annotations := objects_with(value, "annotations", "image_id")):
        return None
    keys = list(dict.fromkeys(key for annotation in annotations for key in annotation))
    texts = [key for key in keys if heading(key) == heading(file.hints.caption_column or "caption")]
    if not (texts := texts or [key for key in keys if CAPTION.fullmatch(heading(key)) and "bbox" not in keys]):
        return []  # These are boxes or keypoints.
    images = {str(image["id"]): image for image in value.get("images") or []}
    known = {key: (_file_name(image), split_of(image), group_of(image, file)) for key, image in images.items()}
    flags, source = [key for key in keys if FLAG.fullmatch(heading(key))], Source(file.name, "COCO")
    for number, annotation in enumerate(annotations, 1):
        key = str(annotation["image_id"])
        # An id stands for a name only where there is no list of images. Otherwise it could match a file by chance.
        name, split, group = known.get(key) or (f"id {key} (not in `images`)" if known else key, "", "")
        if flags and (flag := next((flag for flag in flags if str(annotation.get(flag)).lower() in TRUE), None)):
            source.problems.append(Problem("flagged caption", file.name, number, f"left out, since {flag} is true"))
            continue
        for text in captions_in(annotation.get(texts[0])) or [""]:
            source.rows.append(Row(name, text, file.name, number, split, group, key))
    return [source]


def _file_name(image: dict[str, Any]) -> str:
    return str(image.get("file_name") or next(filter(has_image_suffix, image.values()), image["id"]))
