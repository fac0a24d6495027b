"""Reads captions for scoring, where the images themselves are not needed."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.images.folders import is_image, list_files, with_packed
from captionist.readers.discovery import read_sources
from captionist.readers.image_names import ImageIndex, plain_name
from captionist.readers.markup import plain_caption
from captionist.readers.records import Hints, Row
from captionist.readers.registry import READABLE


def read_rows(path: Path, hints: Hints, expected: Iterable[str] = ()) -> list[Row]:
    """The rows of a caption file or a data set's folder. `expected` names help to recognise the image column."""
    if path.is_file():
        if not path.name.lower().endswith(READABLE):
            raise CaptionistError(f"{path} must be one of: {', '.join(READABLE)}.")
        root, files = path.parent, [path.name]
        hints = replace(hints, captions=path.name)
    else:
        root, files = path, with_packed(path, list_files(path, for_dvc=False))
    images = ImageIndex(filter(is_image, files))
    index = images if images.paths else ImageIndex(expected)
    rows = []
    for source in read_sources(root, files, index, replace(hints, splits="ignore")):
        for row in source.rows:
            found = images.find(row.image, source.home, row.split)[0] if images.paths else []
            rows.append(row._replace(image=found[0] if len(found) == 1 else plain_name(row.image)))
    return rows


def read_predictions(path: Path) -> dict[str, str]:
    """One caption for each image, from our own output or COCO's results format."""
    predictions: dict[str, str] = {}
    for row in read_rows(path, Hints()):
        if row.image in predictions:
            raise CaptionistError(f"{path}, entry {row.line}: {row.image} has a second caption. Scores take one.")
        predictions[row.image] = row.caption
    return predictions


def references_for(images: list[str], path: Path, hints: Hints) -> list[list[str]]:
    """The references of each of `images`, which may be paths, file names or ids."""
    captions: dict[str, list[str]] = defaultdict(list)
    aliases: dict[str, str] = {}
    for row in read_rows(path, hints, images):
        if caption := plain_caption(row.caption):
            captions[row.image].append(caption)
            aliases[row.alias] = row.image
    index = ImageIndex(captions)

    def find(image: str) -> list[str]:
        if image in aliases and image not in captions:
            return [aliases[image]]
        stem = posixpath.splitext(posixpath.basename(image))[0]
        bare = [name for name in index.find(stem)[0] if not is_image(name)] if not index.knows(image) else []
        return bare or index.find(image)[0]

    found = {image: find(image) for image in images}
    if lost := [image for image in images if len(found[image]) != 1]:
        cause = f"could be {' or '.join(found[lost[0]][:3])}" if found[lost[0]] else "has none"
        raise CaptionistError(
            f"{len(lost):,} of the {len(images):,} captioned images have no references of their own in {path}: "
            f"{lost[0]} {cause}. The references name images such as {next(iter(captions), 'none at all')}."
        )
    if len({names[0] for names in found.values()}) < len(images):
        raise CaptionistError(
            f"Two of the captioned images are the same image in {path}. Scores take one caption each."
        )
    return [captions[found[image][0]] for image in images]
