"""Reads captions from a text file for each image."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.readers.caption_file import read_text, split_lines
from captionist.readers.image_names import ImageIndex
from captionist.readers.records import SIDECARS, Problem, Row, Source
from captionist.readers.split_names import split_of_path, splits_of_paths

SIDECAR_SUFFIXES = (".txt", ".caption")


def read_sidecars(root: Path, files: Sequence[str], index: ImageIndex, encoding: str) -> Source:
    """A text file for each image, with a caption on each line."""
    source = Source(SIDECARS, "text files")
    folders = splits_of_paths({posixpath.dirname(file) for file in files})
    for file in files:
        name = file.rpartition(".")[0]
        images = index.find(name)[0] or index.find(posixpath.basename(name), split=split_of_path(file))[0]
        try:
            lines = [
                (number, line)
                for number, line in enumerate(split_lines(read_text(root / file, encoding)), 1)
                if line.strip()
            ]
        except CaptionistError as error:
            source.problems.append(Problem("unreadable file", file, None, str(error)))
            continue
        image = images[0] if len(images) == 1 else posixpath.basename(name)
        # A file beside its image needs no split of its own, since the image's folder gives the same.
        home = posixpath.dirname(file)
        apart = home in folders and folders[home].sure and home != posixpath.dirname(image)
        split = folders[home].split if apart else ""
        source.rows += [Row(image, line, file, number, split) for number, line in lines or [(1, "")]]
    # Files that hold only numbers are bounding boxes, and not captions.
    source.sure = 2 * sum(any(map(str.isalpha, row.caption)) for row in source.rows) > len(source.rows)
    return source
