"""Captions packed into flat rows, one for each token, so that no padding is computed.

Rows are ordered by position, then by caption, with the longest caption first.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from captionist.compute.framework import Tensor, tf
from captionist.decoder.buckets import SMALL_STEP
from captionist.search.steps import grouping
from captionist.text.tokenizer import START


class Rows(NamedTuple):
    tokens: Tensor
    positions: Tensor  # Each row's position within its caption.
    owners: Tensor  # The index of each row's image.
    slots: Tensor  # See `search.steps.grouping`.
    places: Tensor


ROW_SPECS = Rows(*(tf.TensorSpec([None] * (2 if name == "slots" else 1), "int32") for name in Rows._fields))

Captions = Sequence[Sequence[Sequence[int]]]  # Each image's captions, as ids.


class Batch(NamedTuple):
    features: list[Tensor]
    rows: Rows
    sizes: Tensor  # How many captions reach each position.
    targets: Tensor
    weights: Tensor  # The weight of each row's loss.


def pack(features: list[np.ndarray], captions: Captions, weights: np.ndarray | None = None) -> Batch:
    """Pack a batch of images' captions. `weights` has an entry for each caption."""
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
    rows = Rows(tokens, positions.astype(np.int32), owners, *grouping(owners, len(captions), SMALL_STEP))
    row_weights = np.ones(len(index)) if weights is None else weights[caption]
    return Batch(features, rows, reached.sum(axis=1, dtype=np.int32), ids[index], row_weights.astype(np.float32))


def caption_indices(batch: Batch) -> np.ndarray:
    """For each row, the index of its caption among the batch's captions, which are ordered by length."""
    return np.asarray(np.arange(len(batch.targets)) - (batch.sizes.cumsum() - batch.sizes)[batch.rows.positions])


def split(batch: Batch, count: int) -> list[Batch]:
    """The batch as `count` batches of whole captions, each with only the images that it needs."""
    if count == 1:
        return [batch]
    indices, owners = caption_indices(batch), batch.rows.owners[: batch.sizes[0]]
    parts = []
    for chosen in np.array_split(np.argsort(owners, kind="stable"), count):
        images = np.unique(owners[chosen])
        captions = [[batch.targets[indices == each] for each in chosen if owners[each] == image] for image in images]
        parts.append(pack([array[images] for array in batch.features], captions, batch.weights[chosen]))
    return parts
