"""Works out what a table's columns mean."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import regex

from captionist.core.errors import CaptionistError
from captionist.core.writing import UNSPACED
from captionist.dataset import headings
from captionist.dataset.headings import heading
from captionist.dataset.names import ImageIndex, has_image_suffix
from captionist.dataset.records import Hints, split_named
from captionist.dataset.tables import Table

BY_FOLDER = "folder"  # The value of `data.group` that names no column.
TRUE, FALSE = {"true", "1", "1.0", "yes", "y", "x", "wahr"}, {"false", "0", "0.0", "no", "n", "", "none", "falsch"}
_WORDY = regex.compile(rf"\p{{L}}\p{{M}}*[,.]? +\p{{L}}|{UNSPACED}{{2}}")


class AmbiguityError(CaptionistError):
    """A file that names the images, and could be read in more than one way."""


@dataclass(frozen=True)
class Columns:
    image: int
    captions: list[int]
    sure: bool
    split: int | None
    flags: dict[int, str]  # True-or-false columns, one for each split.
    group: int | None
    alias: int | None


def choose_columns(table: Table, file: str, index: ImageIndex, hints: Hints) -> Columns | None:
    """None for a table that names no images."""
    names = [heading(name) for name in table.header]
    sample = [cells for _, cells in table.rows[:: len(table.rows) // 500 + 1]]
    listing = ", ".join(table.header)

    def share(column: int, test: Callable[[Any], object]) -> float:
        cells = [row[column] for row in sample if column < len(row) and row[column] not in (None, "")]
        return sum(bool(test(cell)) for cell in cells) / max(1, len(cells))

    def named(param: str, wanted: str) -> int:
        if heading(wanted) not in names:
            raise AmbiguityError(f"data.{param} is {wanted!r}, but the columns of {file} are: {listing}.")
        return names.index(heading(wanted))

    def ambiguous(param: str, what: str, columns: list[int]) -> AmbiguityError:
        choices = " or ".join(repr(table.header[column]) for column in columns)
        return AmbiguityError(f"{file} has more than one column that could hold {what}. Set data.{param} to {choices}.")

    def image_merit(column: int) -> tuple[bool, bool, bool, bool, float]:
        known, titled = share(column, index.knows), bool(headings.IMAGE.fullmatch(names[column]))
        apt = titled and names[column] not in headings.VAGUE
        return known > 0, apt, share(column, has_image_suffix) > 0.5, titled, round(known, 1)

    merits = {column: image_merit(column) for column in range(len(names))}
    image = max(merits, key=merits.__getitem__, default=0)
    if not merits or not any(merits[image][:3]):
        return None
    if hints.image_column and (len(names) > 1 or table.headed):
        image = named("image_column", hints.image_column)
    elif rivals := [
        column
        for column in merits
        if column != image and merits[column] == merits[image] and table.headed and merits[image][0]
        if any(
            index.find(str(row[column]))[0] != index.find(str(row[image]))[0]
            for row in sample
            if len(row) == len(names)
        )
    ]:
        raise ambiguous("image_column", "the images' names", [image, *rivals])

    def is_split(column: int) -> bool:
        said = share(column, lambda cell: " " not in str(cell).strip() and split_named(str(cell)))
        return said > 0.9 or (said > 0 and bool(headings.SPLIT.fullmatch(names[column])))

    def is_flag(column: int) -> bool:
        return share(column, lambda cell: str(cell).strip().lower() not in TRUE | FALSE) == 0

    others = [column for column in merits if column != image]
    split = next(filter(is_split, others), None)
    flags = {column: split_named(table.header[column]) for column in others if is_flag(column)}
    flags = {column: name for column, name in flags.items() if name}
    texts = [
        column
        for column in others
        if column != split and column not in flags
        if share(column, lambda cell: has_image_suffix(cell) or str(cell).strip().startswith("http")) < 0.5
    ]
    families = {column: match[1] for column in texts if (match := headings.CAPTION.fullmatch(names[column]))}
    wordy = [column for column in texts if share(column, lambda cell: _WORDY.search(str(cell))) > 0.5]
    lettered = [column for column in texts if share(column, lambda cell: regex.search(r"\p{L}", str(cell))) > 0.5]
    if any(column in lettered for column in families):  # `caption_1` may hold numbers; `comment` may be a count.
        families = {
            column: name for column, name in families.items() if column in lettered or not share(column, _is_number)
        }
    captions = [column for column, name in families.items() if name == "caption"] or list(families)
    if hints.caption_column and texts:
        whole = heading(hints.caption_column) in names
        captions = [
            named("caption_column", name)
            for name in ([hints.caption_column] if whole else hints.caption_column.split(","))
        ]
    elif len({families[column] for column in captions}) > 1:
        raise ambiguous("caption_column", "the captions", captions)
    elif not captions:
        captions = wordy or (lettered if len(lettered) == 1 else [])
        if table.headed and len({names[column].rstrip("0123456789") for column in captions}) > 1:
            raise ambiguous("caption_column", "the captions", captions)
    sure = bool(hints.caption_column or families or wordy)
    group = named("group", hints.group) if captions and hints.group and hints.group != BY_FOLDER else None
    alias = next((column for column in others if names[column] in ("imageid", "imgid", "cocoid")), None)
    return Columns(image, captions, sure, split, flags, group, alias)


def _is_number(cell: object) -> bool:
    return str(cell).strip().isdigit()
