"""Streams resized images through an encoder into a feature store."""

import hashlib
import math
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from captionist.cache.keys import cache_key
from captionist.cache.scratch import GetOrCompute
from captionist.compute.cluster import LOCAL, Executor
from captionist.compute.threads import progress, thread_map
from captionist.errors import CaptionistError
from captionist.storage.files import digest
from captionist.storage.store import Store, write_store
from captionist.vision.augmentation import augmented
from captionist.vision.conversion import converted
from captionist.vision.encoders import EncoderRecord
from captionist.vision.runtime import Encoder, Features

Encode = Callable[[np.ndarray], Features]


_loading = threading.Lock()


def extract_features(
    record: EncoderRecord, resized: Store, output: Path, get_or_compute: GetOrCompute, executor: Executor = LOCAL
) -> None:
    """The features of every image as it is."""
    names = list(resized.rows)
    _extract(record, names, lambda row: resized.read("pixels", names[row]), output, get_or_compute, executor)


def extract_views(
    record: EncoderRecord,
    resized: Store,
    images: Sequence[str],
    views: int,
    flip: bool,
    output: Path,
    get_or_compute: GetOrCompute,
    executor: Executor = LOCAL,
) -> None:
    """The features of `views` augmented views of each of `images`."""
    names = [image for image in images for _ in range(views)]

    def read(row: int) -> np.ndarray:
        return augmented(resized.read("pixels", names[row]), row % views, flip)

    if names:
        _extract(record, names, read, output, get_or_compute, executor)
    else:
        write_store(output, [], {}, np.float16, [])


def feature_key(method: str, pixels: np.ndarray) -> str:
    return digest(method, hashlib.sha256(pixels.tobytes()).hexdigest())


def _extract(
    record: EncoderRecord,
    names: list[str],
    read: Callable[[int], np.ndarray],
    output: Path,
    get_or_compute: GetOrCompute,
    executor: Executor,
) -> None:
    _loaded.cache_clear()  # The weights behind a record may have changed since it was last loaded.
    _runner.cache_clear()
    encoder, method = _loaded(record)
    ends = np.cumsum([math.prod(shape) for shape in encoder.shapes.values()])

    def extract(row: int) -> Features:
        pixels = read(row)
        data = get_or_compute(feature_key(method, pixels), lambda: executor.call(_encoded, record, method, pixels))
        arrays = np.split(np.frombuffer(data, np.float16), ends[:-1])
        return {name: array.reshape(shape) for (name, shape), array in zip(encoder.shapes.items(), arrays, strict=True)}

    results = thread_map(extract, range(len(names)), executor.threads if executor.remote else encoder.workers)
    write_store(output, names, encoder.shapes, np.float16, progress(results, "Extracting features", len(names)))


@lru_cache(1)
def _loaded(record: EncoderRecord) -> tuple[Encoder, str]:
    """The encoder, and a key for all that decides its output."""
    encoder = Encoder(converted(record))
    return encoder, cache_key(__name__, encoder.checksums)


@lru_cache(1)
def _runner(record: EncoderRecord) -> Encode:
    encoder = _loaded(record)[0]
    return keras_encoder(record, list(encoder.shapes)) if _suits_gpu(record) else encoder


def _encoded(record: EncoderRecord, method: str, pixels: np.ndarray) -> bytes:
    with _loading:
        if _loaded(record)[1] != method:
            raise CaptionistError(
                "A Dask worker has another encoder than this project. Give it the same code and packages."
            )
        encode = _runner(record)
    return b"".join(array.tobytes() for array in encode(pixels).values())


def _suits_gpu(record: EncoderRecord) -> bool:
    """Whether to extract with Keras on a GPU.

    That is done only for float32, so that a GPU never changes the precision.
    """
    if record.precision != "float32":
        return False
    from captionist.compute.framework import HAS_GPU

    return HAS_GPU


def keras_encoder(record: EncoderRecord, names: list[str]) -> Encode:
    """The encoder in Keras, on whichever device TensorFlow prefers."""
    from captionist.compute.framework import Tensor, keras, ops, tf
    from captionist.vision.networks import build_parts

    parts, _ = build_parts(record)

    @tf.function(autograph=False)
    def run(pixels: Tensor) -> Tensor:
        x = ops.cast(pixels[None], "float32")
        for part in parts:
            x = part(x)
        return [ops.cast(array[0], "float16") for array in keras.tree.flatten(x)]

    return lambda pixels: {name: array.numpy() for name, array in zip(names, run(pixels), strict=True)}
