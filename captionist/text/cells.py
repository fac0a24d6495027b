"""Keeps text as text in a spreadsheet, which would otherwise run a cell such as `=1+1` as a formula."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NEGATIVE_NUMBER = re.compile(r"-[\d.,]+")


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    """The reverse of `as_text`."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
