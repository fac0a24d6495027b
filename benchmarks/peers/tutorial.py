"""The `attention` tutorial's way: an example for each caption prefix, one-hot labels, a `predict` call a word."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.measure import timed
from captionist.compute.framework import keras, ops
from captionist.text.vocabulary import build_tokenizer, folded

BATCH, STEPS, UNITS = 32, 20, 256


def build(texts: Sequence[str]) -> keras.Model:
    """It keeps all words, and pads to the longest caption."""
    layers, tokenizer = keras.layers, build_tokenizer(texts, 1, "auto")
    words, length = len(tokenizer.words), max(len(folded(text)) + 1 for text in texts)
    grid, prefix = keras.Input((49, 2048)), keras.Input((length,), dtype="int32")
    regions = layers.Dropout(0.4)(layers.Dense(UNITS, activation="relu")(grid))
    state = layers.LSTM(UNITS)(layers.Dropout(0.4)(layers.Embedding(words, UNITS, mask_zero=True)(prefix)))
    energy = ops.tanh(layers.Dense(UNITS)(regions) + layers.Dense(UNITS)(state)[:, None])
    context = ops.sum(ops.softmax(layers.Dense(1)(energy), axis=1) * regions, axis=1)
    joined = layers.Dense(UNITS, activation="relu")(layers.Concatenate()([context, state]))
    model = keras.Model([grid, prefix], layers.Dense(words, activation="softmax")(joined))
    model.compile("adam", "categorical_crossentropy")
    return model


def inputs(model: keras.Model, rows: int) -> list[np.ndarray]:
    """Values do not change the time, so they are random."""
    random = np.random.default_rng(0)
    return [
        random.random((rows, 49, 2048), np.float32),
        random.integers(1, 5, (rows, model.input_shape[1][1]), np.int32),
    ]


def epoch_seconds(texts: Sequence[str]) -> float:
    """Some steps, scaled up. Making the batches is left out, in its favour."""
    model, prefixes = build(texts), sum(len(folded(text)) + 1 for text in texts)
    batch, labels = inputs(model, BATCH * STEPS), keras.utils.to_categorical([1] * BATCH * STEPS, model.output_shape[1])
    model.fit(batch, labels, BATCH, verbose=0, shuffle=False)
    return timed(lambda: model.fit(batch, labels, BATCH, verbose=0, shuffle=False)) * prefixes / (BATCH * STEPS)


def beam_seconds(texts: Sequence[str], lengths: Sequence[int], width: int) -> float:
    """Some calls, scaled up to one for the first word and `width` for each later one."""
    model = build(texts)
    one = inputs(model, 1)
    model.predict(one, verbose=0)
    call = timed(lambda: [model.predict(one, verbose=0) for _ in range(STEPS)]) / STEPS
    return call * sum(1 + width * (length - 1) for length in lengths)


def feature_seconds(images: Sequence[Path]) -> float:
    """ResNet50 with a `predict` call for each image: some of them, scaled up. Weights do not change the time."""
    network = keras.applications.ResNet50(include_top=False, weights=None)

    def extract(image: Path) -> None:
        pixels = keras.utils.img_to_array(keras.utils.load_img(image, target_size=(224, 224)))
        network.predict(keras.applications.resnet50.preprocess_input(pixels[None]), verbose=0)

    extract(images[0])
    return timed(lambda: [*map(extract, images[:STEPS])]) * len(images) / len(images[:STEPS])
