"""Keeps the shapes of bfloat16 matrix products few.

On a processor, TensorFlow compiles a bfloat16 product anew for each shape, and keeps thousands of them. Compiling takes
longer than multiplying, and they fill gigabytes. So the number of rows is rounded up.
"""

from collections.abc import Callable

from captionist.compute.framework import Tensor, tf

SMALL_STEP, LARGE_STEP, MANY_ROWS = 16, 128, 512


def in_buckets(product: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """Apply `product`, which treats each row of `x` on its own."""
    if x.dtype != tf.bfloat16 or x.shape[0] is not None or x.shape.rank != 2:
        return product(x)
    rows = tf.shape(x)[0]
    padded = tf.pad(x, [[0, -rows % tf.where(rows > MANY_ROWS, LARGE_STEP, SMALL_STEP)], [0, 0]])
    return product(tf.ensure_shape(padded, x.shape))[:rows]
