"""Excel workbooks. Each sheet is a table, and its name may be that of a split."""

from captionist.errors import CaptionistError
from captionist.readers.caption_file import CaptionFile
from captionist.readers.records import Source
from captionist.readers.tables.rows import read_table
from captionist.readers.tables.table import table_with_header

SUFFIXES = (".xlsx",)


def read(file: CaptionFile) -> list[Source]:
    import pandas as pd

    try:
        sheets = pd.read_excel(
            file.path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    except Exception as error:  # A damaged file raises errors of zipfile, XML and openpyxl alike.
        raise CaptionistError(f"{file.path} cannot be read as a workbook: {error}") from error
    sources = []
    for name, sheet in sheets.items():
        table = table_with_header(enumerate(([*map(str, row)] for row in sheet.to_numpy()), 1), file.is_image, "")
        table.name = name if len(sheets) > 1 else ""
        sources += read_table(table, file)
    return sources
