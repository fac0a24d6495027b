"""Finds an encoder's weights, and how its images are to be prepared."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from captionist.cache.downloads import download
from captionist.cache.hub import download_model
from captionist.errors import CaptionistError, is_disk_full
from captionist.storage.files import read_json
from captionist.vision.encoders import HUB, EncoderRecord

USUAL_SIZE = 224  # For a preset that names no size.


class Preprocessing(NamedTuple):
    size: int
    scale: np.ndarray  # The network takes bytes × scale + offset.
    offset: np.ndarray


@contextmanager
def loading(record: EncoderRecord) -> Iterator[None]:
    """Turn the many unrelated errors of hub clients and file readers into one that names the fix."""
    try:
        yield
    except CaptionistError:
        raise
    except Exception as error:
        if is_disk_full(error):
            raise
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise CaptionistError(
            f"The weights of {record.name} could not be loaded from {record.weights or record.source} ({cause}). "
            "Check the network and try again. In a project, check encoder.name and encoder.size too, or set "
            "encoder.weights to a local copy."
        ) from error


def locate_weights(record: EncoderRecord) -> Path:
    """The local file or folder, downloaded if need be. One of KerasHub's own presets is left as its name."""
    if record.weights:
        return record.weights
    if record.source.startswith(HUB):
        with loading(record):
            return download_model(record.source.removeprefix(HUB), record.revision)
    return download(record.source, record.revision) if record.revision else Path(record.source)


def weights_file(record: EncoderRecord, pattern: str) -> Path:
    """The one file of an encoder that needs no other. `encoder.weights` may name it or its folder."""
    path = locate_weights(record)
    found = sorted(path.glob(pattern)) if path.is_dir() else [path]
    if len(found) != 1:
        raise CaptionistError(f"encoder.weights is {path}, which has {len(found)} {pattern} files. Name the right one.")
    return found[0]


def preset_name(record: EncoderRecord) -> str:
    """What KerasHub's `from_preset` is to be given."""
    if "://" in record.source and not (record.weights or record.source.startswith(HUB)):
        return record.source
    path = locate_weights(record)
    if path.is_file() or (path.is_dir() and not (path / "config.json").is_file()):
        raise CaptionistError(
            f"{record.name} needs a folder that holds config.json beside the weights, and {path} is not one. "
            "Set encoder.weights to such a folder."
        )
    return str(path)


def unpinned_files(record: EncoderRecord) -> list[Path]:
    """The weights, if their name alone does not fix them. KerasHub pins its own presets in each release."""
    return [locate_weights(record)] if record.weights or not record.revision else []


def input_size(record: EncoderRecord) -> int:
    return record.size or preprocessing(record).size


def preprocessing(record: EncoderRecord) -> Preprocessing:
    """What the network was trained on, from the record or else from the preset's own files."""
    if record.size and record.mean and record.std:
        return _standardised(record.size, record.mean, record.std)
    preset = preset_name(record)
    with loading(record):
        if (path := Path(preset, "preprocessor_config.json")).is_file():  # A transformers model.
            config = read_json(path)
            size = config.get("crop_size") or config.get("size") or USUAL_SIZE
            size = max(size.values()) if isinstance(size, dict) else size
            return _standardised(record.size or size, config["image_mean"], config["image_std"])
        from captionist.compute.framework import import_keras_hub

        converter = import_keras_hub().layers.ImageConverter.from_preset(preset)
    if converter is None:
        raise CaptionistError(f"The preset {record.source} does not say how to normalise images.")
    size = record.size or max(converter.image_size or [USUAL_SIZE])
    return Preprocessing(size, np.array(converter.scale or 1, np.float32), np.array(converter.offset or 0, np.float32))


def _standardised(size: int, mean: object, std: object) -> Preprocessing:
    centre, spread = np.array(mean, np.float32), np.array(std, np.float32)
    return Preprocessing(size, 1 / (255 * spread), -centre / spread)
