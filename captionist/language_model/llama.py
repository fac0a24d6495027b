"""The layers of a Llama language model. The same functions are trained in Keras and converted to LiteRT."""

from collections.abc import Callable, Sequence

from captionist.compute.framework import Tensor, ops, tf
from captionist.decoder.buckets import in_buckets
from captionist.language_model.checkpoint import BlockWeights
from captionist.model.attention_layout import AttentionLayout, LanguageModelConfig

# The product of rows (rows, inputs) with a frozen weight (outputs, inputs).
Product = Callable[[Tensor, Tensor], Tensor]


def plain_product(x: Tensor, weight: Tensor) -> Tensor:
    """Only this is done in the weight's own precision. All else is float32."""
    product = in_buckets(lambda rows: tf.matmul(rows, weight, transpose_b=True), ops.cast(x, weight.dtype))
    return ops.cast(product, "float32")


def block(
    config: LanguageModelConfig,
    weights: BlockWeights,
    adapters: Sequence[Tensor],
    x: Tensor,
    layout: AttentionLayout,
    keys: Tensor,
    values: Tensor,
    product: Product = plain_product,
) -> tuple[Tensor, Tensor, Tensor]:
    """Grouped-query self-attention with rotary positions, then a gated MLP.

    Returns the new rows (rows, width), and the cached `keys` and `values` with those of the rows appended.
    """
    heads, shared_heads, size = config.heads, config.key_value_heads, config.head_width

    def linear(x: Tensor, weight: Tensor, down: Tensor, up: Tensor) -> Tensor:
        """A frozen linear layer, plus LoRA's low-rank update (Hu et al., 2021)."""
        return product(x, weight) + tf.matmul(tf.matmul(x, down, transpose_b=True), up, transpose_b=True)

    def grouped(by_head: Tensor, slots: Tensor) -> Tensor:
        return tf.gather(ops.reshape(by_head, (-1, size)), slots)

    normed = rms_norm(x, weights.attention_norm, config.epsilon)
    projected = ops.reshape(
        linear(normed, weights.query_key_value, *adapters[0:2]), (-1, heads + 2 * shared_heads, size)
    )
    query, key, value = tf.split(projected, [heads, shared_heads, shared_heads], axis=1)
    query = grouped(_rotated(query, layout) * size**-0.5, layout.query_slots)  # (groups, queries, size)
    keys = ops.concatenate([keys, grouped(_rotated(key, layout), layout.key_slots)], axis=1)  # (groups, keys, size)
    values = ops.concatenate([values, grouped(value, layout.key_slots)], axis=1)
    attended = _softmax_mean(tf.matmul(query, keys, transpose_b=True) + layout.mask, values)
    attended = ops.reshape(grouped(attended, layout.places), (-1, heads * size))
    x = x + linear(attended, weights.attention_output, *adapters[2:4])

    normed = rms_norm(x, weights.mlp_norm, config.epsilon)
    gate, up = tf.split(linear(normed, weights.gate_and_up, *adapters[4:6]), 2, axis=1)
    return x + linear(gate * ops.sigmoid(gate) * up, weights.down, *adapters[6:8]), keys, values


def rms_norm(x: Tensor, scale: Tensor, epsilon: float) -> Tensor:
    # The scale comes first. As the last factor, LiteRT's converter would fold it into the next layer's weights.
    return (x * scale) * ops.rsqrt(ops.mean(ops.square(x), axis=-1, keepdims=True) + epsilon)


def layout_specs(config: LanguageModelConfig) -> AttentionLayout:
    angles, slots = tf.TensorSpec([None, 1, config.head_width]), tf.TensorSpec([None, None], "int32")
    places = tf.TensorSpec([None, config.heads], "int32")
    return AttentionLayout(angles, angles, slots, slots, places, tf.TensorSpec([None, None, None]))


def _softmax_mean(scores: Tensor, values: Tensor) -> Tensor:
    """The mean of `values`, weighted by the softmax of `scores`.

    The weights are summed by a matrix product, which adds them in order. A masked key then changes no rounding,
    wherever it stands, so an image gets the same caption in any batch.
    """
    weights = tf.exp(scores - tf.stop_gradient(tf.reduce_max(scores, axis=-1, keepdims=True)))
    with_ones = tf.pad(values, [[0, 0], [0, 0], [0, 1]], constant_values=1)
    weighted, total = tf.split(tf.matmul(weights, with_ones), [values.shape[-1], 1], axis=-1)
    return weighted / total


def _rotated(x: Tensor, layout: AttentionLayout) -> Tensor:
    first, second = tf.split(x, 2, axis=-1)
    return x * layout.cos + ops.concatenate([second, first], axis=-1) * layout.sin
