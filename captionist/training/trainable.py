"""What the training loop needs of a model."""

from typing import Any, Protocol

import numpy as np

from captionist.compute.framework import Tensor, keras
from captionist.decoder.dropout import Dropout
from captionist.decoder.output_layer import OutputLayer
from captionist.decoder.packing import Batch
from captionist.search.steps import Steppable


class Trainable(Steppable, Protocol):
    """A model that can be teacher-forced. It is also stepped, for validation and for self-critical training."""

    feature_names: tuple[str, ...]  # The arrays of the feature store that it reads.
    validation_batch_size: int
    most_rows: int | None  # A batch with more rows than this is run in parts, to save memory.

    def inputs(self, batch: Batch) -> Any:
        """The arrays that `teacher_forced` takes for this batch, in any nesting."""

    def input_specs(self) -> Any:
        """A `tf.TensorSpec` for each array of `inputs`, nested alike."""

    def teacher_forced(self, inputs: Any, drop: Dropout) -> Tensor:
        """The hidden state of each of the batch's rows, from which the output layer predicts the next token."""

    def output_layer(self) -> OutputLayer: ...

    def weight_roles(self) -> list[tuple[keras.Variable, str]]:
        """Each weight to train, with its role: `hidden`, `embedding` or `encoder`. That decides how it is updated."""

    def get_weights(self) -> list[np.ndarray]:
        """The arrays that a checkpoint holds."""

    def set_weights(self, weights: list[np.ndarray]) -> None: ...
