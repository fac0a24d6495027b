"""The token embedding, which also holds the output layer's weights."""

import numpy as np

from captionist.compute.framework import Tensor, ops, tf
from captionist.decoder.layers import Part
from captionist.decoder.output_layer import OutputLayer

# Embeddings are stored scaled down, so that Adam's steps change them as much, in proportion, as other weights.
EMBEDDING_SCALE = 0.1


class TokenEmbedding(Part):
    """The token embedding and the output layer, whose bias starts at the words' frequencies.

    Their weights are tied if the embedding is trainable and wide enough.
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

    def output(self) -> OutputLayer:
        table = self.table if self.output_table is None else self.output_table
        return OutputLayer(tf.convert_to_tensor(table.value), tf.convert_to_tensor(self.bias.value))
