"""An LSTM over packed captions, so that no padding is ever computed.

Rows are ordered by position, then by caption, longest caption first. `sizes[t]` captions reach
position t. The gradient is written out so that the recurrent kernel's part is one large matrix
product, and not one for each position.
"""

from captionist.compute.framework import Tensor, ops, tf


def lstm_cell(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
    """The new output and cell, and the activations that the gradient needs."""
    input_gate, forget_gate, candidate, output_gate = ops.split(gates, 4, axis=-1)
    input_gate, forget_gate, candidate, output_gate = (
        ops.sigmoid(input_gate),
        ops.sigmoid(forget_gate),
        ops.tanh(candidate),
        ops.sigmoid(output_gate),
    )
    next_cell = forget_gate * cell + input_gate * candidate
    cell_tanh = ops.tanh(next_cell)
    return output_gate * cell_tanh, next_cell, [input_gate, forget_gate, candidate, output_gate, cell_tanh, cell]


def packed_lstm(inputs: Tensor, kernel: Tensor, output: Tensor, cell: Tensor, sizes: Tensor) -> Tensor:
    """(rows, units) from projected `inputs` (rows, 4 × units) and each caption's first `output` and `cell`."""
    length, starts, units = tf.size(sizes), tf.cumsum(sizes, exclusive=True), kernel.shape[0]
    free = tf.TensorShape([None, units])

    def array(width: int) -> Tensor:
        return tf.TensorArray(inputs.dtype, length, infer_shape=False, element_shape=[None, width])

    def loop(body: Tensor, output: Tensor, cell: Tensor, arrays: list[Tensor]) -> Tensor:
        invariants = (tf.TensorShape([]), free, free, [tf.TensorShape(None)] * len(arrays))
        return tf.while_loop(lambda done, *_: done < length, body, (0, output, cell, arrays), invariants)

    @tf.custom_gradient
    def run(inputs: Tensor, kernel: Tensor, output: Tensor, cell: Tensor) -> Tensor:
        def forward(position: Tensor, output: Tensor, cell: Tensor, arrays: list[Tensor]) -> Tensor:
            size, start = sizes[position], starts[position]
            previous = output[:size]
            output, cell, kept = lstm_cell(inputs[start : start + size] + ops.matmul(previous, kernel), cell[:size])
            values = [output, previous, *kept]
            return position + 1, output, cell, [a.write(position, v) for a, v in zip(arrays, values, strict=True)]

        # Without `stop_gradient`, a tape would make the loop keep all its intermediates a second time.
        inputs, kernel, output, cell = map(tf.stop_gradient, (inputs, kernel, output, cell))
        outputs, previous_outputs, *activations = loop(forward, output, cell, [array(units) for _ in range(8)])[3]

        def gradient(upstream: Tensor) -> Tensor:
            upstream, transposed = tf.convert_to_tensor(upstream), ops.transpose(kernel)

            def backward(done: Tensor, d_output: Tensor, d_cell: Tensor, arrays: list[Tensor]) -> Tensor:
                position = length - 1 - done
                size, start = sizes[position], starts[position]
                input_gate, forget_gate, candidate, output_gate, cell_tanh, cell = (
                    each.read(position) for each in activations
                )
                ending = [[0, size - tf.shape(d_output)[0]], [0, 0]]  # Captions whose last word is here.
                d_output = tf.pad(d_output, ending) + upstream[start : start + size]
                d_cell = tf.pad(d_cell, ending) + tf.raw_ops.TanhGrad(y=cell_tanh, dy=d_output * output_gate)
                d_gates = ops.concatenate(
                    [
                        tf.raw_ops.SigmoidGrad(y=input_gate, dy=d_cell * candidate),
                        tf.raw_ops.SigmoidGrad(y=forget_gate, dy=d_cell * cell),
                        tf.raw_ops.TanhGrad(y=candidate, dy=d_cell * input_gate),
                        tf.raw_ops.SigmoidGrad(y=output_gate, dy=d_output * cell_tanh),
                    ],
                    axis=-1,
                )
                return (
                    done + 1,
                    ops.matmul(d_gates, transposed),
                    d_cell * forget_gate,
                    [arrays[0].write(position, d_gates)],
                )

            nothing = tf.zeros((0, units), inputs.dtype)
            _, d_output, d_cell, (d_gates,) = loop(backward, nothing, nothing, [array(4 * units)])
            d_inputs = d_gates.concat()
            return d_inputs, tf.matmul(previous_outputs.concat(), d_inputs, transpose_a=True), d_output, d_cell

        return outputs.concat(), gradient

    return run(inputs, kernel, output, cell)
