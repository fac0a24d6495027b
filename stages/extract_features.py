"""Runs the encoder over each image, and keeps that very encoder for the model."""

import shutil

from captionist.cache.scratch import scratch
from captionist.compute.cluster import executor
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import atomic
from captionist.storage.store import Store
from captionist.vision.conversion import converted
from captionist.vision.encoders import find_encoder
from captionist.vision.extraction import extract_features


def main(params: Params) -> None:
    encoder = find_encoder(**dict(params.encoder))
    with scratch("features") as get_or_compute, executor() as workers:
        extract_features(encoder, Store(paths.RESIZED), paths.FEATURES, get_or_compute, workers)
    with atomic(paths.ENCODER) as partial:
        shutil.copytree(converted(encoder), partial)


if __name__ == "__main__":
    run_stage(main)
