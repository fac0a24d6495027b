"""Reads and checks caption files up to COCO's size. Images are not decoded, since that is timed by the image."""

import csv
import sys
from collections.abc import Iterator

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
