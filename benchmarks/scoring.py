"""`captionist score` beside pycocoevalcap, each as a whole process. The peer needs Java."""

import sys
from collections.abc import Iterator
from itertools import pairwise

from benchmarks.measure import CAPTIONIST, PEERS, Row, Setting, process
from captionist.pipeline import paths
from captionist.storage.files import read_json, write_json


def run(setting: Setting) -> Iterator[Row]:
    """An image's first caption against its others; for paragraphs, its captions against the next image's."""
    captions = [texts for texts in read_json(setting.project / paths.CAPTIONS).values() if len(texts) > 1]
    joined = [" ".join(texts) for texts in captions[:2501]]
    workloads = {
        "captions": [(texts[0], texts[1:]) for texts in captions[:5000]],
        "paragraphs": [(text, [other]) for text, other in pairwise(joined)],
    }
    for name, rows in workloads.items():
        notes = [{"image_id": number, "caption": text} for number, (_, texts) in enumerate(rows) for text in texts]
        write_json(setting.scratch / "references.json", {"annotations": notes})
        write_json(
            setting.scratch / "results.json",
            [{"image_id": number, "caption": row[0]} for number, row in enumerate(rows)],
        )
        files = "results.json", "references.json"
        seconds, memory = process(*CAPTIONIST, "score", *files, cwd=setting.scratch, repeats=2)
        theirs, _ = process(sys.executable, PEERS / "coco_caption.py", *files, cwd=setting.scratch, repeats=2)
        yield Row(f"`captionist score`, {len(rows):,} {name}", seconds, "pycocoevalcap", theirs, memory)
