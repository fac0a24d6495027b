"""Parquet tables, whose images may be inside them. Their bytes are left to `images.packs`."""

from captionist.errors import CaptionistError
from captionist.images.packs import names_in
from captionist.readers.caption_file import CaptionFile
from captionist.readers.formats.json_records import read_records
from captionist.readers.records import Source

SUFFIXES = (".parquet",)


def read(file: CaptionFile) -> list[Source]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(file.path) as table:
            packed = [f"{file.path.name}/{name}" for name in names_in(file.path)]
            is_packed = bool(packed) and file.name.removesuffix(file.path.name) + packed[0] in file.index.paths
            columns = [
                f"{column.name}.path" if "binary" in str(column.type) else column.name
                for column in table.schema_arrow
                if "binary" not in str(column.type) or (not is_packed and pa.types.is_struct(column.type))
            ]
            records = table.read(columns).to_pylist() if columns else [{} for _ in packed]
    except pa.ArrowException as error:
        raise CaptionistError(f"{file.path} cannot be read as Parquet: {error}") from error
    if is_packed:
        records = [{**record, "image": name} for record, name in zip(records, packed, strict=True)]
        file = file.with_images_in("image")
    return read_records(enumerate(records, 1), file, "table")
