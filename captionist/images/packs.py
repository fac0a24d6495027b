"""Reads files that are packed in a tar archive or a Parquet table, without unpacking anything.

A pack is treated as a folder, so `shard.tar/a.jpg` is a path that `read_bytes` can read. An image in a Parquet table is
`table.parquet/ROW/NAME`. Such a path is only ever read from.
"""

import errno
import tarfile
import threading
from collections import OrderedDict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from captionist.errors import CaptionistError

PACKS = (".tar", ".parquet")
MAX_MEMBER = 2**30  # Bytes.
BATCH, KEPT_BATCHES = 16, 8  # The rows of a Parquet table that are read at once, and are kept for other threads.

_BYTES = ("BYTE_ARRAY", "NONE")  # The types of a Parquet column that holds bytes, and not text.
_opening = threading.Lock()


def pack_of(path: Path) -> Path | None:
    """The pack that `path` leads into, if there is one."""
    if not any(suffix in str(path).lower() for suffix in PACKS):
        return None
    return next((each for each in path.parents if each.suffix.lower() in PACKS and each.is_file()), None)


def read_bytes(path: Path) -> bytes:
    if not (pack := pack_of(path)):
        return path.read_bytes()
    try:
        return _open(pack).read(path.relative_to(pack).as_posix())
    except (LookupError, ValueError):
        raise FileNotFoundError(errno.ENOENT, f"It is not in {pack.name}", str(path)) from None


def names_in(pack: Path) -> list[str]:
    return _open(pack).names()


def _open(pack: Path) -> "_Tar | _Parquet":
    status = pack.stat()
    with _opening:
        return _opened(pack.absolute(), status.st_size, status.st_mtime_ns)


@lru_cache(4)
def _opened(pack: Path, *version: int) -> "_Tar | _Parquet":
    try:
        return _Tar(pack) if pack.suffix.lower() == ".tar" else _Parquet(pack)
    except (tarfile.TarError, ValueError) as error:  # Arrow's errors are of the second kind.
        raise CaptionistError(f"{pack} cannot be read ({error}). Is the download whole?") from error


class _Tar:
    def __init__(self, path: Path) -> None:
        self._path, self._places = path, dict[str, tuple[int, int]]()
        with tarfile.open(path, "r:") as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # It would keep every header.
                if not member.isfile():
                    continue
                name = "/".join(part for part in member.name.replace("\\", "/").split("/") if part.strip("."))
                if member.size > MAX_MEMBER or name in self._places:
                    fault = "is there twice" if name in self._places else "is over the limit of 1 GB"
                    raise CaptionistError(f"In {path}, the file {name} {fault}.")
                self._places[name] = member.offset_data, member.size

    def names(self) -> list[str]:
        return list(self._places)

    def read(self, name: str) -> bytes:
        offset, size = self._places[name]
        with self._path.open("rb") as file:
            file.seek(offset)
            return file.read(size)


class _Parquet:
    """Names sort in the order of the rows, so reading them in order passes through the file once."""

    def __init__(self, path: Path) -> None:
        import pyarrow.parquet as pq

        self._file = pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
        leaves = [leaf.path for leaf in self._file.schema if (leaf.physical_type, leaf.logical_type.type) == _BYTES]
        self._column = min(leaves, key=lambda leaf: not leaf.lower().startswith(("im", "jp", "png")), default=None)
        self._batches: Iterator[Any] = iter(())
        self._next_row, self._group_end = 0, 0
        self._kept: OrderedDict[int, Any] = OrderedDict()
        self._reading = threading.Lock()

    def names(self) -> list[str]:
        if not self._column:
            return []
        column = self._column.removesuffix("bytes") + "path"
        has_paths = any(leaf.path == column for leaf in self._file.schema)
        cells = self._file.read([column]).column(0).to_pylist() if has_paths else [None] * self._file.metadata.num_rows
        names = (PurePosixPath(str(_innermost(cell) or "").replace("\\", "/")) for cell in cells)
        return [f"{row:07}/{name.name if name.suffix else 'image.jpg'}" for row, name in enumerate(names)]

    def read(self, name: str) -> bytes:
        row = int(name.partition("/")[0])
        with self._reading:
            if row not in self._kept and not self._next_row <= row < self._group_end:
                self._start_group_of(row)
            while row not in self._kept:
                for cell in next(self._batches).column(0):
                    self._kept[self._next_row] = cell
                    self._kept.move_to_end(self._next_row)
                    self._next_row += 1
                while len(self._kept) > BATCH * KEPT_BATCHES:
                    self._kept.popitem(last=False)
            return bytes(_innermost(self._kept[row].as_py()) or b"")

    def _start_group_of(self, row: int) -> None:
        self._group_end = 0
        for group in range(self._file.num_row_groups):
            self._next_row = self._group_end
            self._group_end += self._file.metadata.row_group(group).num_rows
            if row < self._group_end:
                self._batches = self._file.iter_batches(BATCH, [group], [self._column], use_threads=False)
                return
        raise IndexError(row)


def _innermost(cell: Any) -> Any:
    """The value within a cell that has only one field. Of a list, it is the first item."""
    while isinstance(cell, dict | list):
        cell = next(iter(cell.values() if isinstance(cell, dict) else cell), None)
    return cell
