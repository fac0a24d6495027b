"""What every decoder has in common: how it sees an image, is teacher-forced, and is stepped."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from captionist.core.framework import Tensor, keras, ops, tf
from captionist.decoder.flows import Flow, Noise, OneStep, Rows, WholeCaptions
from captionist.decoder.layers import Part, Standardiser
from captionist.decoder.words import Words
from captionist.search.steps import banned


@dataclass(frozen=True)
class Blueprint:
    """All that is needed to build a decoder again."""

    architecture: str
    units: int
    layers: int
    heads: int
    dropout: float
    words: int
    embedding_size: int
    trainable_embeddings: bool
    features: Mapping[str, Sequence[int]]  # The shapes that the feature store holds.


class Decoder(Part):
    """Subclasses make their layers, and define `see` and `write`."""

    attends: ClassVar[bool] = False

    def __init__(self, blueprint: Blueprint, top: Sequence[keras.Model], readout: int | None) -> None:
        """`top` is the part of the encoder that is fine-tuned. `readout` is the output layer's width, if fixed."""
        super().__init__()
        self.rate, self.top = blueprint.dropout, list(top)
        shapes = dict(zip(("pooled", "grid"), top[-1].output_shape, strict=True)) if top else blueprint.features
        self.pooled_width, self.grid_width = shapes["pooled"][-1], shapes["grid"][-1]
        self.pooled_scaler, self.grid_scaler = Standardiser(self.pooled_width), Standardiser(self.grid_width)
        self.words = Words(blueprint.words, blueprint.embedding_size, blueprint.trainable_embeddings, readout)
        names = ["hidden"] if top else ["pooled", "grid"] if self.attends else ["pooled"]
        self.feature_names = tuple(names)
        self._feature_shapes = tuple((None, *blueprint.features[name]) for name in names)

    def see(self, pooled: Tensor, grid: Tensor, drop: Noise) -> tuple[list[Tensor], list[Tensor]]:
        """For each image: the context, which all its words share, and the first state."""
        raise NotImplementedError

    def write(self, words: Tensor, context: Sequence[Tensor], flow: Flow) -> tuple[Tensor, Tensor | None]:
        """For each row, from its embedded word: what the output layer reads, and the attention if any."""
        raise NotImplementedError

    def adapt(self, features: Sequence[np.ndarray], embeddings: np.ndarray, counts: np.ndarray) -> None:
        """Start from the training set: a sample of its features, its embeddings and its word counts."""
        self.words.adapt(embeddings, counts)
        starts = range(0, len(features[0]), 16)
        chunks = [self._encode([array[start : start + 16] for array in features]) for start in starts]
        for scaler, arrays in zip((self.pooled_scaler, self.grid_scaler), zip(*chunks, strict=True), strict=False):
            scaler.adapt(np.concatenate(arrays))

    def _encode(self, features: Sequence[Tensor]) -> Sequence[Tensor]:
        for part in self.top:  # Batch normalisation keeps its statistics: batches are small.
            features = keras.tree.flatten(part(ops.cast(features[0], "float32"), training=False))
        return features

    def _start(self, features: Sequence[Tensor], drop: Noise) -> tuple[list[Tensor], list[Tensor]]:
        pooled, *grid = self._encode(features)
        return self.see(
            self.pooled_scaler.apply(pooled), self.grid_scaler.apply(grid[0]) if self.attends else None, drop
        )

    def teacher_forced(self, features: Sequence[Tensor], rows: Rows, sizes: Tensor, drop: Noise) -> Tensor:
        """What the output layer reads, to predict the word after each row's."""
        context, state = self._start(features, drop)
        state = [ops.take(array, rows.owners[: sizes[0]], axis=0) for array in state]
        flow = WholeCaptions(rows, state, drop, sizes)
        return self.write(self.words.embed(rows.tokens), context, flow)[0]

    def allowed(self, logits: Tensor, positions: Tensor) -> Tensor:
        """Logits with the tokens that are never written ruled out."""
        return logits + tf.gather(banned(logits.shape[-1]), ops.minimum(positions, 1))

    def feature_specs(self, dtype: str) -> list[Tensor]:
        return [tf.TensorSpec(shape, dtype) for shape in self._feature_shapes]

    def step_interface(self) -> "StepInterface":
        """The two functions that `search.steps.stepper` drives."""
        specs = self.feature_specs("float32")
        traced = tf.function(lambda *features: self._start(features, Noise()), specs, autograph=False)
        context, state = traced.get_concrete_function().structured_outputs

        def start(*features: Tensor) -> list[Tensor]:
            return [ops.cast(array, "float32") for array in keras.tree.flatten(self._start(features, Noise()))]

        def step(*inputs: Tensor) -> list[Tensor]:
            rows = Rows(*inputs[: len(Rows._fields)])
            arrays = [ops.cast(array, self.compute_dtype) for array in inputs[len(Rows._fields) :]]
            flow = OneStep(rows, arrays[len(context) :])
            readout, attention = self.write(self.words.embed(rows.tokens), arrays[: len(context)], flow)
            scores = ops.log_softmax(self.allowed(self.words.output().logits(readout), rows.positions))
            attention = ops.ones_like(scores[:, :1]) if attention is None else attention
            return [scores, *(ops.cast(array, "float32") for array in (attention, *flow.next_state))]

        step_specs = [tf.TensorSpec([None] * (2 if name == "slots" else 1), "int32") for name in Rows._fields]
        step_specs += [tf.TensorSpec((None, *array.shape[1:])) for array in context]
        step_specs += [tf.TensorSpec((*[None] * (len(array.shape) - 1), array.shape[-1])) for array in state]
        return StepInterface(start, specs, step, step_specs, len(context))


@dataclass(frozen=True)
class StepInterface:
    start: Callable[..., list[Tensor]]
    start_specs: list[Tensor]
    step: Callable[..., list[Tensor]]
    step_specs: list[Tensor]
    contexts: int
