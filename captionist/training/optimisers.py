"""Updates of one weight, in place. Keras's Adam makes ten passes over a weight, and TensorFlow's fused one fewer."""

from collections.abc import Sequence

from captionist.compute.framework import Tensor, ops, tf

BETAS = (0.9, 0.98)
NEWTON_SCHULZ, ROUNDS = (3.4445, -4.775, 2.0315), 4
ADAM_SIZE = 0.2  # The usual root mean square of Adam's steps. Muon's are scaled to it, so one rate suits both.


def adam(weight: Tensor, moments: Sequence[Tensor], gradient: Tensor, rate: Tensor, steps: Tensor) -> None:
    tf.raw_ops.ResourceApplyAdam(
        var=weight.handle, m=moments[0].handle, v=moments[1].handle, grad=gradient, lr=rate, epsilon=1e-8,
        beta1=BETAS[0], beta2=BETAS[1], beta1_power=BETAS[0] ** steps, beta2_power=BETAS[1] ** steps,
    )  # fmt: skip


def muon(weight: Tensor, moments: Sequence[Tensor], gradient: Tensor, rate: Tensor, steps: Tensor) -> None:
    """Jordan et al. (2024), for matrices: Nesterov momentum, with all its directions made about equally long."""
    momentum = moments[0] * BETAS[0] + gradient
    moments[0].assign(momentum)
    weight.assign_sub(orthogonalised(gradient + BETAS[0] * momentum) * (rate * ADAM_SIZE * max(weight.shape) ** 0.5))


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near one."""
    if matrix.shape[0] > matrix.shape[1]:
        return ops.transpose(orthogonalised(ops.transpose(matrix)))
    x, (a, b, c) = matrix / (tf.norm(matrix) + 1e-7), NEWTON_SCHULZ
    for _ in range(ROUNDS):
        square = tf.matmul(x, x, transpose_b=True)
        x = (a * tf.eye(x.shape[0]) + b * square + c * square @ square) @ x
    return x
