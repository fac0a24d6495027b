"""Text in a spreadsheet's cells, where `=1+1` would be run as a formula, and `#N/A` is no text at all."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NEGATIVE_NUMBER = re.compile(r"-[\d.,]+")
_ERROR = re.compile(
    r"#(N/A|NV|N/D|REF!|BEZUG!|¡?(VALUE|WERT|VALEUR|VALOR|NUM|ZAHL|DIV/0|NULL|SPILL|CALC|ERROR|FIELD|BLOCKED|BUSY|REF)!"
    r"|¿?(NAME|NOM|NOMBRE)\?|GETTING_DATA|#{3,})|Err:\d{3}",
    re.IGNORECASE,
)


def is_error(cell: str) -> bool:
    """Whether a cell is what a spreadsheet writes for a formula that failed, such as `#N/A`."""
    return len(cell) < 20 and bool(_ERROR.fullmatch(cell.strip()))


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    """The reverse of `as_text`."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
