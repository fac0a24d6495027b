"""Runs the encoder over augmented views of the training images, and of no others."""

from captionist.core import paths
from captionist.core.cluster import executor
from captionist.core.files import read_json
from captionist.core.params import Params
from captionist.core.scratch import scratch
from captionist.core.stage import run_stage
from captionist.vision.encoders import find_encoder
from captionist.vision.extraction import extract_views
from captionist.vision.store import Store


def main(params: Params) -> None:
    encoder, images = find_encoder(**dict(params.encoder)), read_json(paths.SPLITS)["train"]
    views, flip = params.augmentation.views, params.augmentation.flip
    with scratch("features") as remember, executor() as workers:
        extract_views(encoder, Store(paths.RESIZED), images, views, flip, paths.VIEWS, remember, workers)


if __name__ == "__main__":
    run_stage(main)
