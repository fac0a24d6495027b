"""Batches of images with all their captions, packed without padding."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from captionist.core.framework import Tensor
from captionist.decoder.flows import Rows
from captionist.search.steps import grouping
from captionist.text.tokenizer import START
from captionist.vision.store import Store

MIN_STEPS = 20  # An epoch goes through a small set several times, or it would learn next to nothing.
MOST_CAPTIONS = 32  # Of one image in one batch. A batch's memory grows with its most captioned image.

Captions = Sequence[Sequence[Sequence[int]]]  # Each image's captions, as ids.


class Batch(NamedTuple):
    features: list[Tensor]
    rows: Rows
    sizes: Tensor  # How many captions reach each position.
    targets: Tensor
    weights: Tensor  # Of each row's loss.


def pack(features: list[np.ndarray], captions: Captions, weights: np.ndarray | None = None) -> Batch:
    """Lay captions out as `decoder.recurrence` describes. `weights` has an entry for each caption."""
    flat = list(chain.from_iterable(captions))
    lengths = np.array([len(caption) for caption in flat])
    order = np.argsort(-lengths, kind="stable")
    reached = np.arange(lengths.max())[:, None] < lengths[order]  # (positions, captions)
    positions, ranks = np.nonzero(reached)
    caption = order[ranks]
    ids = np.fromiter(chain.from_iterable(flat), np.int32)
    index = (lengths.cumsum() - lengths)[caption] + positions
    owners = np.repeat(np.arange(len(captions), dtype=np.int32), [len(group) for group in captions])[caption]
    tokens = np.where(positions > 0, ids[index - 1], START)
    rows = Rows(tokens, positions.astype(np.int32), owners, *grouping(owners, len(captions)))
    row_weights = np.ones(len(index)) if weights is None else weights[caption]
    return Batch(features, rows, reached.sum(axis=1, dtype=np.int32), ids[index], row_weights.astype(np.float32))


@dataclass(frozen=True)
class Examples:
    """A split's captions, and where its features are."""

    captions: Mapping[str, Sequence[Sequence[int]]]
    features: Store
    views: Store | None = None

    def steps(self, batch_size: int) -> int:
        once = math.ceil(len(self.captions) / batch_size)
        return once * math.ceil(MIN_STEPS / once)

    def epoch(self, batch_size: int, seed: Sequence[int]) -> list[list[tuple[str, int]]]:
        """Batches of an image and its view, where -1 is the image as it is. Their sizes differ by one at most."""
        random, images = np.random.default_rng(seed), list(self.captions)
        views = len(self.views.rows.get(images[0], ())) if self.views else 0
        batches: list[list[tuple[str, int]]] = []
        while len(batches) < self.steps(batch_size):
            chosen = random.integers(-1, views, len(images))
            parts = np.array_split(random.permutation(len(images)), math.ceil(len(images) / batch_size))
            batches += [[(images[index], int(chosen[index])) for index in part] for part in parts]
        return batches

    def captions_of(self, image: str, seed: Sequence[int]) -> Sequence[Sequence[int]]:
        """All of an image's captions, or a sample where it has very many."""
        captions = self.captions[image]
        if len(captions) <= MOST_CAPTIONS:
            return captions
        return [captions[index] for index in np.random.default_rng(seed).choice(len(captions), MOST_CAPTIONS, False)]

    def read(self, names: Sequence[str], batch: Sequence[tuple[str, int]]) -> list[np.ndarray]:
        def one(name: str, image: str, view: int) -> np.ndarray:
            return self.views.read(name, image, view) if self.views and view >= 0 else self.features.read(name, image)

        return [np.stack([one(name, image, view) for image, view in batch]) for name in names]
