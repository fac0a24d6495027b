"""SigLIP's image tower in Keras, block by block, loaded from Google's checkpoint or from SmolVLM's."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from safetensors import safe_open

from captionist.compute.framework import Tensor, keras, ops

PATCH, HEAD_WIDTH = 16, 64
MANY_TOKENS = 512  # From here on, the attention scores of all heads together no longer fit in a processor's cache.


class Checkpoint:
    """Makes Keras layers that start from the checkpoint's tensors, reading only those."""

    def __init__(self, path: Path, prefix: str = "vision_model") -> None:
        self._file, self._prefix = safe_open(path, "np"), prefix
        names = self._file.keys()
        self.blocks = sum(name.startswith(prefix) and name.endswith("layer_norm1.weight") for name in names)
        positions, self.width = self["embeddings.position_embedding.weight"].shape
        self.side = math.isqrt(positions)  # The patches each way that it was trained on.

    def __getitem__(self, name: str) -> np.ndarray:
        return self.tensor(f"{self._prefix}.{name}")

    def tensor(self, full_name: str) -> np.ndarray:
        return np.asarray(self._file.get_tensor(full_name), np.float32)

    def rows(self, name: str, indices: Iterable[int]) -> np.ndarray:
        """Some rows of a table that is too large to read whole."""
        table = self._file.get_slice(f"{self._prefix}.{name}")
        return np.concatenate([table[index : index + 1] for index in indices], dtype=np.float32)

    def dense(self, name: str, x: Tensor) -> Tensor:
        return linear(self[f"{name}.weight"], self[f"{name}.bias"], x)

    def norm(self, name: str, x: Tensor) -> Tensor:
        layer = keras.layers.LayerNormalization(epsilon=1e-6)
        output = layer(x)
        layer.set_weights([self[f"{name}.weight"], self[f"{name}.bias"]])
        return output

    def mlp(self, name: str, x: Tensor) -> Tensor:
        return self.dense(f"{name}.fc2", ops.gelu(self.dense(f"{name}.fc1", x), approximate=True))


def blocks(weights: Checkpoint, size: int) -> Iterator[keras.Model]:
    """The patch embedding, then each Transformer block."""
    side = size // PATCH
    pixels = keras.Input((size, size, 3))
    embed = keras.layers.Conv2D(weights.width, PATCH, strides=PATCH)
    patches = embed(pixels)
    name = "embeddings.patch_embedding"
    embed.set_weights([weights[f"{name}.weight"].transpose(2, 3, 1, 0), weights[f"{name}.bias"]])
    positions = weights["embeddings.position_embedding.weight"].reshape(1, weights.side, weights.side, weights.width)
    if side != weights.side:
        positions = ops.convert_to_numpy(ops.image.resize(positions, (side, side), "bicubic"))
    yield keras.Model(pixels, ops.reshape(patches + positions, (-1, side * side, weights.width)))

    for index in range(weights.blocks):
        yield transformer_block(weights, index, side * side)


def transformer_block(weights: Checkpoint, index: int, length: int) -> keras.Model:
    name, tokens = f"encoder.layers.{index}", keras.Input((length, weights.width))
    normed = weights.norm(f"{name}.layer_norm1", tokens)
    query, key, value = (weights.dense(f"{name}.self_attn.{part}_proj", normed) for part in "qkv")
    x = tokens + weights.dense(f"{name}.self_attn.out_proj", _attend(query, key, value))
    return keras.Model(tokens, x + weights.mlp(f"{name}.mlp", weights.norm(f"{name}.layer_norm2", x)))


def head(weights: Checkpoint, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """The pooled feature, read out by a learnt probe, and the final tokens."""
    tokens = weights.norm("post_layernorm", tokens)
    kernels = np.split(weights["head.attention.in_proj_weight"], 3)
    biases = np.split(weights["head.attention.in_proj_bias"], 3)
    query = ops.zeros_like(tokens[:, :1]) + (weights["head.probe"] @ kernels[0].T + biases[0])
    key, value = (linear(kernels[part], biases[part], tokens) for part in (1, 2))
    x = weights.dense("head.attention.out_proj", _attend(query, key, value))
    x = x + weights.mlp("head.mlp", weights.norm("head.layernorm", x))
    return x[:, 0], tokens


def connector(weights: Checkpoint, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """SmolVLM's connector: a pixel shuffle and a linear layer make a few tokens as wide as its language model's.

    Returns their mean, and the tokens.
    """
    kernel = weights.tensor("model.connector.modality_projection.proj.weight")
    side, width, factor = math.isqrt(tokens.shape[1]), weights.width, math.isqrt(kernel.shape[1] // weights.width)
    grid = ops.reshape(weights.norm("post_layernorm", tokens), (-1, side, side, width))
    if side != weights.side:  # The language model expects as many tokens as it was trained on.
        grid = ops.image.resize(grid, (weights.side, weights.side), "bilinear")
    cells = weights.side // factor
    shuffled = ops.transpose(ops.reshape(grid, (-1, factor, cells, factor * width)), (0, 2, 1, 3))
    projected = linear(kernel, np.zeros(len(kernel)), ops.reshape(shuffled, (-1, cells * cells, kernel.shape[1])))
    return ops.mean(projected, axis=1), projected


def linear(kernel: np.ndarray, bias: np.ndarray, x: Tensor) -> Tensor:
    layer = keras.layers.Dense(len(bias), kernel_initializer="zeros")
    output = layer(x)
    layer.set_weights([kernel.T, bias])
    return output


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    width = query.shape[-1]
    query, heads = query * HEAD_WIDTH**-0.5, width // HEAD_WIDTH
    if key.shape[1] >= MANY_TOKENS:
        by_head = zip(*(ops.split(x, heads, axis=-1) for x in (query, key, value)), strict=True)
        mixed = [ops.matmul(ops.softmax(ops.matmul(q, ops.transpose(k, (0, 2, 1)))), v) for q, k, v in by_head]
        return ops.concatenate(mixed, axis=-1)

    def split(x: Tensor, order: tuple[int, ...]) -> Tensor:
        return ops.transpose(ops.reshape(x, (-1, x.shape[1], heads, HEAD_WIDTH)), order)

    scores = ops.matmul(split(query, (0, 2, 1, 3)), split(key, (0, 2, 3, 1)))
    mixed = ops.matmul(ops.softmax(scores), split(value, (0, 2, 1, 3)))  # (images, heads, tokens, 64)
    return ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (-1, query.shape[1], width))
