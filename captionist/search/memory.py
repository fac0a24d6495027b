"""What consensus decoding knows of the training set.

`memory.h5` holds `keys`, `counts` and the attribute `images` (n-gram rarity); `vectors` and `centre`
(pooled features); and `tokens`, `lengths` and `owners` (captions as ids).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from captionist.scoring.cider import Rarity
from captionist.scoring.ngrams import Ngrams, Sentence

MAX_REMEMBERED = 20_000  # Images, which bounds the model's size and the search's time.
NEAREST = 4  # After this many neighbours, one weighs half as much as the first.


class Neighbours(NamedTuple):
    captions: list[Sentence]
    shares: np.ndarray


@dataclass(frozen=True)
class Memory:
    rarity: Rarity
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
    def load(cls, path: Path) -> "Memory":
        with h5py.File(path, "r", locking=False) as file:
            arrays, images = {name: array[:] for name, array in file.items()}, int(file.attrs["images"])
        captions: list[list[Sentence]] = [[] for _ in arrays["vectors"]]
        tokens, ends = arrays["tokens"].tolist(), arrays["lengths"].cumsum().tolist()
        for owner, start, end in zip(arrays["owners"].tolist(), [0, *ends], ends, strict=False):
            captions[owner].append(tokens[start:end])
        return cls(
            Rarity(arrays["keys"], arrays["counts"], images),
            arrays["centre"],
            arrays["vectors"].astype(np.float32),
            captions,
        )


def write_memory(path: Path, captions: Sequence[Sequence[Sentence]], features: Iterable[np.ndarray]) -> None:
    """`features` are those of the first images of `captions`; only those are remembered as neighbours."""
    rarity = Rarity.of(Ngrams.of(captions))
    vectors = np.array([*map(_pooled, features)] or np.zeros((0, 1)), np.float32)
    centre = vectors.sum(axis=0) / max(1, len(vectors))
    vectors -= centre
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    kept = [(owner, caption) for owner, group in enumerate(captions[: len(vectors)]) for caption in group]
    with h5py.File(path, "w") as file:
        file.attrs["images"] = rarity.images
        file.update(keys=rarity.keys, counts=rarity.counts, centre=centre, vectors=vectors.astype(np.float16))
        file["tokens"] = np.array([token for _, caption in kept for token in caption], np.int32)
        file["lengths"] = np.array([len(caption) for _, caption in kept], np.int32)
        file["owners"] = np.array([owner for owner, _ in kept], np.int32)


def _pooled(features: np.ndarray) -> np.ndarray:
    return features.reshape(-1, features.shape[-1]).mean(axis=0, dtype=np.float32)
