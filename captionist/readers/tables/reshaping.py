"""Turns tables of other shapes into one in which each row has its images and its captions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from captionist.readers.caption_file import CaptionFile
from captionist.readers.image_names import has_image_suffix
from captionist.readers.records import Source
from captionist.readers.tables import headings
from captionist.readers.tables.headings import heading
from captionist.readers.tables.image_columns import names_files
from captionist.readers.tables.sample import Sample
from captionist.readers.tables.table import Table

JOINED = "joined images"  # The heading of the column that a join adds.
PRODUCT_KEYS = ("handle", "urlhandle", "productid", "producthandle")
_TAGGED = re.compile(r"(.+)#([A-Za-z-]{2,5})(#\d+)")


def with_a_column_for_each_language(table: Table) -> Table:
    """Ids such as `a.jpg#enc#0` and `a.jpg#zhc#0` are in two languages, between which the user must choose."""
    if len(table.header) != 2 or not table.rows or not _TAGGED.fullmatch(str(table.rows[0][1][0])):
        return table
    tagged = [(line, _TAGGED.fullmatch(str(cells[0])), cells) for line, cells in table.rows]
    tags = sorted({match[2] for _, match, _ in tagged if match})
    if len(tags) < 2 or not all(match for _, match, _ in tagged):
        return table
    rows: dict[str, tuple[int, list[Any]]] = {}
    for line, match, cells in tagged:
        assert match
        row = rows.setdefault(match[1] + match[3], (line, [match[1], *[""] * len(tags)]))[1]
        row[1 + tags.index(match[2])] = table.separator.join(map(str, cells[1:]))
    return Table(["image", *tags], list(rows.values()))


def with_products_continued(table: Table) -> tuple[Table, int | None]:
    """A shop's export describes a product once, and gives its further images in rows that repeat only its key.

    Those rows get the cells that no such row ever fills. The second result is the key's column.
    """
    key = next((column for column, name in enumerate(table.header) if heading(name) in PRODUCT_KEYS), None)
    width = len(table.header)
    if key is None or any(len(cells) > width for _, cells in table.rows):
        return table, None
    padded = [(line, cells + [""] * (width - len(cells))) for line, cells in table.rows]
    products = [list(rows) for _, rows in groupby(padded, lambda row: heading(row[1][key] or "") or row[0])]
    further = [cells for product in products for _, cells in product[1:]]
    shared = [
        column
        for column, name in enumerate(table.header)
        if not any(str(cells[column] or "").strip() for cells in further) and not re.search("image|alt", heading(name))
    ]
    for (_, first), *others in products:
        for _, cells in others:
            for column in (key, *shared):
                cells[column] = first[column]
    return replace(table, rows=padded), key


def joined(table: Table, file: CaptionFile) -> tuple[Table, str] | None:
    """A table that has only a key, with the images that another table gives for it, and a note that says which."""
    sample = Sample(table, file.name)
    columns = list(range(len(table.header)))
    if not table.headed or len(columns) < 2 or any(names_files(sample, column) for column in columns):
        return None
    if file.hints.image_column:
        columns = [column for column in columns if sample.names[column] == heading(file.hints.image_column)]
    joins = [
        (column, source, images)
        for column in columns
        for source in file.others
        for images in _images_by_key(source, sample.names[column])
        if 2 * sum(str(cell).strip() in images for cell in sample.filled(column)) > len(sample.rows)
    ]
    # Each table may have an `id` of its own, so any other key comes first.
    joins = [join for join in joins if sample.names[join[0]] != "id"] or joins
    if not joins:
        return None
    if len(keys := list(dict.fromkeys(column for column, _, _ in joins))) > 1:
        raise sample.ambiguous("image_column", keys)
    column, source, images = joins[0]
    whole = [(line, cells + [""] * (len(table.header) - len(cells))) for line, cells in table.rows]
    rows = [
        (line, [images.get(key := str(cells[column]).strip(), f"{key} (no such key)"), *cells]) for line, cells in whole
    ]
    note = f"joined with {source.name} on {table.header[column]}"
    return replace(table, header=[JOINED, *table.header], rows=rows), note


def _images_by_key(source: Source, name: str) -> Sequence[dict[str, list[str]]]:
    """The images for each value of a key. `image_id` in one table may be `id` in the other."""
    rows = [row for row in (*source.rows, *source.listed) if has_image_suffix(row.image)]
    headers = {heading(header): header for header in (rows[0].cells or () if rows else ())}
    is_key = re.search("(id|key|sku|number|no|code|accession|study|case|ref)$", name)
    header = headers.get(name) or (headers.get("id") if headings.IMAGE.fullmatch(name) else None)
    if not (is_key and header):
        return []
    images: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        images[(row.cells or {}).get(header, "")][row.image] = None
    return [{key: list(names) for key, names in images.items() if key}]
