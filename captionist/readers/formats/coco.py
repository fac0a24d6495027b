"""COCO's layout: `annotations` that name one of `images` by its id."""

from typing import Any

from captionist.readers.caption_file import CaptionFile
from captionist.readers.formats.json_objects import group_of, objects_with, split_of
from captionist.readers.records import Row, Source
from captionist.readers.tables.rows import captions_in


def read(value: Any, file: CaptionFile) -> list[Source] | None:
    if not (annotations := objects_with(value, "annotations", "image_id")):
        return None
    if "caption" not in annotations[0]:  # These are boxes or keypoints.
        return []
    images = {str(image["id"]): image for image in value.get("images") or []}
    known = {
        key: (str(image.get("file_name", key)), split_of(image), group_of(image, file)) for key, image in images.items()
    }
    rows = []
    for number, annotation in enumerate(annotations, 1):
        key = str(annotation["image_id"])
        name, split, group = known.get(key, (key, "", ""))
        texts = captions_in(annotation.get("caption")) or [""]
        rows += [Row(name, text, file.name, number, split, group, key) for text in texts]
    return [Source(file.name, "COCO", rows)]
