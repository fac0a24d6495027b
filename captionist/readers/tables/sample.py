"""A sample of a table's rows, on which guesses about its columns are tried."""

from collections.abc import Callable, Iterable
from typing import Any

import regex

from captionist.readers.records import AmbiguityError
from captionist.readers.tables.headings import heading
from captionist.readers.tables.table import Table


class Sample:
    def __init__(self, table: Table, file: str) -> None:
        self.table, self.file = table, file
        self.names = [heading(name) for name in table.header]
        self.rows = [cells for _, cells in table.rows[:: len(table.rows) // 500 + 1]]

    def share(self, column: int, test: Callable[[Any], object]) -> float:
        """The share of the column's filled cells that pass `test`."""
        cells = self.filled(column)
        return sum(bool(test(cell)) for cell in cells) / max(1, len(cells))

    def filled(self, column: int) -> list[Any]:
        cells = (row[column] for row in self.rows if column < len(row))
        return [cell for cell in cells if cell not in (None, []) and (not isinstance(cell, str) or cell.strip())]

    def matching(self, columns: Iterable[int], pattern: "regex.Pattern[str]") -> list[int]:
        return [column for column in columns if self.share(column, lambda cell: pattern.search(str(cell))) > 0.5]

    def named(self, param: str, wanted: str) -> int:
        if heading(wanted) not in self.names:
            listing = ", ".join(self.table.header)
            raise AmbiguityError(f"data.{param} is {wanted!r}, but the columns of {self.file} are: {listing}.")
        return self.names.index(heading(wanted))

    def all_named(self, param: str, wanted: str) -> list[int]:
        """The columns that a param lists, with commas between them."""
        return [self.named(param, name) for name in ([wanted] if heading(wanted) in self.names else wanted.split(","))]

    def ambiguous(self, param: str, columns: list[int]) -> AmbiguityError:
        choices = " or ".join(repr(self.table.header[column]) for column in columns)
        return AmbiguityError(
            f"{self.file} could be read in more than one way. Set data.{param} to {choices}, "
            "or to several with commas between them."
        )
