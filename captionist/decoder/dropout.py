"""Dropout that can be repeated exactly."""

from captionist.compute.framework import Tensor, tf


class Dropout:
    """Dropout whose masks all follow from one seed. Without a seed, nothing is dropped."""

    def __init__(self, seed: Tensor | None = None) -> None:
        self._seed, self._calls = seed, 0

    def __call__(self, x: Tensor, rate: float) -> Tensor:
        if self._seed is None or not rate:
            return x
        self._calls += 1
        return tf.nn.experimental.stateless_dropout(x, rate, self._seed + tf.constant([0, self._calls]))
