"""An LSTM over packed captions (see `decoder.packing`).

Keras's own LSTM needs padding, with which a training step takes 1.3 times as long in bfloat16 and 1.5 times in float32.
"""

from captionist.compute.framework import Tensor, ops, tf
from captionist.decoder.buckets import in_buckets


def lstm_cell(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The new output and the new cell."""
    input_gate, forget_gate, candidate, output_gate = ops.split(gates, 4, axis=-1)
    cell = ops.sigmoid(forget_gate) * cell + ops.sigmoid(input_gate) * ops.tanh(candidate)
    return ops.sigmoid(output_gate) * ops.tanh(cell), cell


def packed_lstm(inputs: Tensor, kernel: Tensor, output: Tensor, cell: Tensor, sizes: Tensor) -> Tensor:
    """The outputs (rows, units), from projected `inputs` (rows, 4 × units) and each caption's first state.

    `sizes[t]` captions reach position t.
    """
    length, units = tf.size(sizes), kernel.shape[0]

    def by_position(width: int) -> Tensor:
        return tf.TensorArray(inputs.dtype, length, infer_shape=False, element_shape=[None, width])

    inputs_at = by_position(4 * units).split(inputs, tf.cast(sizes, "int64"))

    def step(position: Tensor, output: Tensor, cell: Tensor, outputs: Tensor) -> tuple[Tensor, ...]:
        size = sizes[position]
        recurrent = in_buckets(lambda rows: ops.matmul(rows, kernel), output[:size])
        output, cell = lstm_cell(inputs_at.read(position) + recurrent, cell[:size])
        return position + 1, output, cell, outputs.write(position, output)

    state = tf.TensorShape([None, units])
    shapes = (tf.TensorShape([]), state, state, tf.TensorShape(None))
    *_, outputs = tf.while_loop(
        lambda position, *_: position < length, step, (0, output, cell, by_position(units)), shapes
    )
    return outputs.concat()
