"""Finds the images to caption, in folders and in tables, and the facts that belong to each."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from captionist.errors import CaptionistError, printable, say
from captionist.images.folders import is_image, list_files
from captionist.readers.facts import read_facts
from captionist.readers.image_names import ImageIndex, plain_name
from captionist.readers.image_table import images_of_rows, read_image_table
from captionist.readers.records import Hints, Problem, Row
from captionist.readers.registry import READABLE
from captionist.readers.tables.headings import heading

HEATMAP_SUFFIX = ".attention.png"
MOST_LISTED = 10


class Item(NamedTuple):
    name: str  # How the results name the image.
    path: Path
    row: Row | None = None  # Its row, if a table named it.
    fault: str = ""  # Why no one file fits that row.

    @property
    def cells(self) -> Mapping[str, str]:
        return (self.row and self.row.cells) or {}


def find_items(sources: Sequence[Path], hints: Hints) -> list[Item]:
    """Each image of the files and folders once, and an item for each row of the tables."""
    items: list[Item] = []
    seen: set[Path] = set()
    for source in sources:
        if source.is_file() and source.name.lower().endswith(READABLE):
            items += _items_of_table(source, hints)
        else:
            paths = [path for path in images_in(source) if path not in seen]
            items += [Item(path.as_posix(), path) for path in paths]
            seen.update(paths)
    if not items:
        raise CaptionistError(f"There are no images in {', '.join(map(str, sources))}.")
    return items


def images_in(source: Path) -> list[Path]:
    """A folder's images, without the heat maps of an earlier run."""
    if not source.exists():
        raise CaptionistError(f"{source} does not exist.")
    if not source.is_dir():
        return [source]
    names = list_files(source, for_dvc=False)
    return [source / name for name in names if is_image(name) and not name.endswith(HEATMAP_SUFFIX)]


def _items_of_table(table: Path, hints: Hints) -> list[Item]:
    """Names are paths from the table's folder. Only if some are not is that folder searched."""
    rows = read_image_table(table, ImageIndex([]), hints)
    if rows and all(os.path.isfile(table.parent / plain_name(row.image)) for row in rows):
        return [Item(row.image, table.parent / plain_name(row.image), row) for row in rows]
    index = ImageIndex(filter(is_image, list_files(table.parent, for_dvc=False)))
    rows, items = read_image_table(table, index, hints), []
    for row, found in zip(rows, images_of_rows(rows, index, ""), strict=True):
        path = table.parent / plain_name(row.image)
        if not os.path.isfile(path) and len(found) == 1:
            path = table.parent / found[0]
        cause = f"could be {' or '.join(found[:3])}" if found else "was not found"
        fault = "" if os.path.isfile(path) else f"{row.file}:{row.line}: the image {row.image!r} {cause}"
        items.append(Item(row.image, path, row, fault))
    return items


def facts_of(items: Sequence[Item], names: Sequence[str], table: Path | None, hints: Hints) -> list[dict[str, str]]:
    """Each item's facts, from `table` or else from its own row. Whatever does not fit is reported."""
    if table and not names:
        raise CaptionistError("The model was trained without facts, so --facts cannot help. Train it with data.facts.")
    rows, problems = _rows_in(table, items, hints) if table else (_own_rows(items), [])
    headings = {heading(header) for own in rows.values() for row in own for header in row.cells or ()}
    given = [name for name in names if heading(name) in headings]
    facts, unused = read_facts(rows, names if table and not given else given)
    problems += unused
    for problem in problems[:MOST_LISTED]:
        say(printable(str(problem)))
    if len(problems) > MOST_LISTED:
        say(f"There are {len(problems) - MOST_LISTED:,} more such rows.")
    found = [facts.get(_key(item, table), {}) for item in items]
    for name in names:
        if lacking := sum(name not in own for own in found):
            advice = "" if name in given else " Give it in a column of --facts TABLE."
            say(printable(f"{lacking:,} of {len(items):,} images have no {name}, and are captioned without.{advice}"))
    return found


def _key(item: Item, table: Path | None) -> str:
    """What an item's facts are filed under. Two rows may name one image, and then each keeps its own."""
    return f"{item.name} (line {item.row.line})" if item.row and not table else _full_path(item.path)


def _full_path(path: Path) -> str:
    return Path(os.path.abspath(path)).as_posix()


def _own_rows(items: Sequence[Item]) -> dict[str, list[Row]]:
    return {_key(item, None): [item.row] for item in items if item.row}


def _rows_in(table: Path, items: Sequence[Item], hints: Hints) -> tuple[dict[str, list[Row]], list[Problem]]:
    index = ImageIndex(_full_path(item.path) for item in items)
    listed = read_image_table(table, index, hints)
    rows, problems = defaultdict(list), []
    for row, found in zip(listed, images_of_rows(listed, index, _full_path(table.parent)), strict=True):
        if len(found) == 1:
            rows[found[0]].append(row)
        else:
            cause = f"could be {' or '.join(found[:3])}" if found else "is not among the images"
            problems.append(Problem("unused row", row.file, row.line, f"{row.image!r} {cause}"))
    if not rows:
        example = f" ({problems[0]})" if problems else ""
        raise CaptionistError(f"No row of {table} names one of the images, such as {items[0].path.name}{example}.")
    return rows, problems
