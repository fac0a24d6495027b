"""Decodes each image at the encoder's size."""

from captionist.core import paths
from captionist.core.cluster import executor
from captionist.core.files import read_json
from captionist.core.params import Params
from captionist.core.scratch import scratch
from captionist.core.stage import run_stage
from captionist.vision.encoders import find_encoder
from captionist.vision.resizing import resize_images
from captionist.vision.weights import input_size


def main(params: Params) -> None:
    size = input_size(find_encoder(params.encoder.name, params.encoder.size, weights=params.encoder.weights))
    folder = paths.dataset_folder(params.data.path)
    with scratch("pixels") as remember, executor() as workers:
        resize_images(folder, read_json(paths.IMAGES), size, paths.RESIZED, remember, workers)


if __name__ == "__main__":
    run_stage(main)
