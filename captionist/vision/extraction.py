"""Streams resized images through an encoder into a feature store."""

import hashlib
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from captionist.core.files import code_digest, digest
from captionist.core.parallel import progress, thread_map
from captionist.core.scratch import Remember
from captionist.vision import runtime
from captionist.vision.augmentation import augmented
from captionist.vision.conversion import converted
from captionist.vision.encoders import EncoderRecord
from captionist.vision.runtime import Encoder, Features
from captionist.vision.store import Store, write_store

Encode = Callable[[np.ndarray], Features]


def extract_features(record: EncoderRecord, resized: Store, output: Path, remember: Remember) -> None:
    """The features of every image as it is."""
    names = list(resized.rows)
    _extract(record, names, lambda row: resized.read("pixels", names[row]), output, remember)


def extract_views(
    record: EncoderRecord,
    resized: Store,
    images: Sequence[str],
    views: int,
    flip: bool,
    output: Path,
    remember: Remember,
) -> None:
    """The features of `views` augmented views of each of `images`."""
    names = [image for image in images for _ in range(views)]
    if not names:
        return write_store(output, [], {}, np.float16, [])
    _extract(
        record, names, lambda row: augmented(resized.read("pixels", names[row]), row % views, flip), output, remember
    )


def feature_key(encoder: Encoder) -> Callable[[np.ndarray], str]:
    method = digest(encoder.checksums, code_digest(runtime))
    return lambda pixels: digest(method, hashlib.sha256(pixels.tobytes()).hexdigest())


def _extract(
    record: EncoderRecord, names: list[str], read: Callable[[int], np.ndarray], output: Path, remember: Remember
) -> None:
    encoder = Encoder(converted(record))
    encode = keras_encoder(record, list(encoder.shapes)) if _suits_gpu(record) else encoder
    key = feature_key(encoder)
    ends = np.cumsum([math.prod(shape) for shape in encoder.shapes.values()])

    def extract(row: int) -> Features:
        pixels = read(row)
        data = remember(key(pixels), lambda: b"".join(array.tobytes() for array in encode(pixels).values()))
        arrays = np.split(np.frombuffer(data, np.float16), ends[:-1])
        return {name: array.reshape(shape) for (name, shape), array in zip(encoder.shapes.items(), arrays, strict=True)}

    rows = progress(thread_map(extract, range(len(names)), encoder.workers), "Extracting features", len(names))
    write_store(output, names, encoder.shapes, np.float16, rows)


def _suits_gpu(record: EncoderRecord) -> bool:
    """A GPU runs float32 through Keras. It never changes the precision that was asked for."""
    if record.precision != "float32":
        return False
    from captionist.core.framework import HAS_GPU

    return HAS_GPU


def keras_encoder(record: EncoderRecord, names: list[str]) -> Encode:
    """The encoder in Keras, on whichever device TensorFlow prefers."""
    from captionist.core.framework import Tensor, keras, ops, tf
    from captionist.vision.networks import build_parts

    parts, _ = build_parts(record)

    @tf.function(autograph=False)
    def run(pixels: Tensor) -> Tensor:
        x = ops.cast(pixels[None], "float32")
        for part in parts:
            x = part(x)
        return [ops.cast(array[0], "float16") for array in keras.tree.flatten(x)]

    return lambda pixels: {name: array.numpy() for name, array in zip(names, run(pixels), strict=True)}
