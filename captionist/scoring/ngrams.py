"""The 1- to 4-grams of many sentences as flat arrays, so that scores need no loop over words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

ORDERS = 4
Sentence = Sequence[int]


@dataclass(frozen=True)
class Ngrams:
    """A row for each distinct n-gram of each sentence. A sentence's group is its image."""

    sentence: np.ndarray
    key: np.ndarray  # A 64-bit hash of the n-gram.
    order: np.ndarray  # n - 1
    count: np.ndarray
    lengths: np.ndarray  # For each sentence.
    groups: np.ndarray  # For each sentence.

    @classmethod
    def of(cls, grouped: Sequence[Sequence[Sentence]]) -> "Ngrams":
        sentences = list(chain.from_iterable(grouped))
        lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        words = np.fromiter(chain.from_iterable(sentences), np.uint64, lengths.sum())
        owners = np.repeat(np.arange(len(sentences)), lengths)
        hashes = np.ones(len(words), np.uint64)
        parts = []
        for order in range(ORDERS):
            size = max(0, len(words) - order)
            hashes = _mix(hashes[:size], words[order:])
            inside = owners[:size] == owners[order:]
            sentence, key = owners[:size][inside], hashes[inside]
            _, first, count = np.unique(_mix(key, sentence), return_index=True, return_counts=True)
            # Rows are put in reading order, so that sums over them always round alike.
            first, count = first[(ranks := np.argsort(first))], count[ranks]
            parts.append((sentence[first], key[first], np.full(len(first), order), count))
        sentence, key, orders, count = map(np.concatenate, zip(*parts, strict=True))
        groups = np.repeat(np.arange(len(grouped)), [len(group) for group in grouped])
        return cls(sentence, key, orders, count, lengths, groups)

    @property
    def group_keys(self) -> np.ndarray:
        return _mix(self.key, self.groups[self.sentence])

    def matches(self, other: "Ngrams") -> tuple[np.ndarray, np.ndarray]:
        """All pairs of a row here and a row of `other` that hold the same n-gram in the same group."""
        ours, theirs = self.group_keys, other.group_keys
        ranks = np.argsort(theirs, kind="stable")
        first, last = (np.searchsorted(theirs[ranks], ours, side) for side in ("left", "right"))
        counts = last - first
        offsets = np.repeat(first - (np.cumsum(counts) - counts), counts)
        return np.repeat(np.arange(len(ours)), counts), ranks[offsets + np.arange(len(offsets))]


def continued(before: np.ndarray, words: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(rows, 4): the `group_keys` of the n-grams that end in `words`, after the words `before` (rows, 3)."""
    keys = np.ones((len(words), ORDERS), np.uint64)
    for back in range(ORDERS - 1, 0, -1):
        keys[:, back:] = _mix(keys[:, back:], before[:, -back, None])
    return _mix(_mix(keys, words[:, None]), groups[:, None])


def _mix(hashes: np.ndarray, values: np.ndarray) -> np.ndarray:
    mixed = (hashes * np.uint64(0x9E3779B97F4A7C15)) ^ values.astype(np.uint64)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(31))
