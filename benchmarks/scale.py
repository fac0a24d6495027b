"""The pipeline at the project's size and at ten times that, and what 50 more images cost.

Images are generated, the encoder is tiny and the decoder narrow, so that what is timed is all that grows
with the data set. The captions are the project's, repeated.
"""

import csv
import shutil
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measure import CAPTIONIST, REPRO, Row, Setting, process
from benchmarks.photos import CAMERA, WEB, enlarged
from benchmarks.tiny import tiny_encoder
from captionist.cache.scratch import scratch_folder
from captionist.pipeline import paths
from captionist.pipeline.params import read_yaml
from captionist.project.settings import set_params
from captionist.storage.files import disk_size, read_json

SMALL = {"epochs": 1, "encoder.size": 32, "model.units": 32, "embeddings.size": 32, "model.members": 1}
MORE = 50


def run(setting: Setting) -> Iterator[Row]:
    captions = list(read_json(setting.project / paths.CAPTIONS).values())
    encoder = tiny_encoder(setting.scratch / "encoder")
    for times in (1, 10):
        data, project = setting.scratch / f"data{times}", setting.scratch / f"project{times}"
        _add(data, _generated(data, range(times * len(captions))), captions)
        process(*CAPTIONIST, "init", project, "--data", data, "--recipe", "default", cwd=setting.scratch)
        set_params(project, {**SMALL, "encoder.name": encoder, "data.val_share": 0.02, "data.test_share": 0.02})
        size, total = f"{times * len(captions):,} images", 0.0
        for stage in read_yaml(project / paths.PIPELINE)["stages"]:
            seconds, memory = process(*REPRO, stage, cwd=project)
            total += seconds
            yield Row(f"{size}: `dvc repro {stage}`", seconds, notes=memory)
        yield Row(f"{size}: all stages", total, notes=_disk(project))


def growth(setting: Setting) -> Iterator[Row]:
    """With the project's own encoder and cached features: up to `extract_features`, after photos were added."""
    data, project = setting.scratch / "data", setting.scratch / "project"
    captions = list(read_json(setting.project / paths.CAPTIONS).values())
    data.mkdir()
    _add(data, [Path(shutil.copy(image, data)) for image in setting.images()], captions)
    process(*CAPTIONIST, "init", project, "--data", data, "--recipe", "default", cwd=setting.scratch)
    set_params(
        project,
        {f"encoder.{key}": value for key, value in read_yaml(setting.project / paths.PARAMS)["encoder"].items()},
    )
    shutil.copytree(scratch_folder(setting.project) / "features", scratch_folder(project) / "features")
    process(*REPRO, "extract_features", cwd=project)
    for number, (name, size) in enumerate((("500×375", WEB), ("12 megapixels", CAMERA))):
        sources = _generated(setting.scratch / "new", range(number * MORE, (number + 1) * MORE))
        _add(data, enlarged(sources, size, data), captions)
        seconds, memory = process(*REPRO, "extract_features", cwd=project)
        yield Row(f"{MORE} more photos, {name}, up to the features", seconds, notes=memory)


def _generated(folder: Path, numbers: range) -> list[Path]:
    folder.mkdir(exist_ok=True)
    for number in numbers:
        Image.fromarray(np.random.default_rng(number).integers(0, 256, (8, 8, 3), np.uint8)).resize((64, 48)).save(
            folder / f"{number}.jpg"
        )
    return [folder / f"{number}.jpg" for number in numbers]


def _add(data: Path, images: Sequence[Path], captions: Sequence[Sequence[str]]) -> None:
    with (data / "captions.csv").open("a", encoding="utf-8", newline="") as file:
        rows = [(image.name, text) for image, texts in zip(images, cycle(captions)) for text in texts]
        csv.writer(file).writerows(rows if file.tell() else [("image", "caption"), *rows])


def _disk(project: Path) -> str:
    sizes = {name: disk_size(project / name) for name in ("data/derived", ".dvc/cache", ".scratch")}
    return ", ".join(f"{name} {size / 1e6:,.0f} MB" for name, size in sizes.items())
