"""Reads the file at `data.corrections`, which the review page writes and a person may edit.

It is a table that starts `image,caption`. Further columns may hold facts. An image is named by its path within the data
set or, if it is a new photo, by its full path or its path from this file's folder or from the project. Several rows
give an image several captions, and an empty caption leaves it out.
"""

import os
import posixpath
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.images.folders import is_image
from captionist.readers.caption_file import CaptionFile, split_lines
from captionist.readers.formats.delimited import choose_separator, records
from captionist.readers.image_names import ImageIndex
from captionist.readers.matching import MAX_CAPTION
from captionist.readers.records import Hints, Problem, Row
from captionist.readers.tables.headings import heading
from captionist.readers.tables.rows import read_table
from captionist.readers.tables.table import table_with_header
from captionist.text.cells import from_text, is_error
from captionist.text.tidying import tidy

HEADER = ("image", "caption")


@dataclass
class Corrections:
    rows: dict[str, list[Row]] = field(default_factory=dict)  # By image. See `CorrectionsReader.name_of`.
    problems: list[Problem] = field(default_factory=list)
    # The rest is the file as it is written, so that it can be changed without losing anything.
    records: dict[int, list[str]] = field(default_factory=lambda: {1: [*HEADER]})  # By their first line.
    header_line: int = 1
    separator: str = ","

    def captions_of(self, image: str) -> list[str]:
        return [row.caption for row in self.rows[image] if row.caption]


class CorrectionsReader:
    def __init__(self, path: Path, project: Path, root: Path, index: ImageIndex, encoding: str) -> None:
        """`root` is the data set's folder, and `index` has its images."""
        self.path, self.project, self._root = project / path, project.resolve(), root.resolve()
        hints = Hints(image_column="image", caption_column="caption", encoding=encoding)
        self._file = CaptionFile(self.path, path.as_posix(), index, hints)
        self._find, self._resolve = cache(self._find_image), cache(Path.resolve)

    def name_of(self, photo: Path) -> str:
        """A photo's path within the data set, or its full path if it is not in there."""
        path = self._resolve(photo.parent) / photo.name
        return (path.relative_to(self._root) if path.is_relative_to(self._root) else path).as_posix()

    def read(self) -> Corrections:
        lines = split_lines(self._file.text() if self.path.exists() else "")
        if not "".join(lines).strip():
            return Corrections()
        separator = choose_separator(lines, self._file.is_image)
        written = dict(records(lines, separator, self._file.is_image))
        header_line = next((line for line, cells in written.items() if {*HEADER} <= {*map(heading, cells)}), None)
        if not header_line:
            raise CaptionistError(f"{self.path} must start with the header {','.join(HEADER)}.")
        # Reading joins the cells of a caption that lacks its quotes, in `written` too.
        body = [(line, cells) for line, cells in written.items() if line >= header_line]
        (source,) = read_table(table_with_header(body, self._file.is_image, separator), self._file)
        rows, problems = defaultdict(list), source.problems
        for row in source.rows:
            if not (image := self._find(from_text(row.image))):
                problems.append(Problem("missing image", row.file, row.line, row.image))
            elif len(row.caption) > MAX_CAPTION or is_error(row.caption):
                problems.append(Problem("unused correction", row.file, row.line, f"{row.caption[:40]!r} is no caption"))
            else:
                cells = {name: from_text(cell) for name, cell in (row.cells or {}).items()}
                rows[image].append(row._replace(caption=tidy(from_text(row.caption)), cells=cells))
        return Corrections(dict(rows), problems, written, header_line, separator)

    def _find_image(self, written: str) -> str | None:
        index, name = self._file.index, written.replace("\\", "/")
        if name in index.paths:
            return name
        for home in (self.path.parent, self.project):
            if is_image(name) and os.path.isfile(home / name):
                return self.name_of(home / name)
        # A written folder must agree. Otherwise a new photo that has been moved could pass for one of the data set.
        found, folder = index.find(name)[0], posixpath.dirname(posixpath.normpath(name)).casefold()
        fits = len(found) == 1 and (not folder or f"/{posixpath.dirname(found[0])}".casefold().endswith(f"/{folder}"))
        return found[0] if fits else None
