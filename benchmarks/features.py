"""Feature extraction from JPEGs, and the command that captions them, beside transformers and ONNX Runtime."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.measure import CAPTIONIST, Row, Setting, process, timed
from benchmarks.photos import CAMERA, WEB, enlarged
from captionist.compute.threads import thread_map
from captionist.images.loading import load_pixels
from captionist.pipeline import paths
from captionist.pipeline.params import load_params
from captionist.vision.encoders import find_encoder
from captionist.vision.runtime import Encoder
from captionist.vision.weights import locate_weights

CAPTIONED = 400


def run(setting: Setting) -> Iterator[Row]:
    encoder = Encoder(setting.project / paths.MODEL / "encoder")
    photos = enlarged(setting.images(CAPTIONED), WEB, setting.scratch / "web")
    encoder(load_pixels(photos[0], encoder.size))
    yield from (web := _features(setting, encoder, photos[:64], "500×375"))
    yield from _features(setting, encoder, enlarged(photos[:24], CAMERA, setting.scratch / "camera"), "12 megapixels")
    seconds, memory = process(*CAPTIONIST, "caption", *photos, cwd=setting.project)
    theirs = web[0].peer_seconds * len(photos) / len(photos[:64])
    yield Row(f"`captionist caption`, {len(photos)} JPEGs", seconds, "transformers' encoder alone", theirs, memory)


def _features(setting: Setting, encoder: Encoder, photos: Sequence[Path], size: str) -> list[Row]:
    found: list[dict[str, np.ndarray]] = []
    seconds = timed(
        lambda: found.extend(thread_map(lambda path: encoder(load_pixels(path, encoder.size)), photos, encoder.workers))
    )
    weights = locate_weights(find_encoder(load_params(setting.project / paths.PARAMS).encoder.name))
    peers = setting.peer("siglip.py", weights, setting.scratch / "pooled.npy", *photos)
    ours, theirs = np.array([each["pooled"] for each in found], np.float32), np.load(setting.scratch / "pooled.npy")
    cosine = ((ours * theirs).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)).mean()
    work, notes = f"Features of {len(photos)} JPEGs, {size}", "mean cosine with float32: ours {:.4f}, theirs {:.4f}"
    return [
        Row(work, seconds, f"{name}, {peer['precision']}", peer["seconds"], notes.format(cosine, peer["cosine"]))
        for name, peer in peers.items()
    ]
