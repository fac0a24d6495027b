"""The word embedding, and the output layer with its loss."""

from typing import NamedTuple

import numpy as np

from captionist.core.framework import Tensor, ops, tf
from captionist.decoder.layers import Part

EMBEDDING_SCALE = 0.1  # Stored small, so that Adam's steps move embeddings as much as other weights.
COMMONEST = 256  # Words that every shortlist holds. The word of rank r is drawn with the chance COMMONEST / r.


class Output(NamedTuple):
    """The output layer, over all words or over a shortlist."""

    table: Tensor
    bias: Tensor

    def logits(self, x: Tensor) -> Tensor:
        product = tf.matmul(x, ops.cast(self.table, x.dtype), transpose_b=True)
        return ops.cast(tf.nn.bias_add(product, ops.cast(self.bias, x.dtype)), "float32")

    def cross_entropy_stand_in(self, x: Tensor, chances: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        """A number with the gradient of the weighted cross-entropy, where `chances` is the softmax.

        That gradient is the expected logit's minus the wanted one's. Written so, it takes two matrix products
        and no other pass over (rows, words), the largest array there is.
        """
        table, bias = self
        weighted = ops.cast(x, "float32") * weights[:, None]
        low = ops.cast(chances, x.dtype)
        by_row = tf.matmul(low, ops.cast(table, x.dtype))
        by_word = tf.matmul(low, ops.cast(ops.concatenate([weighted, weights[:, None]], 1), x.dtype), transpose_a=True)
        by_row, by_word = (ops.stop_gradient(ops.cast(each, "float32")) for each in (by_row, by_word))
        expected = ops.sum(weighted * by_row) + ops.sum(table * by_word[:, :-1]) + ops.sum(bias * by_word[:, -1])
        target = ops.sum(weighted * tf.gather(table, targets)) + ops.sum(weights * tf.gather(bias, targets))
        return expected - target


class Words(Part):
    """The embedding, and the output layer, whose bias starts at the words' frequencies.

    They share their matrix where that is wide enough, and free to learn.
    """

    def __init__(self, words: int, size: int, trainable: bool, readout: int | None) -> None:
        super().__init__()
        self.size = size
        self.table = self.add_weight((words, size), "zeros", trainable=trainable)
        self.tied = readout is None and trainable and size >= 128
        self.readout = size if self.tied else readout or 256
        self.output_table = None if self.tied else self.add_weight((words, self.readout), "glorot_uniform")
        self.bias = self.add_weight((words,), "zeros")

    def adapt(self, matrix: np.ndarray, counts: np.ndarray) -> None:
        self.table.assign(matrix * EMBEDDING_SCALE)
        self.bias.assign(np.log((counts + 0.5) / counts.sum()))

    def embed(self, tokens: Tensor) -> Tensor:
        return ops.cast(tf.gather(self.table.value, tokens), self.compute_dtype) * (1 / EMBEDDING_SCALE)

    def output(self) -> Output:
        table = self.table if self.output_table is None else self.output_table
        return Output(tf.convert_to_tensor(table.value), tf.convert_to_tensor(self.bias.value))

    def shortlist(self, targets: Tensor, seed: Tensor) -> tuple[Output, Tensor]:
        """The output layer over `targets` and a sample of the other words, and each target's place in it.

        A drawn word counts for all those that it stands for, so the softmax's sum is right on average. The cost
        hardly grows with the vocabulary.
        """
        table, bias = self.output()
        wanted = tf.math.unsorted_segment_sum(tf.ones_like(targets), targets, bias.shape[0]) > 0
        ranks = ops.cumsum(tf.ones_like(bias))  # Ids go by frequency.
        chances = ops.where(wanted, 1.0, ops.minimum(1.0, COMMONEST / ranks))
        drawn = tf.random.stateless_uniform(bias.shape, seed) < chances
        places, words = tf.cumsum(ops.cast(drawn, "int32"), exclusive=True), tf.where(drawn)[:, 0]
        return Output(tf.gather(table, words), tf.gather(bias - ops.log(chances), words)), tf.gather(places, targets)
