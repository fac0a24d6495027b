"""Works out what a table's columns mean."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import regex

from captionist.readers.image_names import ImageIndex, has_image_suffix
from captionist.readers.records import BY_FOLDER, AmbiguityError, Hints
from captionist.readers.split_names import split_named
from captionist.readers.tables import headings
from captionist.readers.tables.headings import heading
from captionist.readers.tables.table import Table
from captionist.text.tidying import UNSPACED

MOST_SPLIT_NAMES = 20  # A column with more distinct values holds something else.
TRUE, FALSE = {"true", "1", "1.0", "yes", "y", "x", "wahr"}, {"false", "0", "0.0", "no", "n", "", "none", "falsch"}
_LETTER, _NUMBER = regex.compile(r"\p{L}"), regex.compile(r"^\s*\d+\s*$")
_WORDY = regex.compile(rf"\p{{L}}\p{{M}}*[,.]? +\p{{L}}|{UNSPACED}{{2}}")


@dataclass(frozen=True)
class Columns:
    image: int
    captions: list[int]
    sure: bool
    split: int | None
    flags: dict[int, str]  # True-or-false columns, one for each split.
    group: int | None
    alias: int | None


class _Sample:
    """A sample of rows from all over a table, on which guesses about its columns are tried."""

    def __init__(self, table: Table, file: str) -> None:
        self.table, self.file = table, file
        self.names = [heading(name) for name in table.header]
        self.rows = [cells for _, cells in table.rows[:: len(table.rows) // 500 + 1]]

    def share(self, column: int, test: Callable[[Any], object]) -> float:
        """The share of the column's filled cells that pass `test`."""
        cells = [row[column] for row in self.rows if column < len(row) and row[column] not in (None, "")]
        return sum(bool(test(cell)) for cell in cells) / max(1, len(cells))

    def matching(self, columns: Iterable[int], pattern: "regex.Pattern[str]") -> list[int]:
        return [column for column in columns if self.share(column, lambda cell: pattern.search(str(cell))) > 0.5]

    def named(self, param: str, wanted: str) -> int:
        if heading(wanted) not in self.names:
            listing = ", ".join(self.table.header)
            raise AmbiguityError(f"data.{param} is {wanted!r}, but the columns of {self.file} are: {listing}.")
        return self.names.index(heading(wanted))

    def ambiguous(self, param: str, columns: list[int]) -> AmbiguityError:
        choices = " or ".join(repr(self.table.header[column]) for column in columns)
        several = ", or to several with commas between them" if param == "caption_column" else ""
        return AmbiguityError(
            f"{self.file} could be read in more than one way. Set data.{param} to {choices}{several}."
        )


def choose_columns(table: Table, file: str, index: ImageIndex, hints: Hints) -> Columns | None:
    """The meaning of each column, or None for a table that names no images."""
    sample = _Sample(table, file)
    if (image := _image_column(sample, index, hints.image_column)) is None:
        return None
    others = [column for column in range(len(sample.names)) if column != image]
    split, flags = _split_columns(sample, others)
    texts = [
        column
        for column in others
        if column != split and column not in flags and sample.names[column] not in map(heading, hints.facts)
        if sample.share(column, lambda cell: has_image_suffix(cell) or str(cell).strip().startswith("http")) < 0.5
    ]
    captions, sure = ([], True) if hints.names_only else _caption_columns(sample, texts, hints.caption_column)
    group = sample.named("group", hints.group) if captions and hints.group and hints.group != BY_FOLDER else None
    alias = next((column for column in others if sample.names[column] in ("imageid", "imgid", "cocoid")), None)
    return Columns(image, captions, sure, split, flags, group, alias)


def _image_column(sample: _Sample, index: ImageIndex, hint: str | None) -> int | None:
    def merit(column: int) -> tuple[bool, bool, bool, bool, float]:
        known, titled = sample.share(column, index.knows), bool(headings.IMAGE.fullmatch(sample.names[column]))
        apt = titled and sample.names[column] not in headings.VAGUE
        return known > 0, apt, sample.share(column, has_image_suffix) > 0.5, titled, round(known, 1)

    def images(column: int) -> list[list[str]]:
        return [index.find(str(row[column]))[0] for row in sample.rows if len(row) == len(sample.names)]

    merits = [merit(column) for column in range(len(sample.names))]
    if not merits or not any(max(merits)[:3]):
        return None
    best, *equals = (column for column, each in enumerate(merits) if each == max(merits))
    if hint and len(merits) > 1:
        return sample.named("image_column", hint)
    if sample.table.headed and (rivals := [column for column in equals if images(column) != images(best)]):
        raise sample.ambiguous("image_column", [best, *rivals])
    return best


def _split_columns(sample: _Sample, columns: list[int]) -> tuple[int | None, dict[int, str]]:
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


def _caption_columns(sample: _Sample, columns: list[int], hint: str | None) -> tuple[list[int], bool]:
    """Find the caption columns, by the user's hint, by their headings or by their text.

    The second result says whether they surely hold captions, and not labels.
    """
    if hint and columns:
        names = [hint] if heading(hint) in sample.names else hint.split(",")
        return [sample.named("caption_column", name) for name in names], True
    kinds = {column: match[1] for column in columns if (match := headings.CAPTION.fullmatch(sample.names[column]))}
    # If another column has text, a numeric column such as `comments` holds a count.
    if sample.matching(kinds, _LETTER):
        kinds = {column: kind for column, kind in kinds.items() if not sample.matching([column], _NUMBER)}
    kinds = {column: kind for column, kind in kinds.items() if kind == "caption"} or kinds
    kinds = kinds or {column: sample.names[column].rstrip("0123456789") for column in sample.matching(columns, _WORDY)}
    if len(set(kinds.values())) > 1:
        raise sample.ambiguous("caption_column", list(kinds))
    lettered = sample.matching(columns, _LETTER)
    return list(kinds) or (lettered if len(lettered) == 1 else []), bool(kinds)
