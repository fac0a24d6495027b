"""A model with its optimiser: one compiled step of training, and the loss on a batch."""

import math
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from captionist.compute.framework import Tensor, keras, ops, tf
from captionist.decoder.dropout import Dropout
from captionist.decoder.output_layer import without_banned
from captionist.decoder.packing import Batch, split
from captionist.search.steps import Arrays
from captionist.training.optimisers import OptimiserConfig, weight_groups
from captionist.training.trainable import Trainable


class _Arrays(NamedTuple):
    """A batch as the compiled functions take it."""

    inputs: Any
    positions: Tensor
    targets: Tensor
    weights: Tensor


class Trainer:
    """Make it, and the model, within the scope of the distribution strategy that it is to use."""

    def __init__(self, model: Trainable, config: OptimiserConfig) -> None:
        self.model, self._config, self._strategy = model, config, tf.distribute.get_strategy()
        self.replicas: int = self._strategy.num_replicas_in_sync
        self._groups = weight_groups(model.weight_roles(), config)

        flat = tf.TensorSpec([None], "int32")
        batch = _Arrays(model.input_specs(), flat, flat, tf.TensorSpec([None]))
        signature = [[batch] * self.replicas, tf.TensorSpec([2], "int32"), tf.TensorSpec([])]
        self._gradients = tf.function(self._gradients_on_replicas, signature, autograph=False)
        self._update = tf.function(self._update_on_replicas, autograph=False)
        self._measure = tf.function(lambda batch: self._forward(batch, None)[1], [batch], autograph=False)

    def learn(self, batches: Sequence[Batch], rate: float, seed: int, step: int) -> np.ndarray:
        """Take the step numbered `step` on a batch for each replica. Returns what `measure` would."""
        seeds, words = np.array([seed, step], np.int32), np.float32(sum(len(batch.targets) for batch in batches))
        results = (self._gradients([*map(self._arrays, parts)], seeds, words) for parts in self._in_parts(batches))
        gradients, totals = reduce(partial(tf.nest.map_structure, tf.add), results)
        for group in self._groups:
            group.optimiser.learning_rate = rate * group.rate_share
        self._update(gradients)
        return np.asarray(totals)

    def measure(self, batch: Batch) -> np.ndarray:
        """The summed cross-entropy, the number of words that were guessed right, and the number of words."""
        return np.asarray(sum(self._measure(self._arrays(part)) for (part,) in self._in_parts([batch])))

    def get_optimiser_state(self) -> Arrays:
        return [variable.numpy() for variable in self._optimiser_variables()]

    def set_optimiser_state(self, arrays: Arrays) -> None:
        for variable, array in zip(self._optimiser_variables(), arrays, strict=True):
            variable.assign(array)

    def _optimiser_variables(self) -> list[keras.Variable]:
        return [variable for group in self._groups for variable in group.optimiser.variables]

    def _in_parts(self, batches: Sequence[Batch]) -> Iterator[tuple[Batch, ...]]:
        """Cut all batches into the same number of parts, so that each part fits in memory."""
        rows, captions = max(len(batch.targets) for batch in batches), min(batch.sizes[0] for batch in batches)
        count = min(captions, math.ceil(rows / (self.model.most_rows or rows)))
        return zip(*(split(batch, count) for batch in batches), strict=True)

    def _arrays(self, batch: Batch) -> _Arrays:
        return _Arrays(self.model.inputs(batch), batch.rows.positions, batch.targets, batch.weights)

    def _forward(self, batch: _Arrays, seed: Tensor | None, words: Tensor = 1.0) -> tuple[Tensor, Tensor]:
        """The loss, and what `measure` returns. Without a seed, nothing is left out at random."""
        hidden = self.model.teacher_forced(batch.inputs, Dropout(seed))
        output, targets = self.model.output_layer(), batch.targets
        if seed is not None and self._config.sampled_softmax:
            output, targets = output.sampled_softmax(targets, seed)
        logits = output.logits(hidden)
        if seed is not None and self._config.on_policy:  # Validation is measured alike in every stage.
            logits = without_banned(logits, batch.positions)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(targets, logits)
        right = ops.cast(tf.gather(logits, targets, batch_dims=1) >= ops.max(logits, axis=1), "float32")
        totals = ops.stack([ops.sum(each) for each in (losses, right, ops.ones_like(right))])
        return ops.sum(losses * batch.weights) / words, totals

    def _gradients_on_replicas(self, batches: list[_Arrays], seeds: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """Each group's gradients, and what `measure` returns, both summed over the replicas."""

        def differentiate(batch: _Arrays, replica: Tensor) -> tuple[Tensor, Tensor]:
            with tf.GradientTape() as tape:
                seed = ops.stack([seeds[0] * self.replicas + replica, seeds[1] * 256])
                loss, totals = self._forward(batch, seed, words)
            variables = [[weight.value for weight in group.weights] for group in self._groups]
            gradients = tape.gradient(loss, variables, unconnected_gradients="zero")
            return tf.nest.map_structure(tf.convert_to_tensor, gradients), totals

        arguments = self._strategy.experimental_distribute_values_from_function(
            lambda context: (batches[context.replica_id_in_sync_group], tf.constant(context.replica_id_in_sync_group))
        )
        gradients, totals = self._strategy.run(differentiate, arguments)
        summed = partial(self._strategy.reduce, "sum", axis=None)
        return tf.nest.map_structure(summed, gradients), summed(totals)

    def _update_on_replicas(self, gradients: list[list[Tensor]]) -> None:
        def update() -> None:
            for group, own in zip(self._groups, gradients, strict=True):
                # Keras adds up what each replica gives it.
                group.optimiser.apply([gradient / self.replicas for gradient in own], group.weights)

        self._strategy.run(update)
