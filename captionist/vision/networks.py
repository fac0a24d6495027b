"""Each encoder in Keras, as a chain of parts: pixels in, `(pooled, grid)` out.

Parts are converted one at a time, which takes a fraction of the memory that a whole network
does. They are also where a network is cut for fine-tuning.
"""

import inspect
import math
from collections.abc import Callable
from itertools import pairwise

from captionist.compute.framework import Tensor, import_keras_hub, keras, ops
from captionist.errors import CaptionistError
from captionist.vision import siglip
from captionist.vision.encoders import EncoderRecord, check_size
from captionist.vision.weights import loading, preprocessing, preset_name, weights_file

# A finer grid is averaged in blocks of 2×2. That costs attention little, and makes the store a quarter of the size.
MAX_GRID_SIDE = 8

Head = Callable[[Tensor], tuple[Tensor, Tensor]]


def build_parts(record: EncoderRecord) -> tuple[list[keras.Model], list[keras.Model]]:
    """The frozen parts, and the parts above them that are to be fine-tuned."""
    builders = {"siglip": _siglip, "siglip2": _siglip, "smolvlm": _smolvlm, "xception": _xception}
    build = builders.get(record.name.partition("-")[0], _keras_hub)
    size, scale, offset = preprocessing(record)
    with loading(record):
        blocks, head = build(record, size)
    if record.tuned_blocks >= len(blocks):
        raise CaptionistError(f"encoder.tuned_blocks can be at most {len(blocks) - 1} for {record.name}.")

    pixels = keras.Input((size, size, 3))
    last = keras.Input(blocks[-1].output.shape[1:])
    pooled, regions = head(last)
    parts = [
        keras.Model(pixels, blocks[0](pixels * scale + offset)),
        *blocks[1:],
        keras.Model(last, [pooled, _as_grid(regions)]),
    ]
    cut = len(blocks) - record.tuned_blocks if record.tuned_blocks else len(parts)
    return parts[:cut], parts[cut:]


def _siglip(record: EncoderRecord, size: int) -> tuple[list[keras.Model], Head]:
    weights = siglip.Checkpoint(weights_file(record, "*.safetensors"))
    return list(siglip.blocks(weights, size)), lambda tokens: siglip.head(weights, tokens)


def _smolvlm(record: EncoderRecord, size: int) -> tuple[list[keras.Model], Head]:
    weights = siglip.Checkpoint(weights_file(record, "*.safetensors"), "model.vision_model")
    return list(siglip.blocks(weights, size)), lambda tokens: siglip.connector(weights, tokens)


def _xception(record: EncoderRecord, size: int) -> tuple[list[keras.Model], Head]:
    weights = str(weights_file(record, "*.h5"))
    network = keras.applications.Xception(include_top=False, weights=weights, input_shape=(size, size, 3))
    return _residual_blocks(network), _average


def _keras_hub(record: EncoderRecord, size: int) -> tuple[list[keras.Model], Head]:
    keras_hub, preset, shape = import_keras_hub(), preset_name(record), (size, size, 3)
    loader = keras_hub.src.utils.preset_utils.get_preset_loader(preset)
    if "image_shape" in inspect.signature(loader.check_backbone_class()).parameters:
        network = keras_hub.models.Backbone.from_preset(preset, image_shape=shape)
    else:  # EfficientNet takes images of any size.
        network = keras_hub.models.Backbone.from_preset(preset)
    check_size(size, max(keras.tree.flatten(getattr(network, "patch_size", 1))))
    if isinstance(network, keras_hub.models.DINOV2Backbone):
        blocks = _chain([network.embeddings, *network.encoder.layers], shape)
        return blocks, lambda tokens: _class_token(network.layernorm(tokens))
    blocks = _residual_blocks(network)
    return blocks if network.inputs[0].shape[1] else _chain(blocks, shape), _average


def _chain(layers: list[keras.Layer], shape: tuple[int, ...]) -> list[keras.Model]:
    """Each layer as a model of its own, with fixed shapes."""
    blocks: list[keras.Model] = []
    for layer in layers:
        x = keras.Input(blocks[-1].output.shape[1:] if blocks else shape)
        blocks.append(keras.Model(x, layer(x)))
    return blocks


def _residual_blocks(network: keras.Model) -> list[keras.Model]:
    """Cut after each residual sum that no other branch passes by. A network with none stays in one piece."""
    sums = [layer.output for layer in network.layers if isinstance(layer, keras.layers.Add)]
    first, last = network.inputs[0], network.outputs[0]
    cuts = [first, *(each for each in sums[:-1] if not _reaches(last, first, avoiding=each)), last]
    return [keras.Model(start, end) for start, end in pairwise(cuts)]


def _reaches(output: Tensor, source: Tensor, avoiding: Tensor) -> bool:
    """Whether some path through the network leads from `source` to `output` without passing `avoiding`."""
    seen, waiting = {id(avoiding)}, [output]
    while waiting:
        if id(tensor := waiting.pop()) not in seen:
            seen.add(id(tensor))
            operation, node, _ = tensor._keras_history
            waiting += operation._inbound_nodes[node].input_tensors
    return id(source) in seen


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
