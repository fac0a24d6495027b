"""A decoder with its optimiser, as compiled functions: learn from a batch, measure one, and decode."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from captionist.core.framework import Tensor, keras, ops, tf
from captionist.decoder.base import Decoder
from captionist.decoder.flows import Noise, Rows
from captionist.search.steps import Arrays, Begin, stepper
from captionist.training.batches import Batch

BETAS = (0.9, 0.98)


@dataclass(frozen=True)
class Tuning:
    weight_decay: float = 0
    smoothing: float = 0
    encoder_rate: float = 1  # The share of the learning rate that tuned encoder blocks get.
    on_policy: bool = False  # Score words by the distribution that sampling draws from.


class Learner:
    """Make it, and the decoder, within the scope of the strategy that it is to use."""

    def __init__(self, decoder: Decoder, tuning: Tuning) -> None:
        self.decoder, self._strategy = decoder, tf.distribute.get_strategy()
        self.replicas: int = self._strategy.num_replicas_in_sync
        self._decay, self._smoothing, self._on_policy = tuning.weight_decay, tuning.smoothing, tuning.on_policy
        self._weights = [weight.value for weight in decoder.trainable_weights]
        tuned = {id(weight) for part in decoder.top for weight in part.weights}
        self._rates = [tuning.encoder_rate if id(weight) in tuned else 1.0 for weight in decoder.trainable_weights]
        self._moments = [
            [tf.Variable(tf.zeros(weight.shape), trainable=False) for _ in BETAS] for weight in self._weights
        ]

        flat = tf.TensorSpec([None], "int32")
        rows = Rows(flat, flat, flat, tf.TensorSpec([None, None], "int32"), flat)
        batch = Batch(decoder.feature_specs("float16"), rows, flat, flat, tf.TensorSpec([None]))
        signature = [[batch] * self.replicas, tf.TensorSpec([]), tf.TensorSpec([2], "int32")]
        self._learn = tf.function(self._learn_on_replicas, signature, autograph=False)
        self._measure = tf.function(lambda batch: self._forward(batch, Noise())[2], [batch], autograph=False)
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
        return [moment.numpy() for pair in self._moments for moment in pair]

    def set_moments(self, arrays: Arrays) -> None:
        for moment, array in zip(keras.tree.flatten(self._moments), arrays, strict=True):
            moment.assign(array)

    def _forward(self, batch: Batch, drop: Noise) -> tuple[Tensor, Tensor, Tensor]:
        readout = self.decoder.teacher_forced(batch.features, batch.rows, batch.sizes, drop)
        logits = self.decoder.words.logits(readout)
        if self._on_policy:
            logits = self.decoder.allowed(logits, batch.rows.positions)
        chances = ops.softmax(ops.stop_gradient(logits))
        chosen = tf.gather(chances, batch.targets, batch_dims=1)
        right = ops.cast(chosen >= ops.max(chances, axis=1), "float32")
        totals = [-ops.log(chosen + 1e-30), right, ops.ones_like(right)]
        return readout, chances, ops.stack([ops.sum(total) for total in totals])

    def _learn_on_replicas(self, batches: list[Batch], rate: Tensor, seeds: Tensor) -> Tensor:
        words = sum(ops.cast(ops.shape(batch.targets)[0], "float32") for batch in batches)

        def gradients(batch: Batch, replica: Tensor) -> Tensor:
            with tf.GradientTape() as tape:
                noise = Noise(ops.stack([seeds[0] * self.replicas + replica, seeds[1] * 256]))
                readout, chances, totals = self._forward(batch, noise)
                loss = self.decoder.words.cross_entropy_stand_in(
                    readout, chances, batch.targets, batch.weights / words, self._smoothing
                )
            found = tape.gradient(loss, self._weights, unconnected_gradients="zero")
            return [tf.convert_to_tensor(each) for each in found], totals

        arguments = self._strategy.experimental_distribute_values_from_function(
            lambda context: (batches[context.replica_id_in_sync_group], tf.constant(context.replica_id_in_sync_group))
        )
        found, totals = tf.nest.map_structure(
            lambda value: self._strategy.reduce("sum", value, axis=None), self._strategy.run(gradients, arguments)
        )
        with tf.control_dependencies(found):  # No weight changes while a gradient still reads it.
            for weight, moments, gradient, scale in zip(self._weights, self._moments, found, self._rates, strict=True):
                for copies in zip(*map(self._strategy.experimental_local_results, (weight, *moments)), strict=True):
                    self._adamw(copies, gradient, rate * scale, ops.cast(seeds[1] + 1, "float32"))
        return totals

    def _adamw(self, variables: Sequence[Tensor], gradient: Tensor, rate: Tensor, steps: Tensor) -> None:
        """TensorFlow's fused update. Keras's optimiser makes ten passes over each weight."""
        weight, mean, variance = variables
        with tf.device(weight.device):
            if self._decay and len(weight.shape) > 1:
                weight.assign_sub(weight * (rate * self._decay))
            tf.raw_ops.ResourceApplyAdam(
                var=weight.handle, m=mean.handle, v=variance.handle, grad=gradient, lr=rate, epsilon=1e-8,
                beta1=BETAS[0], beta2=BETAS[1], beta1_power=BETAS[0] ** steps, beta2_power=BETAS[1] ** steps,
            )  # fmt: skip
