"""What every decoder has in common: how it takes an image's features, is teacher-forced, and is stepped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from captionist.compute.framework import Tensor, keras, ops, tf
from captionist.decoder.config import DecoderConfig
from captionist.decoder.dropout import Dropout
from captionist.decoder.embedding import TokenEmbedding
from captionist.decoder.flows import Flow, OneStep, TeacherForcing
from captionist.decoder.layers import Part, Standardiser
from captionist.decoder.output_layer import OutputLayer, without_banned
from captionist.decoder.packing import ROW_SPECS, Batch, Rows
from captionist.search.steps import Arrays, Begin, stepper


class Decoder(Part):
    """A model that can be trained and stepped. Subclasses make their layers, and define `encode` and `decode`."""

    attends: ClassVar[bool] = False

    def __init__(self, config: DecoderConfig, top: Sequence[keras.Model], readout: int | None) -> None:
        """`top` is the part of the encoder that is fine-tuned. `readout` is the output layer's width, if fixed."""
        super().__init__()
        self.rate, self.top = config.dropout, list(top)
        shapes = dict(zip(("pooled", "grid"), top[-1].output_shape, strict=True)) if top else config.features
        self.pooled_width, self.grid_width = shapes["pooled"][-1], shapes["grid"][-1]
        self.pooled_scaler, self.grid_scaler = Standardiser(self.pooled_width), Standardiser(self.grid_width)
        self.embedding = TokenEmbedding(config.words, config.embedding_size, config.trainable_embeddings, readout)
        names = ["hidden"] if top else ["pooled", "grid"] if self.attends else ["pooled"]
        self.feature_names = tuple(names)
        self.validation_batch_size = 16 if top else 64
        self.most_rows: int | None = None
        self._feature_shapes = tuple((None, *config.features[name]) for name in names)

    def encode(self, pooled: Tensor, grid: Tensor, drop: Dropout) -> tuple[list[Tensor], list[Tensor]]:
        """Encode each image as its context, which all its words share, and its first state."""
        raise NotImplementedError

    def decode(self, words: Tensor, context: Sequence[Tensor], flow: Flow) -> tuple[Tensor, Tensor | None]:
        """From each row's embedded word, compute the hidden state for the output layer, and any attention."""
        raise NotImplementedError

    def adapt(self, features: Sequence[np.ndarray], embeddings: np.ndarray, counts: np.ndarray) -> None:
        """Initialise from the training set: a sample of its features, its word embeddings and its word counts."""
        self.embedding.adapt(embeddings, counts)
        starts = range(0, len(features[0]), 16)
        chunks = [self._tuned_encoder([array[start : start + 16] for array in features]) for start in starts]
        for scaler, arrays in zip((self.pooled_scaler, self.grid_scaler), zip(*chunks, strict=True), strict=False):
            scaler.adapt(np.concatenate(arrays))

    def _tuned_encoder(self, features: Sequence[Tensor]) -> Sequence[Tensor]:
        for part in self.top:  # Batch normalisation is not updated, since the batches are too small for it.
            features = keras.tree.flatten(part(ops.cast(features[0], "float32"), training=False))
        return features

    def _start(self, features: Sequence[Tensor], drop: Dropout) -> tuple[list[Tensor], list[Tensor]]:
        pooled, *grid = self._tuned_encoder(features)
        return self.encode(
            self.pooled_scaler.apply(pooled), self.grid_scaler.apply(grid[0]) if self.attends else None, drop
        )

    def inputs(self, batch: Batch) -> tuple[list[Tensor], Rows, Tensor]:
        return batch.features, batch.rows, batch.sizes

    def input_specs(self) -> tuple[list[Tensor], Rows, Tensor]:
        return self._feature_specs("float16"), ROW_SPECS, tf.TensorSpec([None], "int32")

    def teacher_forced(self, inputs: tuple[list[Tensor], Rows, Tensor], drop: Dropout) -> Tensor:
        features, rows, sizes = inputs
        context, state = self._start(features, drop)
        state = [ops.take(array, rows.owners[: sizes[0]], axis=0) for array in state]
        flow = TeacherForcing(rows, state, drop, sizes)
        return self.decode(self.embedding.embed(rows.tokens), context, flow)[0]

    def output_layer(self) -> OutputLayer:
        return self.embedding.output()

    def weight_roles(self) -> list[tuple[keras.Variable, str]]:
        roles = {id(weight): "encoder" for part in self.top for weight in part.weights}
        roles |= {id(weight): "embedding" for weight in self.embedding.weights}
        return [(weight, roles.get(id(weight), "hidden")) for weight in self.trainable_weights]

    def begin(self, features: Arrays) -> Begin:
        start, step, contexts = self._compiled_steps
        return stepper(start, step, contexts, [array.astype(np.float32) for array in features])

    @cached_property
    def _compiled_steps(self) -> tuple[Callable[..., Arrays], Callable[..., Arrays], int]:
        def compiled(function: Callable[..., list[Tensor]], specs: list[Tensor]) -> Callable[..., Arrays]:
            traced = tf.function(function, specs, autograph=False)
            return lambda *arrays: [np.asarray(array) for array in traced(*arrays)]

        steps = self.step_interface()
        return compiled(steps.start, steps.start_specs), compiled(steps.step, steps.step_specs), steps.contexts

    def _feature_specs(self, dtype: str) -> list[Tensor]:
        return [tf.TensorSpec(shape, dtype) for shape in self._feature_shapes]

    def step_interface(self) -> "StepInterface":
        """The two functions that `search.steps.stepper` drives."""
        specs = self._feature_specs("float32")
        traced = tf.function(lambda *features: self._start(features, Dropout()), specs, autograph=False)
        context, state = traced.get_concrete_function().structured_outputs

        def start(*features: Tensor) -> list[Tensor]:
            return [ops.cast(array, "float32") for array in keras.tree.flatten(self._start(features, Dropout()))]

        def step(*inputs: Tensor) -> list[Tensor]:
            rows = Rows(*inputs[: len(Rows._fields)])
            arrays = [ops.cast(array, self.compute_dtype) for array in inputs[len(Rows._fields) :]]
            flow = OneStep(rows, arrays[len(context) :])
            readout, attention = self.decode(self.embedding.embed(rows.tokens), arrays[: len(context)], flow)
            scores = ops.log_softmax(without_banned(self.output_layer().logits(readout), rows.positions))
            attention = ops.ones_like(scores[:, :1]) if attention is None else attention
            return [scores, *(ops.cast(array, "float32") for array in (attention, *flow.next_state))]

        step_specs = [*ROW_SPECS, *(tf.TensorSpec((None, *array.shape[1:])) for array in context)]
        step_specs += [tf.TensorSpec((*[None] * (len(array.shape) - 1), array.shape[-1])) for array in state]
        return StepInterface(start, specs, step, step_specs, len(context))


@dataclass(frozen=True)
class StepInterface:
    start: Callable[..., list[Tensor]]
    start_specs: list[Tensor]
    step: Callable[..., list[Tensor]]
    step_specs: list[Tensor]
    contexts: int
