"""What a data set's folder and its corrections say, before any image is opened."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from captionist.images.folders import is_image, list_files, with_packed
from captionist.pipeline.params import Data
from captionist.readers.corrections import CorrectionsReader
from captionist.readers.discovery import read_sources
from captionist.readers.image_names import ImageIndex
from captionist.readers.matching import Matched, match
from captionist.readers.records import Hints, NoCaptionsError, Source


@dataclass(frozen=True)
class Contents:
    index: ImageIndex
    sources: list[Source]
    matched: Matched
    corrections: CorrectionsReader | None
    no_captions: NoCaptionsError | None  # To be raised if the corrections have none either.


def hints_of(data: Data) -> Hints:
    return Hints(**{name: value for name, value in data if name in Hints.__dataclass_fields__})


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Reading makes millions of small objects and no cycles. Searching them for cycles would only take time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_garbage_collection()
def read_contents(root: Path, hints: Hints, project: Path | None = None) -> Contents:
    """Corrections belong to a `project`. Without one, there are none."""
    files = with_packed(root, list_files(root))
    index, reader = ImageIndex(filter(is_image, files)), None
    if project and hints.corrections:
        reader = CorrectionsReader(hints.corrections, project, root, index, hints.encoding)
        own_name = reader.name_of(reader.path)
        files = [file for file in files if file != own_name]
    try:
        sources, error = read_sources(root, files, index, hints), None
    except NoCaptionsError as raised:
        sources, error = [], raised
    return Contents(index, sources, match(sources, index), reader, error)
