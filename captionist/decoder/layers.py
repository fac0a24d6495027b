"""The parts that architectures are built from."""

import numpy as np

from captionist.compute.framework import Tensor, keras, ops
from captionist.decoder.buckets import in_buckets
from captionist.decoder.flows import Flow, attend


class Dense(keras.layers.Dense):
    def call(self, inputs: Tensor) -> Tensor:
        return in_buckets(super().call, inputs)


def dense(inputs: int, outputs: int, activation: str | None = None) -> keras.layers.Dense:
    layer = Dense(outputs, activation)
    layer.build((None, inputs))
    return layer


def readout(inputs: int, outputs: int) -> keras.layers.Dense:
    """The layer below the output layer.

    Its weights start small, so that the first predictions are the words' frequencies.
    """
    layer = dense(inputs, outputs)
    layer.kernel.assign(layer.kernel * 0.1)
    return layer


def by_region(layer: keras.layers.Dense, grid: Tensor) -> Tensor:
    """Apply `layer` to (images, regions, width) as one matrix product, which is faster than one for each image."""
    return ops.reshape(layer(ops.reshape(grid, (-1, grid.shape[2]))), (-1, grid.shape[1], layer.units))


class Part(keras.layers.Layer):
    """A layer that makes its weights at once, and whose methods are called directly."""

    def __init__(self) -> None:
        super().__init__()
        self.built = True

    def read(self, weight: keras.Variable) -> Tensor:
        return ops.cast(weight.value, self.compute_dtype)


def layer_norm(width: int) -> keras.layers.LayerNormalization:
    layer = keras.layers.LayerNormalization(epsilon=1e-5)
    layer.build((None, width))
    return layer


class Standardiser(Part):
    """Gives each feature the mean zero and about the deviation one that it has on the training images."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean = self.add_weight((width,), "zeros", trainable=False)
        self.scale = self.add_weight((width,), "ones", trainable=False)

    def adapt(self, features: np.ndarray) -> None:
        features = features.reshape(-1, features.shape[-1]).astype(np.float32)
        variance = features.var(axis=0)
        self.mean.assign(features.mean(axis=0))
        self.scale.assign(1 / np.sqrt(variance + 0.1 * np.median(variance) + 0.01 * variance.mean() + 1e-12))

    def apply(self, x: Tensor) -> Tensor:
        return ops.cast((ops.cast(x, "float32") - self.mean.value) * self.scale.value, self.compute_dtype)


class LSTM(Part):
    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.project = dense(inputs, 4 * units)
        self.project.bias.assign(np.repeat([0.0, 1.0, 0.0, 0.0], units))  # The forget gate's bias starts at one.
        self.kernel = self.add_weight((units, 4 * units), "glorot_uniform")

    def blank(self, per_image: Tensor) -> list[Tensor]:
        """An empty output and cell for each image."""
        return [ops.zeros((ops.shape(per_image)[0], self.units), self.compute_dtype) for _ in range(2)]

    def apply(self, x: Tensor, flow: Flow) -> Tensor:
        return flow.recur(self.project(x), self.read(self.kernel))


class ImageAttention(Part):
    """Multi-head attention from each row to the regions of its image."""

    def __init__(self, inputs: int, regions: int, width: int, heads: int) -> None:
        super().__init__()
        self.width, self.heads = width, heads
        self.query, self.key, self.value = dense(inputs, width), dense(regions, width), dense(regions, width)

    def prepare(self, grid: Tensor) -> list[Tensor]:
        return [by_region(self.key, grid), by_region(self.value, grid)]

    def apply(self, x: Tensor, key: Tensor, value: Tensor, flow: Flow) -> tuple[Tensor, Tensor]:
        mixed, weights = attend(flow.by_image(self.query(x)), key, value, self.heads)
        return flow.by_row(mixed, self.width), flow.by_row(weights, key.shape[1])


def gelu(x: Tensor) -> Tensor:
    """GELU's sigmoid approximation, which is quicker than the exact form."""
    return ops.silu(x * 1.702) * (1 / 1.702)
