"""Parquet tables. Columns of bytes, which hold embedded images, are not read."""

from captionist.errors import CaptionistError
from captionist.readers.caption_file import CaptionFile
from captionist.readers.records import Source
from captionist.readers.tables.rows import read_table
from captionist.readers.tables.table import object_table

SUFFIXES = (".parquet",)


def read(file: CaptionFile) -> list[Source]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        plain = [column.name for column in pq.read_schema(file.path) if "binary" not in str(column.type)]
        table = object_table(enumerate(pq.read_table(file.path, columns=plain).to_pylist(), 1))
    except pa.ArrowException as error:
        raise CaptionistError(f"{file.path} cannot be read as Parquet: {error}") from error
    return read_table(table, file)
