"""Runs the encoder over augmented views of the training images, and of no others."""

from captionist.cache.scratch import scratch
from captionist.compute.cluster import executor
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import read_json
from captionist.storage.store import Store
from captionist.vision.encoders import find_encoder
from captionist.vision.extraction import extract_views


def main(params: Params) -> None:
    encoder, images = find_encoder(**dict(params.encoder)), read_json(paths.SPLITS)["train"]
    views, flip = params.augmentation.views, params.augmentation.flip
    with scratch("features") as get_or_compute, executor() as workers:
        extract_views(encoder, Store(paths.RESIZED), images, views, flip, paths.VIEWS, get_or_compute, workers)


if __name__ == "__main__":
    run_stage(main)
