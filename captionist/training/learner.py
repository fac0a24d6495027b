"""A decoder with its optimiser, as compiled functions: learn from a batch, measure one, and decode."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from captionist.core.framework import Tensor, keras, ops, tf
from captionist.decoder.base import Decoder
from captionist.decoder.flows import Noise, Rows
from captionist.search.steps import Arrays, Begin, stepper
from captionist.training.batches import Batch
from captionist.training.optimisers import adam, muon


@dataclass(frozen=True)
class Tuning:
    weight_decay: float = 0
    encoder_rate: float = 1  # The share of the learning rate that tuned encoder blocks get.
    optimiser: str = "adamw"  # Or muon, which leaves embeddings, vectors and the encoder to AdamW.
    shortlist: bool = False  # See `Words.shortlist`.
    on_policy: bool = False  # Score words by the distribution that sampling draws from.


class Learner:
    """Make it, and the decoder, within the scope of the strategy that it is to use."""

    def __init__(self, decoder: Decoder, tuning: Tuning) -> None:
        self.decoder, self._strategy = decoder, tf.distribute.get_strategy()
        self.replicas: int = self._strategy.num_replicas_in_sync
        self._tuning = tuning
        self._weights = [weight.value for weight in decoder.trainable_weights]
        tuned = {id(weight) for part in decoder.top for weight in part.weights}
        by_adam = tuned | {id(weight) for weight in decoder.words.weights}
        self._rates = [tuning.encoder_rate if id(weight) in tuned else 1.0 for weight in decoder.trainable_weights]
        self._rules = [
            muon if tuning.optimiser == "muon" and weight.ndim == 2 and id(weight) not in by_adam else adam
            for weight in decoder.trainable_weights
        ]
        self._moments = [
            [tf.Variable(tf.zeros(weight.shape), trainable=False) for _ in range(2 if rule is adam else 1)]
            for weight, rule in zip(self._weights, self._rules, strict=True)
        ]

        flat = tf.TensorSpec([None], "int32")
        rows = Rows(flat, flat, flat, tf.TensorSpec([None, None], "int32"), flat)
        batch = Batch(decoder.feature_specs("float16"), rows, flat, flat, tf.TensorSpec([None]))
        signature = [[batch] * self.replicas, tf.TensorSpec([]), tf.TensorSpec([2], "int32")]
        self._learn = tf.function(self._learn_on_replicas, signature, autograph=False)
        self._measure = tf.function(lambda batch: self._forward(batch, None)[1], [batch], autograph=False)
        self._interface = interface = decoder.step_interface()
        self._start = tf.function(interface.start, interface.start_specs, autograph=False)
        self._step = tf.function(interface.step, interface.step_specs, autograph=False)

    def learn(self, batches: Sequence[Batch], rate: float, seed: int, step: int) -> np.ndarray:
        """Take the step numbered `step` on a batch for each replica. Returns what `measure` would."""
        return np.asarray(self._learn(list(batches), np.float32(rate), np.array([seed, step], np.int32)))

    def measure(self, batch: Batch) -> np.ndarray:
        """The summed cross-entropy, the number of words that were guessed right, and the number of words."""
        return np.asarray(self._measure(batch))

    def begin(self, features: Arrays) -> Begin:
        def start(*arrays: np.ndarray) -> Arrays:
            return [np.asarray(array) for array in self._start(*(array.astype(np.float32) for array in arrays))]

        def step(*arrays: np.ndarray) -> Arrays:
            return [np.asarray(array) for array in self._step(*arrays)]

        return stepper(start, step, self._interface.contexts, features)

    def get_moments(self) -> Arrays:
        return [moment.numpy() for moment in keras.tree.flatten(self._moments)]

    def set_moments(self, arrays: Arrays) -> None:
        for moment, array in zip(keras.tree.flatten(self._moments), arrays, strict=True):
            moment.assign(array)

    def _forward(self, batch: Batch, seed: Tensor | None, words: Tensor = 1.0) -> tuple[Tensor, Tensor]:
        """What to differentiate, and what `measure` returns. Without a seed, nothing is left out at random."""
        readout = self.decoder.teacher_forced(batch.features, batch.rows, batch.sizes, Noise(seed))
        output, targets = self.decoder.words.output(), batch.targets
        if seed is not None and self._tuning.shortlist:
            output, targets = self.decoder.words.shortlist(targets, seed)
        logits = output.logits(readout)
        if seed is not None and self._tuning.on_policy:  # Validation is measured alike in every stage.
            logits = self.decoder.allowed(logits, batch.rows.positions)
        chances = ops.softmax(ops.stop_gradient(logits))
        chosen = tf.gather(chances, targets, batch_dims=1)
        right = ops.cast(chosen >= ops.max(chances, axis=1), "float32")
        totals = [-ops.log(chosen + 1e-30), right, ops.ones_like(right)]
        loss = output.cross_entropy_stand_in(readout, chances, targets, batch.weights / words)
        return loss, ops.stack([ops.sum(total) for total in totals])

    def _learn_on_replicas(self, batches: list[Batch], rate: Tensor, seeds: Tensor) -> Tensor:
        words = sum(ops.cast(ops.shape(batch.targets)[0], "float32") for batch in batches)

        def gradients(batch: Batch, replica: Tensor) -> Tensor:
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
                if self._tuning.weight_decay and len(weight.shape) > 1:
                    weight.assign_sub(weight * (rate * self._tuning.weight_decay))
                self._rules[index](weight, moments, gradient, rate, steps)
