"""TensorFlow and Keras, imported without their log noise, and their conversion to LiteRT.

Importing this module costs seconds, so only code that trains or converts does.
"""

import logging
import os
from collections.abc import Callable
from typing import Any

from captionist.compute.quiet import quietly

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
# This allocator reuses large buffers, which is quicker than asking the system for new memory at each step.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")

with quietly():
    import keras
    import tensorflow as tf
    from keras import ops
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    HAS_GPU = bool(tf.config.list_physical_devices("GPU"))

for _logger in ("tensorflow", "absl"):
    logging.getLogger(_logger).setLevel(logging.ERROR)
# Newer GPUs would otherwise round float32 products to fewer bits.
tf.config.experimental.enable_tensor_float_32_execution(False)

__all__ = ["HAS_GPU", "Tensor", "import_keras_hub", "keras", "ops", "tf", "to_litert"]

Tensor = Any


def import_keras_hub() -> Any:
    with quietly():
        import keras_hub
    return keras_hub


def to_litert(function: Callable[..., Any], inputs: list[Any], int8: bool = False) -> bytes:
    """Convert `function`, which takes and returns tensors in order, to a LiteRT file's bytes."""
    with quietly():
        traced = tf.function(function, autograph=False).get_concrete_function(*inputs)
        converter = tf.lite.TFLiteConverter.from_concrete_functions([convert_variables_to_constants_v2(traced)])
        # This is dynamic-range quantisation: weights are stored as int8, and activations are quantised row by row at
        # run time.
        if int8:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        return bytes(converter.convert())
