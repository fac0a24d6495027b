"""The neighbour index, and the document frequencies that MBR decoding uses.

`memory.h5` holds the document frequencies of n-grams (`keys`, `counts` and the attribute `images`), pooled features
(`vectors` and `centre`), and captions as ids (`tokens`, `lengths` and `owners`). Without neighbours, it holds only
the document frequencies, and only of phrases that are too common to reveal any one image's caption.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from captionist.scoring.cider import DocumentFrequencies
from captionist.scoring.ngrams import Ngrams, Sentence
from captionist.storage.hdf5 import new_hdf5

MAX_INDEXED = 20_000  # The most images in the index. This bounds the model's size and the search's time.
COMMON = 5  # A phrase is common if this many images have it, each in a caption of its own.
NEAREST = 4  # After this many neighbours, one weighs half as much as the first.


class Neighbours(NamedTuple):
    captions: list[Sentence]
    shares: np.ndarray


@dataclass(frozen=True)
class NeighbourIndex:
    frequencies: DocumentFrequencies
    centre: np.ndarray
    vectors: np.ndarray  # (images, width), centred and of length one.
    captions: Sequence[Sequence[Sentence]]

    def nearest(self, features: np.ndarray, count: int) -> Neighbours:
        """The captions of the `count` training images that are most like one image. Nearer ones weigh more."""
        similarities = np.einsum("ij,j->i", self.vectors, _pooled(features) - self.centre)
        groups = [self.captions[image] for image in np.argsort(-similarities, kind="stable")[:count]]
        weights = np.array([1 / (rank + NEAREST) for rank, group in enumerate(groups) for _ in group])
        return Neighbours([caption for group in groups for caption in group], weights / weights.sum())

    @classmethod
    def load(cls, path: Path) -> "NeighbourIndex":
        with h5py.File(path, "r", locking=False) as file:
            arrays, images = {name: array[:] for name, array in file.items()}, int(file.attrs["images"])
        captions: list[list[Sentence]] = [[] for _ in arrays["vectors"]]
        tokens, ends = arrays["tokens"].tolist(), arrays["lengths"].cumsum().tolist()
        for owner, start, end in zip(arrays["owners"].tolist(), [0, *ends], ends, strict=False):
            captions[owner].append(tokens[start:end])
        return cls(
            DocumentFrequencies(arrays["keys"], arrays["counts"], images),
            arrays["centre"],
            arrays["vectors"].astype(np.float32),
            captions,
        )


def write_neighbour_index(
    path: Path, captions: Sequence[Sequence[Sentence]], features: Callable[[int], np.ndarray] | None
) -> None:
    """`features` reads an image's features by its index. Without it, no image or caption is kept."""
    frequencies, images = DocumentFrequencies.of(Ngrams.of(captions)), []
    if features:
        images = np.sort(np.random.default_rng(0).permutation(len(captions))[:MAX_INDEXED]).tolist()
    else:
        common = np.isin(frequencies.keys, _common_keys(captions))
        frequencies = DocumentFrequencies(frequencies.keys[common], frequencies.counts[common], frequencies.images)
    vectors = np.array([_pooled(features(image)) for image in images] if features else np.zeros((0, 1)), np.float32)
    centre = vectors.sum(axis=0) / max(1, len(vectors))
    vectors -= centre
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    kept = [(owner, caption) for owner, image in enumerate(images) for caption in captions[image]]
    with new_hdf5(path) as file:
        file.attrs["images"] = frequencies.images
        file.update(keys=frequencies.keys, counts=frequencies.counts, centre=centre, vectors=vectors.astype(np.float16))
        file["tokens"] = np.array([token for _, caption in kept for token in caption], np.int32)
        file["lengths"] = np.array([len(caption) for _, caption in kept], np.int32)
        file["owners"] = np.array([owner for owner, _ in kept], np.int32)


def _common_keys(captions: Sequence[Sequence[Sentence]]) -> np.ndarray:
    """The n-grams that are common enough to keep.

    A caption that was pasted onto many images counts only once, since otherwise it would be kept whole.
    """
    first: dict[tuple[int, ...], int] = {}
    own = [
        [caption for caption in group if first.setdefault(tuple(caption), image) == image]
        for image, group in enumerate(captions)
    ]
    frequencies = DocumentFrequencies.of(Ngrams.of(own))
    return frequencies.keys[frequencies.counts >= COMMON]


def _pooled(features: np.ndarray) -> np.ndarray:
    return features.reshape(-1, features.shape[-1]).mean(axis=0, dtype=np.float32)
