"""Decodes each image at the encoder's size."""

from captionist.cache.scratch import scratch
from captionist.compute.cluster import executor
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import read_json
from captionist.vision.encoders import find_encoder
from captionist.vision.resizing import resize_images
from captionist.vision.weights import input_size


def main(params: Params) -> None:
    size = input_size(find_encoder(params.encoder.name, params.encoder.size, weights=params.encoder.weights))
    folder = paths.dataset_folder(params.data.path)
    with scratch("pixels") as get_or_compute, executor() as workers:
        resize_images(folder, read_json(paths.IMAGES), size, paths.RESIZED, get_or_compute, workers)


if __name__ == "__main__":
    run_stage(main)
