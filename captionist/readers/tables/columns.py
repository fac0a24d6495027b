"""Works out what a table's columns mean."""

from collections import Counter
from dataclasses import dataclass

from captionist.readers.image_names import ImageIndex, has_image_suffix
from captionist.readers.records import BY_FOLDER, Hints
from captionist.readers.split_names import split_named
from captionist.readers.tables import headings
from captionist.readers.tables.caption_columns import WORDY, caption_columns
from captionist.readers.tables.headings import heading
from captionist.readers.tables.image_columns import counts_rows, image_columns
from captionist.readers.tables.sample import Sample
from captionist.readers.tables.table import Table

MOST_SPLIT_NAMES = 20  # A column with more distinct values holds something else.
TRUE, FALSE = {"true", "1", "1.0", "yes", "y", "x", "wahr"}, {"false", "0", "0.0", "no", "n", "", "none", "falsch"}


@dataclass(frozen=True)
class Columns:
    images: list[int]
    captions: list[int]
    sure: bool
    split: int | None
    flags: dict[int, str]  # True-or-false columns, one for each split.
    group: int | None
    alias: int | None
    rejections: list[int]  # True-or-false columns that mark a caption as not to be used.
    passed_over: list[int]  # Other columns of text.
    counted: bool  # Whether the images are named by numbers that may merely count the rows.


def choose_columns(table: Table, file: str, index: ImageIndex, hints: Hints) -> Columns | None:
    """The meaning of each column, or None for a table that names no images."""
    sample = Sample(table, file)
    if not (images := image_columns(sample, index, hints.image_column)):
        return None
    others = [column for column in range(len(sample.names)) if column not in images]
    split, flags = _split_columns(sample, others)
    rejections = [column for column in others if headings.FLAG.fullmatch(sample.names[column])]
    texts = [
        column
        for column in others
        if column not in (split, *flags, *rejections) and sample.names[column] not in map(heading, hints.facts)
        if sample.share(column, lambda cell: has_image_suffix(cell) or str(cell).strip().startswith("http")) < 0.5
    ]
    captions, sure = ([], True) if hints.names_only else caption_columns(sample, texts, hints.caption_column)
    counted = bool(captions) and not hints.image_column and counts_rows(sample, images[0], index)
    group = sample.named("group", hints.group) if captions and hints.group and hints.group != BY_FOLDER else None
    alias = next((column for column in others if sample.names[column] in ("imageid", "imgid", "cocoid")), None)
    passed_over = [column for column in sample.matching(texts, WORDY) if column not in captions]
    return Columns(images, captions, sure, split, flags, group, alias, rejections, passed_over, counted)


def _split_columns(sample: Sample, columns: list[int]) -> tuple[int | None, dict[int, str]]:
    """Find a column that holds the names of splits, and any true-or-false columns that are named after splits."""

    def names_splits(column: int) -> bool:
        if sample.names[column] in headings.SURELY_SPLIT:
            return True
        if len({str(row[column]) for row in sample.rows if column < len(row)}) > MOST_SPLIT_NAMES:
            return False
        cells = Counter(str(row[column] or "").strip() for _, row in sample.table.rows if column < len(row))
        del cells[""]
        titled = bool(headings.SPLIT.fullmatch(sample.names[column]))
        named = {cell: split for cell in cells if (titled or " " not in cell) and (split := split_named(cell))}
        share = sum(cells[cell] for cell in named) / max(1, cells.total())
        return share > (0 if titled else 0.5 if len(set(named.values())) > 1 else 0.9)

    flags = {
        column: split
        for column in columns
        if (split := split_named(sample.table.header[column]))
        if not sample.share(column, lambda cell: str(cell).strip().lower() not in TRUE | FALSE)
    }
    plain = [column for column in columns if not headings.CAPTION.fullmatch(sample.names[column])]
    titled_first = sorted(plain, key=lambda column: not headings.SPLIT.fullmatch(sample.names[column]))
    return next(filter(names_splits, titled_first), None), flags
