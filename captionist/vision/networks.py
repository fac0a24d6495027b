"""Each encoder in Keras, as a chain of parts: pixels in, `(pooled, grid)` out.

Parts are converted one at a time, which takes a fraction of the memory that a whole network
does. They are also where a network is cut for fine-tuning.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np

from captionist.core.errors import CaptionistError
from captionist.core.framework import Tensor, keras, ops
from captionist.core.quiet import quietly
from captionist.vision import siglip
from captionist.vision.encoders import EncoderRecord

MAX_GRID_SIDE = 8  # A finer grid is averaged 2×2: attention gains little, and the store is a quarter.

Head = Callable[[Tensor], tuple[Tensor, Tensor]]


def build_parts(record: EncoderRecord) -> tuple[list[keras.Model], list[keras.Model]]:
    """The frozen parts, and the parts above them that are to be fine-tuned."""
    build = {"siglip": _siglip, "xception": _xception}.get(record.name, _keras_hub)
    try:
        blocks, head = build(record)
    except Exception as error:  # The hub clients and file readers raise many unrelated types.
        raise CaptionistError(
            f"The weights of {record.name} could not be loaded from {record.weights or record.source} "
            f"({str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__}). "
            "Check the name and the network, or set encoder.weights to a local copy."
        ) from error
    if record.tuned_blocks >= len(blocks):
        raise CaptionistError(f"encoder.tuned_blocks can be at most {len(blocks) - 1} for {record.name}.")

    scale, offset = _normalisation(record)
    pixels = keras.Input((record.size, record.size, 3))
    last = keras.Input(blocks[-1].output.shape[1:])
    pooled, regions = head(last)
    parts = [
        keras.Model(pixels, blocks[0](pixels * scale + offset)),
        *blocks[1:],
        keras.Model(last, [pooled, _as_grid(regions)]),
    ]
    cut = len(blocks) - record.tuned_blocks if record.tuned_blocks else len(parts)
    return parts[:cut], parts[cut:]


def _siglip(record: EncoderRecord) -> tuple[list[keras.Model], Head]:
    from huggingface_hub import hf_hub_download

    path = record.weights or hf_hub_download(record.source, "model.safetensors", revision=siglip.REVISION)
    weights = siglip.Checkpoint(Path(path))
    return list(siglip.blocks(weights, record.size)), lambda tokens: siglip.head(weights, tokens)


def _xception(record: EncoderRecord) -> tuple[list[keras.Model], Head]:
    weights = str(record.weights or record.source)
    shape = (record.size, record.size, 3)
    network = keras.applications.Xception(include_top=False, weights=weights, input_shape=shape)
    return _residual_blocks(network), _average


def _keras_hub(record: EncoderRecord) -> tuple[list[keras.Model], Head]:
    with quietly():
        import keras_hub

    shape = (record.size, record.size, 3)
    network = keras_hub.models.Backbone.from_preset(str(record.weights or record.source), image_shape=shape)
    if isinstance(network, keras_hub.models.DINOV2Backbone):
        blocks: list[keras.Model] = []
        for layer in (network.embeddings, *network.encoder.layers):
            x = keras.Input(blocks[-1].output.shape[1:] if blocks else shape)
            blocks.append(keras.Model(x, layer(x)))
        return blocks, lambda tokens: _class_token(network.layernorm(tokens))
    return _residual_blocks(network), _average


def _residual_blocks(network: keras.Model) -> list[keras.Model]:
    """Cut after each residual sum. A network that shows none stays in one piece."""
    sums = [layer.output for layer in network.layers if isinstance(layer, keras.layers.Add)]
    cuts = [network.inputs[0], *sums[:-1], network.outputs[0]]
    return [keras.Model(start, end) for start, end in pairwise(cuts)]


def _average(regions: Tensor) -> tuple[Tensor, Tensor]:
    return ops.mean(regions, axis=tuple(range(1, len(regions.shape) - 1))), regions


def _class_token(tokens: Tensor) -> tuple[Tensor, Tensor]:
    return tokens[:, 0], tokens


def _as_grid(regions: Tensor) -> Tensor:
    """(images, side × side, width), from a feature map or from tokens that end with the patches."""
    width = regions.shape[-1]
    if len(regions.shape) == 3:
        side = math.isqrt(regions.shape[1])
        regions = ops.reshape(regions[:, -side * side :], (-1, side, side, width))
    while regions.shape[1] > MAX_GRID_SIDE:
        regions = ops.average_pool(regions, 2, 2, padding="same")
    return ops.reshape(regions, (-1, regions.shape[1] * regions.shape[2], width))


def _normalisation(record: EncoderRecord) -> tuple[np.ndarray, np.ndarray]:
    """The scale and offset that take bytes to what the network was trained on."""
    if record.mean and record.std:
        mean, std = np.array(record.mean, np.float32), np.array(record.std, np.float32)
        return 1 / (255 * std), -mean / std
    import keras_hub

    converter = keras_hub.layers.ImageConverter.from_preset(str(record.weights or record.source))
    if converter is None:
        raise CaptionistError(f"The preset {record.source} does not say how to normalise images.")
    return np.array(converter.scale or 1, np.float32), np.array(converter.offset or 0, np.float32)
