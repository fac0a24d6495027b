"""A model with its optimiser: one compiled step of training, and the loss on a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from captionist.compute.framework import Tensor, keras, ops, tf
from captionist.decoder.dropout import Dropout
from captionist.decoder.output_layer import without_banned
from captionist.decoder.packing import Batch
from captionist.search.steps import Arrays
from captionist.training.optimisers import adam, muon
from captionist.training.trainable import Trainable


@dataclass(frozen=True)
class OptimiserConfig:
    weight_decay: float = 0
    encoder_rate: float = 1  # The share of the learning rate that tuned encoder blocks get.
    optimiser: str = "adamw"  # Or muon, which leaves embeddings, vectors and the encoder to AdamW.
    sampled_softmax: bool = False
    on_policy: bool = False  # Score words by the distribution that sampling draws from.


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
        roles = model.weight_roles()
        self._weights = [weight.value for weight, _ in roles]
        self._rates = [config.encoder_rate if role == "encoder" else 1.0 for _, role in roles]
        self._rules = [
            muon if config.optimiser == "muon" and weight.ndim == 2 and role == "hidden" else adam
            for weight, role in roles
        ]
        self._moments = [
            [tf.Variable(tf.zeros(weight.shape), trainable=False) for _ in range(2 if rule is adam else 1)]
            for weight, rule in zip(self._weights, self._rules, strict=True)
        ]

        flat = tf.TensorSpec([None], "int32")
        batch = _Arrays(model.input_specs(), flat, flat, tf.TensorSpec([None]))
        signature = [[batch] * self.replicas, tf.TensorSpec([]), tf.TensorSpec([2], "int32")]
        self._learn = tf.function(self._learn_on_replicas, signature, autograph=False)
        self._measure = tf.function(lambda batch: self._forward(batch, None)[1], [batch], autograph=False)

    def learn(self, batches: Sequence[Batch], rate: float, seed: int, step: int) -> np.ndarray:
        """Take the step numbered `step` on a batch for each replica. Returns what `measure` would."""
        return np.asarray(
            self._learn([*map(self._arrays, batches)], np.float32(rate), np.array([seed, step], np.int32))
        )

    def measure(self, batch: Batch) -> np.ndarray:
        """The summed cross-entropy, the number of words that were guessed right, and the number of words."""
        return np.asarray(self._measure(self._arrays(batch)))

    def get_moments(self) -> Arrays:
        return [moment.numpy() for moment in keras.tree.flatten(self._moments)]

    def set_moments(self, arrays: Arrays) -> None:
        for moment, array in zip(keras.tree.flatten(self._moments), arrays, strict=True):
            moment.assign(array)

    def _arrays(self, batch: Batch) -> _Arrays:
        return _Arrays(self.model.inputs(batch), batch.rows.positions, batch.targets, batch.weights)

    def _forward(self, batch: _Arrays, seed: Tensor | None, words: Tensor = 1.0) -> tuple[Tensor, Tensor]:
        """What to differentiate, and what `measure` returns. Without a seed, nothing is left out at random."""
        hidden = self.model.teacher_forced(batch.inputs, Dropout(seed))
        output, targets = self.model.output_layer(), batch.targets
        if seed is not None and self._config.sampled_softmax:
            output, targets = output.sampled_softmax(targets, seed)
        logits = output.logits(hidden)
        if seed is not None and self._config.on_policy:  # Validation is measured alike in every stage.
            logits = without_banned(logits, batch.positions)
        probabilities = ops.softmax(ops.stop_gradient(logits))
        chosen = tf.gather(probabilities, targets, batch_dims=1)
        right = ops.cast(chosen >= ops.max(probabilities, axis=1), "float32")
        totals = [-ops.log(chosen + 1e-30), right, ops.ones_like(right)]
        loss = output.cross_entropy_stand_in(hidden, probabilities, targets, batch.weights / words)
        return loss, ops.stack([ops.sum(total) for total in totals])

    def _learn_on_replicas(self, batches: list[_Arrays], rate: Tensor, seeds: Tensor) -> Tensor:
        words = sum(ops.cast(ops.shape(batch.targets)[0], "float32") for batch in batches)

        def gradients(batch: _Arrays, replica: Tensor) -> Tensor:
            with tf.GradientTape() as tape:
                seed = ops.stack([seeds[0] * self.replicas + replica, seeds[1] * 256])
                loss, totals = self._forward(batch, seed, words)
            found = tape.gradient(loss, self._weights, unconnected_gradients="zero")
            return [tf.convert_to_tensor(each) for each in found], totals

        arguments = self._strategy.experimental_distribute_values_from_function(
            lambda context: (batches[context.replica_id_in_sync_group], tf.constant(context.replica_id_in_sync_group))
        )
        found, totals = tf.nest.map_structure(
            lambda value: self._strategy.reduce("sum", value, axis=None), self._strategy.run(gradients, arguments)
        )
        with tf.control_dependencies(found):  # No weight changes while a gradient still reads it.
            for index, gradient in enumerate(found):
                self._update(index, gradient, rate * self._rates[index], ops.cast(seeds[1] + 1, "float32"))
        return totals

    def _update(self, index: int, gradient: Tensor, rate: Tensor, steps: Tensor) -> None:
        """One weight, in each replica's copy."""
        copies = map(self._strategy.experimental_local_results, (self._weights[index], *self._moments[index]))
        for weight, *moments in zip(*copies, strict=True):
            with tf.device(weight.device):
                if self._config.weight_decay and len(weight.shape) > 1:
                    weight.assign_sub(weight * (rate * self._config.weight_decay))
                self._rules[index](weight, moments, gradient, rate, steps)
