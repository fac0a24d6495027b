"""SigLIP's image tower in Keras, block by block, loaded from Google's checkpoint."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors import safe_open

from captionist.compute.framework import Tensor, keras, ops

PATCH, PATCHES, WIDTH, HEADS, BLOCKS = 16, 14, 768, 12, 12


class Checkpoint:
    """Makes Keras layers that start from the checkpoint's tensors, reading only those."""

    def __init__(self, path: Path) -> None:
        self._file = safe_open(path, "np")

    def __getitem__(self, name: str) -> np.ndarray:
        return np.asarray(self._file.get_tensor(f"vision_model.{name}"), np.float32)

    def dense(self, name: str, x: Tensor) -> Tensor:
        return _dense(self[f"{name}.weight"], self[f"{name}.bias"], x)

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
    embed = keras.layers.Conv2D(WIDTH, PATCH, strides=PATCH)
    patches = embed(pixels)
    name = "embeddings.patch_embedding"
    embed.set_weights([weights[f"{name}.weight"].transpose(2, 3, 1, 0), weights[f"{name}.bias"]])
    positions = weights["embeddings.position_embedding.weight"].reshape(1, PATCHES, PATCHES, WIDTH)
    if side != PATCHES:
        positions = ops.convert_to_numpy(ops.image.resize(positions, (side, side), "bicubic"))
    yield keras.Model(pixels, ops.reshape(patches + positions, (-1, side * side, WIDTH)))

    for index in range(BLOCKS):
        name = f"encoder.layers.{index}"
        tokens = keras.Input((side * side, WIDTH))
        normed = weights.norm(f"{name}.layer_norm1", tokens)
        query, key, value = (weights.dense(f"{name}.self_attn.{part}_proj", normed) for part in "qkv")
        x = tokens + weights.dense(f"{name}.self_attn.out_proj", _attend(query, key, value))
        yield keras.Model(tokens, x + weights.mlp(f"{name}.mlp", weights.norm(f"{name}.layer_norm2", x)))


def head(weights: Checkpoint, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """The pooled feature, read out by a learnt probe, and the final tokens."""
    tokens = weights.norm("post_layernorm", tokens)
    kernels = np.split(weights["head.attention.in_proj_weight"], 3)
    biases = np.split(weights["head.attention.in_proj_bias"], 3)
    query = ops.zeros_like(tokens[:, :1]) + (weights["head.probe"] @ kernels[0].T + biases[0])
    key, value = (_dense(kernels[part], biases[part], tokens) for part in (1, 2))
    x = weights.dense("head.attention.out_proj", _attend(query, key, value))
    x = x + weights.mlp("head.mlp", weights.norm("head.layernorm", x))
    return x[:, 0], tokens


def _dense(kernel: np.ndarray, bias: np.ndarray, x: Tensor) -> Tensor:
    layer = keras.layers.Dense(len(bias), kernel_initializer="zeros")
    output = layer(x)
    layer.set_weights([kernel.T, bias])
    return output


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    def split(x: Tensor, order: tuple[int, ...]) -> Tensor:
        return ops.transpose(ops.reshape(x, (-1, x.shape[1], HEADS, WIDTH // HEADS)), order)

    scores = ops.matmul(split(query * (WIDTH // HEADS) ** -0.5, (0, 2, 1, 3)), split(key, (0, 2, 3, 1)))
    mixed = ops.matmul(ops.softmax(scores), split(value, (0, 2, 1, 3)))  # (images, heads, tokens, 64)
    return ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (-1, query.shape[1], WIDTH))
