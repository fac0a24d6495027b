"""Feature extraction, from image files, beside transformers' SigLIP."""

import json
import subprocess
from collections.abc import Iterator

import numpy as np

from benchmarks.measure import CAPTIONIST, PEERS, Row, Setting, process, timed
from captionist.core import paths
from captionist.core.images import load_pixels
from captionist.core.parallel import thread_map
from captionist.vision.runtime import Encoder

IMAGES = 64


def run(setting: Setting) -> Iterator[Row]:
    images, encoder = setting.images(IMAGES), Encoder(setting.project / paths.MODEL / "encoder")
    encoder(load_pixels(images[0], encoder.size))
    found: list[dict[str, np.ndarray]] = []
    seconds = timed(
        lambda: found.extend(thread_map(lambda path: encoder(load_pixels(path, encoder.size)), images, encoder.workers))
    )

    command = [setting.peer_python(), PEERS / "siglip.py", setting.scratch / "pooled.npy", *images]
    peer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    ours, theirs = np.array([each["pooled"] for each in found], np.float32), np.load(setting.scratch / "pooled.npy")
    cosine = ((ours * theirs).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)).mean()
    name = f"transformers, {peer['precision']}"
    yield Row(f"Features of {len(images)} images", seconds, name, peer["seconds"], f"mean cosine {cosine:.4f}")
    seconds, memory = process(*CAPTIONIST, "caption", *images, cwd=setting.project)
    yield Row("`captionist caption` on them, whole process", seconds, f"{name}, encoder alone", peer["seconds"], memory)
