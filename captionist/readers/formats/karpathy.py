"""Karpathy's layout: `images`, each with its split and its `sentences`."""

from typing import Any

from captionist.readers.caption_file import CaptionFile
from captionist.readers.formats.json_objects import group_of, objects_with, split_of
from captionist.readers.records import Row, Source
from captionist.readers.tables.rows import captions_in


def read(value: Any, file: CaptionFile) -> list[Source] | None:
    if not (images := objects_with(value, "images", "sentences")):
        return None
    rows = []
    for number, image in enumerate(images, 1):
        name = "/".join(filter(None, (image.get("filepath"), image["filename"])))
        split, group, alias = split_of(image), group_of(image, file), str(image.get("cocoid", image.get("imgid", "")))
        texts = [text for each in image["sentences"] for text in captions_in(each) or [" ".join(each["tokens"])]]
        rows += [Row(name, text, file.name, number, split, group, alias) for text in texts or [""]]
    return [Source(file.name, "Karpathy", rows)]
