"""Runs the encoder over each image, and keeps that very encoder for the model."""

import shutil

from captionist.core import paths
from captionist.core.cluster import executor
from captionist.core.files import atomic
from captionist.core.params import Params
from captionist.core.scratch import scratch
from captionist.core.stage import run_stage
from captionist.vision.conversion import converted
from captionist.vision.encoders import find_encoder
from captionist.vision.extraction import extract_features
from captionist.vision.store import Store


def main(params: Params) -> None:
    encoder = find_encoder(**dict(params.encoder))
    with scratch("features") as remember, executor() as workers:
        extract_features(encoder, Store(paths.RESIZED), paths.FEATURES, remember, workers)
    with atomic(paths.ENCODER) as partial:
        shutil.copytree(converted(encoder), partial)


if __name__ == "__main__":
    run_stage(main)
