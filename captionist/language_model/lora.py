"""Fine-tunes the language model with LoRA.

The adapters act on the caption's tokens alone. The keys and values of the image and the prompt therefore never
change: they are computed once, by the very model that is exported, and no gradient flows through them.
"""

from functools import partial

import numpy as np

from captionist.compute.framework import Tensor, keras, ops, tf
from captionist.decoder.dropout import Dropout
from captionist.decoder.output_layer import OutputLayer
from captionist.decoder.packing import Batch, caption_indices
from captionist.language_model import llama
from captionist.language_model.checkpoint import BlockWeights, LanguageCheckpoint
from captionist.language_model.conversion import converted_language_model
from captionist.language_model.prompts import PromptCache
from captionist.model.attention_layout import AttentionLayout, attention_layout
from captionist.model.saved_language_model import FEATURES, SavedLanguageModel, join_prompts
from captionist.search.steps import NEVER, Arrays, Begin
from captionist.vision.encoders import EncoderRecord

# Rows × layers × width in one pass. Their activations then take about 600 MB, which is 160 rows of the 256M model.
MOST_ACTIVATIONS = 2_800_000


class LoraModel:
    """A model that can be trained. Its weights are the adapters, each stacked over the layers."""

    feature_names: tuple[str, ...] = FEATURES
    validation_batch_size = 8

    def __init__(self, record: EncoderRecord, rank: int, precision: str = "float32") -> None:
        self._saved, checkpoint = SavedLanguageModel(converted_language_model(record)), LanguageCheckpoint(record)
        self.config = config = checkpoint.config
        self.most_rows: int | None = MOST_ACTIVATIONS // (config.layers * config.width)
        self._blocks = [
            BlockWeights(*(_frozen(array, precision) for array in checkpoint.block(layer)))
            for layer in range(config.layers)
        ]
        self._norm, self._table = (_frozen(array, precision) for array in checkpoint.head())
        self.adapters = [
            _new_adapter((config.layers, *shape), up=index % 2 == 1)
            for index, shape in enumerate(config.adapter_shapes(rank))
        ]
        self._rank, self._prompts = rank, PromptCache(self._saved, 3 * self.validation_batch_size)

    def inputs(self, batch: Batch) -> tuple[np.ndarray, AttentionLayout, np.ndarray]:
        rows, (cache, real) = batch.rows, join_prompts(self._prompts.read(batch.features))
        captions, prompt = caption_indices(batch), real[rows.owners]
        layout, _ = attention_layout(self.config, rows.owners, captions, rows.positions + prompt.sum(axis=1), prompt)
        return self._saved.embed(rows.tokens), layout, cache

    def input_specs(self) -> tuple[Tensor, AttentionLayout, Tensor]:
        config = self.config
        cache = tf.TensorSpec([2 * config.layers, None, None, config.head_width], "float16")
        return tf.TensorSpec([None, config.width]), llama.layout_specs(config), cache

    def teacher_forced(self, inputs: tuple[Tensor, AttentionLayout, Tensor], drop: Dropout) -> Tensor:
        x, layout, cache = inputs
        block = tf.function(lambda *inputs: llama.block(self.config, *inputs)[0], autograph=False)  # It is traced once.
        cached = iter(ops.cast(array, "float32") for array in ops.unstack(cache))
        by_layer = zip(*(ops.unstack(adapter.value) for adapter in self.adapters), strict=True)
        for weights, adapters in zip(self._blocks, by_layer, strict=True):
            x = block(
                BlockWeights(*map(tf.convert_to_tensor, weights)), adapters, x, layout, next(cached), next(cached)
            )
        return ops.cast(llama.rms_norm(x, self._norm, self.config.epsilon), self._table.dtype)

    def output_layer(self) -> OutputLayer:
        bias = np.zeros(self._table.shape[0], np.float32)
        bias[self.config.banned] = NEVER
        return OutputLayer(tf.convert_to_tensor(self._table), tf.constant(bias))

    def weight_roles(self) -> list[tuple[keras.Variable, str]]:
        return [(adapter, "hidden") for adapter in self.adapters]

    def get_weights(self) -> list[np.ndarray]:
        return [adapter.numpy() for adapter in self.adapters]

    def set_weights(self, weights: list[np.ndarray]) -> None:
        for adapter, array in zip(self.adapters, weights, strict=True):
            adapter.assign(array)

    def begin(self, features: Arrays) -> Begin:
        return partial(self._saved.search, self._prompts.read(features), self.get_weights() if self._rank else None)


def _frozen(array: np.ndarray, precision: str) -> Tensor:
    return tf.Variable(tf.cast(array, precision if array.ndim == 2 else "float32"), trainable=False)


def _new_adapter(shape: tuple[int, ...], up: bool) -> keras.Variable:
    """The matrices that go back up start at zero, so that training starts from the pretrained model."""
    return keras.Variable(
        np.zeros(shape) if up else keras.random.normal(shape, stddev=shape[-1] ** -0.5), dtype="float32"
    )
