"""The file formats that can hold captions."""

from dataclasses import replace

from captionist.readers.caption_file import CaptionFile
from captionist.readers.formats import delimited, json_file, parquet, workbook
from captionist.readers.records import Source
from captionist.readers.split_names import with_split

# Each reader is a module with `SUFFIXES` and `read(file)`, which returns the sources that it finds in a file.
READERS = [
    delimited,
    json_file,
    parquet,
    workbook,
]
READABLE = tuple(suffix for reader in READERS for suffix in reader.SUFFIXES)


def read_file(file: CaptionFile, split: str) -> list[Source]:
    """Read a file that has one of the `READABLE` suffixes. Rows that give no split of their own get `split`."""
    reader = next(reader for reader in READERS if file.name.lower().endswith(reader.SUFFIXES))
    return [
        replace(source, rows=with_split(source.rows, split), listed=with_split(source.listed, split))
        for source in reader.read(file)
    ]
