"""Reads and checks caption files up to COCO's size. Images are not decoded, since that is timed by the image."""

import csv
import io
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from benchmarks.measure import Row, Setting, process
from captionist.pipeline import paths
from captionist.storage.files import read_json, write_json

READ = """
from pathlib import Path
from captionist.dataset.ingestion import read_dataset
from captionist.readers.records import Hints
assert read_dataset(Path("."), Hints("{file}"), limit=1).found["captions"] == {count}
"""


def run(setting: Setting) -> Iterator[Row]:
    texts = [text for texts in read_json(setting.project / paths.CAPTIONS).values() for text in texts]
    (setting.scratch / "images").mkdir()
    for count in (150_000, 600_000):
        names = [f"{number:012}.jpg" for number in range(count // 5)]
        for name in names:
            (setting.scratch / "images" / name).touch()
        notes = [
            {"image_id": number // 5, "id": number, "caption": texts[number % len(texts)]} for number in range(count)
        ]
        images = [{"id": number, "file_name": name} for number, name in enumerate(names)]
        write_json(setting.scratch / "coco.json", {"images": images, "annotations": notes}, None)
        with (setting.scratch / "table.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [("image", "caption"), *((names[n // 5], note["caption"]) for n, note in enumerate(notes))]
            )
        for name in ("coco.json", "table.csv"):
            seconds, memory = process(sys.executable, "-c", READ.format(file=name, count=count), cwd=setting.scratch)
            yield Row(f"Reading {count:,} captions, {name}", seconds, notes=memory)


PACKED = """
from pathlib import Path
from captionist.dataset.ingestion import read_dataset
from captionist.readers.records import Hints
assert read_dataset(Path("."), Hints(find_copies=False)).found["images"] == {count}
"""


def packs(setting: Setting) -> Iterator[Row]:
    """One tar, and one Parquet table of a single row group. Every image is decoded."""
    photos = [path.read_bytes() for path in setting.images(1000)]
    for count in (8_000, 80_000):
        for write in (_write_tar, _write_parquet):
            with tempfile.TemporaryDirectory(dir=setting.scratch) as folder:
                # Bytes after a JPEG's end make each file distinct.
                pack = write(Path(folder), (photos[row % len(photos)] + b"%d" % row for row in range(count)))
                seconds, memory = process(sys.executable, "-c", PACKED.format(count=count), cwd=Path(folder))
                size = pack.stat().st_size / 1e6
            yield Row(f"Reading and checking {count:,} images in {pack.name}, {size:,.0f} MB", seconds, notes=memory)


def _write_tar(folder: Path, photos: Iterable[bytes]) -> Path:
    with tarfile.open(folder / "set.tar", "w") as archive:
        for row, photo in enumerate(photos):
            for suffix, content in (("jpg", photo), ("txt", b"A photo of something.")):
                member = tarfile.TarInfo(f"{row:06}.{suffix}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return folder / "set.tar"


def _write_parquet(folder: Path, photos: Iterable[bytes]) -> Path:
    rows = [{"image": {"bytes": photo, "path": None}, "text": "A photo of something."} for photo in photos]
    pd.DataFrame(rows).to_parquet(folder / "set.parquet")
    return folder / "set.parquet"
