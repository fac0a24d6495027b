"""Reads a table's rows as captions, mending what can be mended without doubt."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from captionist.readers.caption_file import CaptionFile
from captionist.readers.image_names import names_in_cell
from captionist.readers.records import Problem, Row, Source
from captionist.readers.split_names import BLANK, split_in_cell, split_named
from captionist.readers.tables.columns import TRUE, Columns, choose_columns
from captionist.readers.tables.reshaping import JOINED, joined, with_a_column_for_each_language, with_products_continued
from captionist.readers.tables.table import IsImage, Table

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_LIST = re.compile(rf"\[\s*(?:(?:{_STRING.pattern})[\s,]*)*\]")


def read_table(table: Table, file: CaptionFile, layout: str = "table") -> list[Source]:
    """The table's captions and splits as one source, or no source if it names no images."""
    table, product = with_products_continued(with_a_column_for_each_language(table))
    if file.others and (join := joined(table, file)):
        table, layout, file, product = join[0], f"{layout} {join[1]}", file.with_images_in(JOINED), None
    columns = choose_columns(table, file.name, file.index, file.hints)
    if columns is None:
        return []
    used = ", ".join(table.header[column] for column in (*columns.images, *columns.captions))
    source = Source(file.name, f"{layout}, columns {used}", sure=columns.sure)
    source.passed_over = [table.header[column] for column in columns.passed_over]
    if columns.counted:
        detail = f"the column {table.header[columns.images[0]]!r} counts the rows, and is taken for the images' names"
        source.problems.append(Problem("join by number", file.name, None, f"{detail}. Check the examples"))
    others, of_sheet = _other_columns(table.header, {*columns.images, *columns.captions}), split_named(table.name)
    for line, cells in _whole_rows(table, columns, file.is_image, source):
        rest = {header: _text(cells, column) for header, column in others.items()} if others else None
        if len(cells) > len(table.header) and table.headed and table.separator:
            detail = f"{len(cells)} cells for {len(table.header)} columns. Put quotes around a cell that has a"
            source.problems.append(Problem("unreadable row", file.name, line, f"{detail} {table.separator!r}"))
            rest = None
        images = [name for column in columns.images for name in names_in_cell(cells[column])]
        if not images and product is not None:  # The row is of a variant, such as another size.
            continue
        # The images of one row or one product show the same thing, so they share a split.
        group = _text(cells, product if columns.group is None else columns.group) or (images[1:] and images[0]) or ""
        alias, splits = _text(cells, columns.alias), _splits_of_row(cells, columns, of_sheet)
        captions = [text for column in columns.captions for text in captions_in(cells[column]) if text.strip()]
        flags = [table.header[each] for each in columns.rejections if _text(cells, each).lower() in TRUE]
        if flags and captions:
            source.problems.append(Problem("flagged caption", file.name, line, f"left out, since {flags[0]} is true"))
        is_read = columns.captions and not flags
        for image in images or [""]:
            for split in splits[1 if is_read else 0 :]:
                source.listed.append(Row(image, "", file.name, line, split, cells=rest))
            for text in (captions or [""]) if is_read else ():
                source.rows.append(Row(image, text, file.name, line, splits[0], group, alias, rest))
    return [source]


def _other_columns(header: list[str], used: set[int]) -> dict[str, int]:
    """Each unused column by its heading. One whose heading is empty or taken gets its number too."""
    others: dict[str, int] = {}
    for column, name in enumerate(header):
        if column not in used:
            others[name if name and name not in others else f"{name or 'column'} {column + 1}"] = column
    return others


def _splits_of_row(cells: list[Any], columns: Columns, of_sheet: str) -> list[str]:
    if columns.split is not None:
        split = split_in_cell(_text(cells, columns.split))
        return [of_sheet or BLANK if split == BLANK else split]
    if not columns.flags:
        return [of_sheet]
    flags = [(split, _text(cells, column).lower()) for column, split in columns.flags.items()]
    barred = any(split == "train" and flag for split, flag in flags)
    return [split for split, flag in flags if flag in TRUE] or [of_sheet or ("not for training" if barred else BLANK)]


def captions_in(cell: Any) -> list[str]:
    """The captions in a cell: one, or a list, which may be written out as JSON or Python prints it."""
    if isinstance(cell, str):
        text = cell.strip()
        if text[:1] == "[" and _LIST.fullmatch(text):
            with suppress(ValueError):
                return list(json.loads(text))
            with suppress(ValueError, SyntaxError):
                return [ast.literal_eval(string.replace("\n", " ")) for string in _STRING.findall(text)]
        if text.startswith(('{"text":', '[{"text":')):  # Label Studio writes several captions like this.
            with suppress(ValueError, RecursionError):
                return captions_in(json.loads(text))
        return [cell]
    if isinstance(cell, list):
        return [text for item in cell for text in captions_in(item)]
    if isinstance(cell, dict):
        return captions_in(next((cell[key] for key in ("raw", "caption", "text") if key in cell), None))
    return [] if cell is None or cell != cell else [str(cell)]  # Only NaN differs from itself.


def _text(cells: list[Any], column: int | None) -> str:
    return "" if column is None or cells[column] is None else str(cells[column]).strip()


def _whole_rows(table: Table, columns: Columns, is_image: IsImage, source: Source) -> Iterator[tuple[int, list[Any]]]:
    """Rows with as many cells as the header."""
    width, last = len(table.header), len(table.header) - 1
    only = columns.captions[0] if len(columns.captions) == 1 else None

    def report(kind: str, line: int, detail: str) -> None:
        source.problems.append(Problem(kind, source.name, line, detail))

    rows: list[tuple[int, list[Any]]] = []
    for line, cells in table.rows:
        if len(cells) != width and table.separator and columns.captions:
            extra = len(cells) - width
            # The caption holds separators, and has no quotes around it.
            if extra > 0 and only is not None and (only == last or width == 2):
                cells[only : only + extra + 1] = [table.separator.join(cells[only : only + extra + 1])]
            elif extra > 0:
                report("unreadable row", line, f"{len(cells)} cells for {width} columns. Put quotes around the caption")
                continue
            elif len(cells) == 1 and not is_image(cells[0]):
                inside = rows and rows[-1][0] == line - 1 and line != table.rows[-1][0] and cells[0][0] != "#"
                if inside and only == last and not is_image(cells[0].split()[0]):
                    rows[-1][1][last] += f" {cells[0]}"
                    report("repaired row", line, "read as the rest of the caption above")
                else:
                    report("unreadable row", line, f"{cells[0][:80]!r} is not an image and a caption")
                continue
            elif extra == -1 and only == last > 1 and (parts := re.fullmatch(r"\s*(\d+)\s+(\S.*)", cells[-1])):
                cells[-1:] = parts.groups()
                report("repaired row", line, f"a {table.separator!r} was missing before the caption")
        rows.append((line, cells + [""] * (width - len(cells))))
    return iter(rows)
