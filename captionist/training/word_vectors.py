"""Embeds words with SigLIP 2's text tower, whose space its pooled image features share.

A word's cosine with an image says how well it fits, without any training. That teaches the word probe what a few
hundred captions cannot.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import tokenizers

from captionist.cache.keys import cache_key
from captionist.cache.scratch import scratch
from captionist.compute.framework import keras, tf
from captionist.compute.threads import progress
from captionist.storage.files import digest
from captionist.vision.encoders import EncoderRecord
from captionist.vision.siglip import Checkpoint, transformer_block
from captionist.vision.weights import unpinned_files, weights_file

PADDING, END_OF_TEXT = 0, 1  # In the text tower's own vocabulary.
BATCH = 16


def word_vectors(record: EncoderRecord, words: Sequence[str]) -> np.ndarray | None:
    """A vector of length one for each word, or None if the encoder's weights come without their tokenizer."""
    path = weights_file(record, "*.safetensors")
    if not words or not path.with_name("tokenizer.json").is_file():
        return None
    method = cache_key(__name__, record.source, record.revision, files=unpinned_files(record))

    known: dict[str, bytes] = {}
    with scratch("words") as get_or_compute:
        for word in words:
            with suppress(LookupError):
                known[word] = get_or_compute(digest(method, word), _not_yet)
        if new := [word for word in words if word not in known]:
            for word, vector in zip(new, _embed(path, new), strict=True):
                known[word] = get_or_compute(digest(method, word), vector.tobytes)
    return np.array([np.frombuffer(known[word], np.float32) for word in words])


def _not_yet() -> bytes:
    """New words are embedded together afterwards."""
    raise LookupError


def _embed(path: Path, words: Sequence[str]) -> np.ndarray:
    """The tower was trained on texts that are padded to its full length, and is read at the last place."""
    weights = Checkpoint(path, "text_model")
    positions = weights["embeddings.position_embedding.weight"]
    tokenizer = tokenizers.Tokenizer.from_file(str(path.with_name("tokenizer.json"))).compile()
    x = np.zeros((len(words) + -len(words) % BATCH, *positions.shape), np.float32)
    for row, word in zip(x, words, strict=False):
        ids = [*filter(None, tokenizer.encode(word.lower(), add_special_tokens=False).ids)][: len(row) - 1]
        row[:] = positions + weights.rows(
            "embeddings.token_embedding.weight", [*ids, END_OF_TEXT, *[PADDING] * len(row)][: len(row)]
        )
    for index in progress(range(weights.blocks), "Embedding the vocabulary"):
        block = tf.function(transformer_block(weights, index, len(positions)), autograph=False)
        for start in range(0, len(x), BATCH):
            x[start : start + BATCH] = block(x[start : start + BATCH])
    last = keras.Input((weights.width,))
    vectors = np.asarray(
        keras.Model(last, weights.dense("head", weights.norm("final_layer_norm", last)))(x[: len(words), -1])
    )
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
