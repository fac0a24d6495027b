"""The language model converted to LiteRT, once for each user. `model.saved_language_model` describes its folder.

A few of this model's activations are far larger than the rest, so int8 would round the rest away. Each product's
inputs are therefore mixed by a Hadamard matrix, and its weights by the same one (Ashkboos et al., 2024). That leaves
the product as it is, and spreads each outlier over many values.
"""

import signal
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from captionist.cache.conversions import converted_once
from captionist.cache.keys import cache_key
from captionist.compute.reweighting import with_other_weights
from captionist.errors import say
from captionist.model import saved_language_model as saved
from captionist.model.attention_layout import AttentionLayout
from captionist.storage.files import write_json
from captionist.vision.encoders import EncoderRecord
from captionist.vision.weights import unpinned_files

HADAMARD_SIZE = 64


def converted_language_model(record: EncoderRecord) -> Path:
    key = cache_key(__name__, record.source, record.revision, record.precision, files=unpinned_files(record))
    return converted_once(key, partial(_convert_in_own_process, record))


def _convert_in_own_process(record: EncoderRecord, folder: Path) -> None:
    """The converter never gives its memory back, and training needs it."""
    with ProcessPoolExecutor(1, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_DFL)) as process:
        process.submit(_convert, record, folder).result()


def _convert(record: EncoderRecord, folder: Path) -> None:
    from scipy.linalg import hadamard

    from captionist.compute.framework import Tensor, tf, to_litert
    from captionist.language_model import llama
    from captionist.language_model.checkpoint import BlockWeights, LanguageCheckpoint

    say(f"Converting {record.name}'s language model (once).")
    checkpoint, int8 = LanguageCheckpoint(record), record.precision == "int8"
    config, rows = checkpoint.config, tf.TensorSpec([None, checkpoint.config.width])
    write_json(folder / saved.CONFIG, asdict(config), indent=None)
    np.save(folder / saved.EMBEDDINGS, checkpoint.embeddings())
    mixer = hadamard(HADAMARD_SIZE, np.float32) / np.float32(HADAMARD_SIZE**0.5)
    np.save(folder / saved.HADAMARD, mixer)

    def mixed_weights(layer: int) -> BlockWeights:
        def mixed(matrix: np.ndarray) -> np.ndarray:
            return np.asarray(matrix.reshape(-1, HADAMARD_SIZE) @ mixer).reshape(matrix.shape)

        return BlockWeights(*(mixed(array) if array.ndim == 2 else array for array in checkpoint.block(layer)))

    def first_block(x: Tensor, mixer: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
        """The Hadamard matrix is an input, since the converter would quantise a constant."""

        def product(x: Tensor, weight: Tensor) -> Tensor:
            mixed = tf.matmul(tf.reshape(x, (-1, HADAMARD_SIZE)), mixer, transpose_b=True)
            return llama.plain_product(tf.reshape(mixed, (-1, x.shape[1])), weight)

        layout = AttentionLayout(*inputs[: len(AttentionLayout._fields)])
        keys, values, *adapters = inputs[len(layout) :]
        return llama.block(config, BlockWeights(*map(tf.constant, first)), adapters, x, layout, keys, values, product)

    first, cache = mixed_weights(0), tf.TensorSpec([None, None, config.head_width])
    adapters = map(tf.TensorSpec, config.adapter_shapes(None))
    specs = [rows, tf.TensorSpec(mixer.shape), *llama.layout_specs(config), cache, cache, *adapters]
    content = to_litert(first_block, specs, int8)
    for layer in range(config.layers):
        saved.block_path(folder, layer).write_bytes(with_other_weights(content, first, mixed_weights(layer)))

    scale, table = checkpoint.head()
    parts = np.split(table, saved.HEAD_PARTS)
    content = to_litert(
        lambda x: tf.matmul(llama.rms_norm(x, scale, config.epsilon), parts[0], transpose_b=True), [rows], int8
    )
    for index, part in enumerate(parts):
        saved.head_path(folder, index).write_bytes(with_other_weights(content, parts[:1], [part]))
