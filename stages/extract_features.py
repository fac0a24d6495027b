"""Runs the encoder over each image."""

from captionist.core import paths
from captionist.core.cluster import executor
from captionist.core.params import Params
from captionist.core.scratch import scratch
from captionist.core.stage import run_stage
from captionist.vision.encoders import find_encoder
from captionist.vision.extraction import extract_features
from captionist.vision.store import Store


def main(params: Params) -> None:
    with scratch("features") as remember, executor() as workers:
        extract_features(find_encoder(**dict(params.encoder)), Store(paths.RESIZED), paths.FEATURES, remember, workers)


if __name__ == "__main__":
    run_stage(main)
