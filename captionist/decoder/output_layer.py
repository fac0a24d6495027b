"""The output layer, from a hidden state to a logit for each token, and its sampled softmax."""

from typing import NamedTuple

from captionist.compute.framework import Tensor, ops, tf
from captionist.decoder.buckets import LARGE_STEP, in_buckets
from captionist.search.steps import NEVER, banned

# Sampled softmax always includes this many of the commonest words. The word of rank r is included with the probability
# COMMONEST / r.
COMMONEST = 256


class OutputLayer(NamedTuple):
    """The output layer, over all tokens or over a sample of them."""

    table: Tensor
    bias: Tensor

    def logits(self, x: Tensor) -> Tensor:
        product = in_buckets(lambda rows: tf.matmul(rows, ops.cast(self.table, x.dtype), transpose_b=True), x)
        return ops.cast(tf.nn.bias_add(product, ops.cast(self.bias, x.dtype)), "float32")

    def sampled_softmax(self, targets: Tensor, seed: Tensor) -> tuple["OutputLayer", Tensor]:
        """Sampled softmax: the output layer over `targets` and a sample of other words, and each target's index in it.

        Each sampled word's logit is corrected for its probability of being drawn, so that the softmax's sum is
        right on average. The cost hardly grows with the vocabulary.
        """
        table, bias = self
        wanted = tf.math.unsorted_segment_sum(tf.ones_like(targets), targets, bias.shape[0]) > 0
        ranks = ops.cumsum(tf.ones_like(bias))  # Ids are in order of frequency.
        probabilities = ops.where(wanted, 1.0, ops.minimum(1.0, COMMONEST / ranks))
        drawn = tf.random.stateless_uniform(bias.shape, seed) < probabilities
        places, words = tf.cumsum(ops.cast(drawn, "int32"), exclusive=True), tf.where(drawn)[:, 0]
        spare = [[0, -tf.size(words) % LARGE_STEP]]  # See `decoder.buckets`.
        biases = tf.pad(tf.gather(bias - ops.log(probabilities), words), spare, constant_values=NEVER)
        return OutputLayer(tf.gather(table, tf.pad(words, spare)), biases), tf.gather(places, targets)


def without_banned(logits: Tensor, positions: Tensor) -> Tensor:
    """Rule out the tokens that are never generated at these positions."""
    return logits + tf.gather(banned(logits.shape[-1]), ops.minimum(positions, 1))
