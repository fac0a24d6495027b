"""Excel workbooks. Each sheet is a table, and its name may be that of a split."""

import warnings
from contextlib import closing
from typing import Any

from captionist.errors import CaptionistError
from captionist.readers.caption_file import CaptionFile
from captionist.readers.records import Source
from captionist.readers.tables.rows import read_table
from captionist.readers.tables.table import table_with_header

SUFFIXES = (".xlsx",)


def read(file: CaptionFile) -> list[Source]:
    from openpyxl import load_workbook

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(file.path, read_only=True, data_only=True)) as workbook,
        ):
            sheets = {sheet.title: _cells(sheet) for sheet in workbook.worksheets}
    except Exception as error:  # A damaged file raises errors of zipfile, XML and openpyxl alike.
        raise CaptionistError(f"{file.path} cannot be read as a workbook: {error}") from error
    sources = []
    for name, rows in sheets.items():
        table = table_with_header(enumerate(rows, 1), file.is_image, "")
        table.name = name if len(sheets) > 1 else ""
        sources += read_table(table, file)
    return sources


def _cells(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # Some tools record a wrong size, which would cut the sheet short.
    return [["" if cell is None else str(cell) for cell in row] for row in sheet.iter_rows(values_only=True)]
