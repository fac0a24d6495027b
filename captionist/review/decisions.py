"""Saves decisions in the corrections file, and leaves all else in it as it is."""

import csv
import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from captionist.cache.scratch import scratch_folder
from captionist.errors import CaptionistError
from captionist.readers.corrections import Corrections, CorrectionsReader
from captionist.readers.matching import MAX_CAPTION
from captionist.readers.tables.headings import heading
from captionist.review.photos import Photo
from captionist.storage.files import atomic
from captionist.text.cells import as_text, is_error
from captionist.text.tidying import tidy

Decision = list[str] | None  # A photo's captions. It has none if it is left out, and is None until it is reviewed.


class Change(NamedTuple):
    photo: Photo
    before: Decision  # As the page that asks for the change last saw it.
    after: Decision


class ConflictError(CaptionistError):
    """A photo's decision was changed elsewhere, by another tab or in the file."""


class Snapshot(NamedTuple):
    version: str
    decisions: dict[str, list[str]]
    corrections: Corrections


class Decisions:
    """The file is the only record, so that all tabs and editors see the same."""

    def __init__(self, reader: CorrectionsReader) -> None:
        self._reader = reader
        self._lock = FileLock(scratch_folder(reader.project) / "corrections.lock")
        self._last: Snapshot | None = None

    def read(self) -> Snapshot:
        with self._lock:
            status = self._reader.path.stat() if self._reader.path.exists() else None
            version = f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}" if status else ""
            if not self._last or self._last.version != version:
                found = self._reader.read()
                self._last = Snapshot(version, {image: found.captions_of(image) for image in found.rows}, found)
            return self._last

    def save(self, changes: Sequence[Change]) -> tuple[Snapshot, Snapshot]:
        """Make all of the changes or none. Returns the state before and after."""
        with self._lock:
            before = self.read()
            if faults := [each for each in before.corrections.problems if each.kind.endswith(" row")]:
                raise CaptionistError(f"Nothing can be saved until this line is mended: {faults[0]}.")
            for change in changes:
                if before.decisions.get(change.photo.name) != change.before:
                    raise ConflictError(f"{change.photo.label} was changed elsewhere. Accept again to replace that.")
            self._write(self._changed(before.corrections, changes), before.corrections.separator)
            self._last = None
            return before, self.read()

    def _changed(self, corrections: Corrections, changes: Sequence[Change]) -> list[list[str]]:
        """The file's records after the changes. A photo's rows keep their place and their other cells."""
        records = {line: [[*cells]] for line, cells in corrections.records.items()}
        header, new_lines = records[corrections.header_line][0], count(max(records) + 1)
        for photo, _, after in changes:
            lines = [row.line for row in corrections.rows.get(photo.name, ())] or [next(new_lines)]
            cells = corrections.records.get(lines[0], [])
            records |= {line: [] for line in lines}
            header += [name for name in photo.new_facts if heading(name) not in map(heading, header)]
            for caption in [] if after is None else [*map(checked, after)] or [""]:
                row = cells + [""] * (len(header) - len(cells))
                for name, value in {**photo.new_facts, "image": self._written(photo), "caption": caption}.items():
                    row[[*map(heading, header)].index(heading(name))] = as_text(value)
                records[lines[0]].append(row)
        return [
            cells + [""] * (len(header) - len(cells) if line > corrections.header_line else 0)
            for line, own in records.items()
            for cells in own
            if any(cells)
        ]

    def _written(self, photo: Photo) -> str:
        """A new photo within the project is named from there, so that the project can move."""
        path, project = Path(photo.name), self._reader.project
        return path.relative_to(project).as_posix() if path.is_relative_to(project) else photo.name

    def _write(self, records: list[list[str]], separator: str) -> None:
        with atomic(self._reader.path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=separator, lineterminator="\n").writerows(records)
            file.flush()
            os.fsync(file.fileno())


def checked(caption: str) -> str:
    if len(caption) > MAX_CAPTION:
        raise CaptionistError(f"A caption may have at most {MAX_CAPTION:,} characters.")
    if is_error(caption) or not any(map(str.isalnum, tidy(caption))):
        raise CaptionistError(f"{caption!r} is not a caption. Type some words, or leave the photo out.")
    return tidy(caption)
